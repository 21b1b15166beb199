package lightrun_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/lightrun"
)

const (
	shop      = "Deployment/shop"
	agentName = "LightrunJavaAgent/a"
	agentPath = "-agentpath:/lightrun/agent/lightrun_agent.so"
)

// fixture is an agent resource in a namespace that has the agent's Secret.
type fixture struct {
	enginetest.Typed[lightrun.Facts, lightrun.Status]
	agent *lightrun.Agent
}

func TestWithOperator(t *testing.T) {
	type cases = map[string]func(*testing.T, *fixture)
	for _, version := range []struct {
		standin.Operator
		cases
	}{
		{standin.Lightrun, cases{
			"lifecycle":        testLifecycle,
			"StatefulSet":      testStatefulSet,
			"changed targets":  testChangedTargets,
			"managed workload": testManagedWorkload,
		}},
		{standin.LightrunWithBothFields, cases{"StatefulSet": testStatefulSet, "deploymentName": testDeploymentName}},
		{standin.LightrunWithDeploymentName, cases{
			"lifecycle":      testLifecycle,
			"deploymentName": testDeploymentName,
			"newer features": testNewerFeatures,
		}},
	} {
		t.Run(version.Name, func(t *testing.T) {
			c := acctest.SharedCluster(t)
			c.SkipWithoutNodes()
			version.Run(t, c)
			for name, test := range version.cases {
				t.Run(name, func(t *testing.T) { test(t, newFixture(t)) })
			}
		})
	}
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{}
	f.Resource = enginetest.New(t)
	f.Create(`{apiVersion: v1, kind: Secret, metadata: {name: lightrun},
		stringData: {lightrun_key: k, pinned_cert_hash: h}}`)
	f.agent = &lightrun.Agent{
		Meta: typed.Meta{Namespace: f.Namespace, Name: "a"},
		Spec: lightrun.Spec{
			WorkloadType:   "Deployment",
			WorkloadName:   "shop",
			Containers:     []string{"app"},
			SecretName:     "lightrun",
			ServerHostname: "lightrun.test",
			Variable:       "JAVA_TOOL_OPTIONS",
			InitContainer: lightrun.InitContainer{
				Image:      acctest.ShellImage,
				VolumeName: "lightrun-agent-init",
				MountPath:  "/lightrun",
			},
		},
	}
	return f
}

// workload returns a workload whose containers "app" and "side" have these variables.
func workload(kind, name string, replicas int, env string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, annotations: {team: a}},
		spec: {replicas: %d, selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}},
		spec: {terminationGracePeriodSeconds: 0, securityContext: {runAsUser: 1000}, containers: [
			{name: app, image: %[4]q, command: [sleep, "3600"], env: [%[5]s]},
			{name: side, image: %[4]q, command: [sleep, "3600"], env: [%[5]s]}]}}}}`,
		kind, name, replicas, acctest.ShellImage, env)
}

// environment returns the variables of the first container of a workload or a pod.
func (f *fixture) environment(name string) []string {
	spec := object.Map(f.Get(name).Object, "spec")
	if template := object.Map(spec, "template", "spec"); template != nil {
		spec = template
	}
	var variables []string
	for _, variable := range object.Maps(object.Maps(spec, "containers")[0], "env") {
		variables = append(variables, object.String(variable, "name")+"="+object.String(variable, "value"))
	}
	return variables
}

// onlyPod names the only pod that is not terminating, which must be running.
func (f *fixture) onlyPod(t *testing.T) string {
	t.Helper()
	var names []string
	for _, pod := range f.List("Pod", "") {
		if pod.GetDeletionTimestamp() == nil {
			require.Equal(t, "Running", object.String(pod.Object, "status", "phase"))
			names = append(names, "Pod/"+pod.GetName())
		}
	}
	require.Len(t, names, 1)
	return names[0]
}

func testLifecycle(t *testing.T, f *fixture) {
	f.Create(workload("Deployment", "shop", 1, ""))
	f.agent.RestartTriggers = map[string]string{"key": "1"}
	f.Apply(f.agent)
	pod := f.onlyPod(t)
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=" + agentPath}, f.environment(pod))
	require.Equal(t, lightrun.Status("Ready"), f.Status)

	f.agent.RestartTriggers["key"] = "2"
	f.Apply(f.agent)
	require.NotEqual(t, pod, f.onlyPod(t))

	f.Edit(agentName, "{spec: {serverHostname: other.test}}")
	f.Refresh(f.agent).Has(".spec.serverHostname was changed by someone")
	f.Apply(f.agent)

	f.Destroy(f.agent)
	require.Nil(t, f.Get(agentName))
	require.NotRegexp(t, "(?i)lightrun|kubewright", f.Field(shop, ".spec")+f.Field(shop, ".metadata.annotations"))
	require.NotNil(t, f.Get("Secret/lightrun"))
}

func testStatefulSet(t *testing.T, f *fixture) {
	f.Create(workload("StatefulSet", "shop", 1, ""))
	f.AwaitField("StatefulSet/shop", ".status.readyReplicas", "1")
	f.agent.WorkloadType = "StatefulSet"
	f.Apply(f.agent)
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=" + agentPath}, f.environment(f.onlyPod(t)))
	require.Contains(t, f.Field("Pod/shop-0", ".spec.volumes"), "lightrun-secret")
	f.Destroy(f.agent)
	require.Empty(t, f.environment("StatefulSet/shop"))
}

func testChangedTargets(t *testing.T, f *fixture) {
	f.Create(workload("Deployment", "shop", 0, ""))
	f.Create(workload("Deployment", "other", 0, ""))
	patchedContainers := func() int { return strings.Count(f.Field(shop, ".spec"), agentPath) }
	f.agent.Containers = []string{"side"}
	f.Apply(f.agent)
	uid := f.UID(agentName)
	f.agent.Containers = []string{"side", "app"}
	f.Apply(f.agent)
	require.Equal(t, uid, f.UID(agentName))
	require.Equal(t, 2, patchedContainers())

	f.agent.Containers = []string{"ap"}
	f.TryApply(f.agent).FailedWith(`has no container "ap"`)
	require.Equal(t, 2, patchedContainers())
	f.agent.Containers = []string{"app"}
	f.Apply(f.agent)
	require.Equal(t, 1, patchedContainers())

	f.Edit(agentName, "{spec: {containerSelector: [app, side]}}")
	f.AwaitField(shop, ".spec.template.spec.containers[1].env[0].value", agentPath)
	f.Apply(f.agent)
	require.Equal(t, 1, patchedContainers())

	f.Edit("Deployment/other", `{metadata: {ownerReferences: [
		{apiVersion: v1, kind: Secret, name: lightrun, controller: true, uid: `+f.UID("Secret/lightrun")+"}]}}")
	f.agent.WorkloadName = "other"
	f.Apply(f.agent).Has("The agent may be lost")
	require.NotContains(t, f.Field(shop, ".spec"), "lightrun")
	require.NotEmpty(t, f.environment("Deployment/other"))
}

// testManagedWorkload counts the Deployment's revisions, because the operator would soon restore an argument
// that an apply had removed.
func testManagedWorkload(t *testing.T, f *fixture) {
	blueprint := f.Another()
	blueprint.Apply(workload("Deployment", "shop", 1, "{name: JAVA_TOOL_OPTIONS, value: -Xmx1g}"))
	f.Apply(f.agent)

	for _, step := range []struct{ env, want string }{
		{"{name: JAVA_TOOL_OPTIONS, value: -Xmx2g}", "-Xmx2g " + agentPath},
		{"", agentPath},
		{"{name: JAVA_TOOL_OPTIONS, value: -Xmx3g}", "-Xmx3g " + agentPath},
	} {
		revisions := len(f.List("ReplicaSet", ""))
		require.Empty(t, blueprint.Apply(workload("Deployment", "shop", 1, step.env)).Drift)
		require.Equal(t, []string{"JAVA_TOOL_OPTIONS=" + step.want}, f.environment(f.onlyPod(t)))
		require.Len(t, f.List("ReplicaSet", ""), revisions+1)
	}

	f.Destroy(f.agent)
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=-Xmx3g"}, f.environment(shop))
	require.Empty(t, blueprint.Refresh().Drift)
}

// An existing agent keeps its deploymentName, because the operator rejects an agent that also has workloadName.
func testDeploymentName(t *testing.T, f *fixture) {
	f.Create(workload("Deployment", "shop", 0, ""))
	f.Create(`{apiVersion: agents.lightrun.com/v1beta, kind: LightrunJavaAgent, metadata: {name: a},
		spec: {deploymentName: shop, containerSelector: [app], secretName: lightrun, serverHostname: lightrun.test,
		agentEnvVarName: JAVA_TOOL_OPTIONS, agentTags: [], initContainer: {image: "` + acctest.ShellImage + `",
		sharedVolumeName: lightrun-agent-init, sharedVolumeMountPath: /lightrun}}}`)
	uid := f.UID(agentName)
	f.IfExists = ownership.IfExistsAdopt
	f.Apply(f.agent)
	require.NotContains(t, f.Field(agentName, ".spec"), "workloadName")
	require.Equal(t, lightrun.Status("Ready"), f.Status)

	_, imported, err := lightrun.Importer.Import(t.Context(), &typed.Scope{Engine: f.Engine()}, f.agent.Meta)
	require.NoError(t, err)
	f.Save(imported)
	f.Apply(f.agent)
	require.Equal(t, uid, f.UID(agentName))
}

func testNewerFeatures(t *testing.T, f *fixture) {
	f.agent.CLIFlags = "--flag"
	f.TryApply(f.agent).FailedWith("cli_flags needs the Lightrun operator 0.1.3")
	require.Empty(t, f.List("LightrunJavaAgent", ""))
}
