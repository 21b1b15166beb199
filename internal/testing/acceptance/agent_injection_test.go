package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

const (
	shop        = "Deployment/shop"
	agentPath   = "-agentpath:/lightrun/agent/lightrun_agent.so"
	agentSecret = "{apiVersion: v1, kind: Secret, metadata: {name: lightrun}, stringData: {lightrun_key: k, pinned_cert_hash: h}}"
	inShop      = "workload = { name = \"shop\" }\ncontainers = [\"app\"]\nsecret_name = \"lightrun\"\n"
)

// javaApp returns the Deployment shop, whose containers app and side have these variables.
func javaApp(env string) string {
	container := `image: "` + acctest.ShellImage + `", command: [sleep, "3600"], env: [` + env + "]"
	return strings.NewReplacer("{name: shop}", "{name: shop, annotations: {team: a}}", "      containers:", "      securityContext: {runAsUser: 1000}\n      containers:").
		Replace(acctest.Deployment("shop", 1, container+"}, {name: side, "+container))
}

func javaOptions(value string) string {
	return fmt.Sprintf("{name: JAVA_TOOL_OPTIONS, value: %q}", value)
}

func agent(w *acctest.Workspace, name, arguments string) {
	w.Typed("agent_injection", name, fmt.Sprintf("name = %q\nnamespace = \"$NS\"\nserver_hostname = \"lightrun.test\"\ninit_image = %q\n%s", name, acctest.ShellImage, arguments))
}

// environment returns the variables of the first container of a workload or a pod.
func environment(w *acctest.Workspace, name string) (variables []string) {
	spec := object.Map(w.Get(name).Object, "spec")
	if template := object.Map(spec, "template", "spec"); template != nil {
		spec = template
	}
	for _, variable := range object.Maps(object.Maps(spec, "containers")[0], "env") {
		variables = append(variables, object.Text(variable, "name")+"="+object.Text(variable, "value"))
	}
	return variables
}

// onlyPod returns the one pod that is staying, which must be running.
func onlyPod(t *testing.T, w *acctest.Workspace) string {
	t.Helper()
	var names []string
	for _, pod := range w.List("Pod", "") {
		if pod.GetDeletionTimestamp() == nil {
			require.Equal(t, "Running", object.Text(pod.Object, "status", "phase"))
			names = append(names, "Pod/"+pod.GetName())
		}
	}
	require.Len(t, names, 1)
	return names[0]
}

func TestLightrun(t *testing.T) {
	t.Parallel()
	type tests = map[string]func(*testing.T, *acctest.Workspace)
	for _, release := range []struct {
		standin.Operator
		tests
	}{
		{standin.Lightrun, tests{
			"lifecycle": agentLifecycle, "settings": agentSettings, "stateful set": agentInStatefulSet, "checks": agentChecks, "retarget": agentRetarget,
			"credentials": agentCredentials, "blueprint": agentBesideBlueprint, "release": agentBesideRelease, "example": javaAgentExample,
		}},
		{standin.LightrunBothTargets, tests{"stateful set": agentInStatefulSet, "old target": agentWithOldTarget}},
		{standin.LightrunOfDeployment, tests{"lifecycle": agentLifecycle, "refusals": agentOnOldSchema, "old target": agentWithOldTarget}},
	} {
		t.Run(release.Name, func(t *testing.T) {
			c := acctest.SharedCluster(t)
			c.NeedsNodes()
			release.Run(t, c)
			runAll(t, release.tests)
		})
	}
}

func agentLifecycle(t *testing.T, w *acctest.Workspace) {
	w.Create(javaApp(""))
	w.Create(agentSecret)
	agent(w, "a", inShop+`restart_triggers = { key = "1" }`)
	w.Run(0, "apply", "-auto-approve")
	pod := onlyPod(t, w)
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=" + agentPath}, environment(w, pod))
	require.Equal(t, "Ready", w.State("a").Attributes.Status)
	w.PlanIsEmpty()

	agent(w, "a", inShop+`restart_triggers = { key = "2" }`)
	w.Apply()
	require.NotEqual(t, pod, onlyPod(t, w))

	w.Edit("LightrunJavaAgent/a", "{spec: {serverHostname: other.test}}")
	w.Apply().Has(".spec.serverHostname was changed by someone")

	w.Destroy()
	require.Nil(t, w.Get("LightrunJavaAgent/a"))
	require.NotRegexp(t, "(?i)lightrun|kubewright", w.Field(shop, ".spec")+w.Field(shop, ".metadata.annotations"))
	require.NotNil(t, w.Get("Secret/lightrun"))
}

func agentSettings(t *testing.T, w *acctest.Workspace) {
	w.Create(javaApp(javaOptions("-Xmx1g")))
	w.Create(agentSecret)
	agent(w, "a", inShop+`
		agent_name             = "shop"
		tags                   = ["a b", "c"]
		config                 = { max_log_cpu_cost = "2" }
		cli_flags              = "--flag=1"
		variable_name          = "JAVA_OPTS"
		init_image_pull_policy = "Never"
		shared_volume_name     = "agent"
		shared_volume_path     = "/opt/lr"
		secrets_as_files       = false
		overrides              = { metadata = { labels = { extra = "label" } } }`)
	w.Apply()
	pod := onlyPod(t, w)
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=-Xmx1g", "JAVA_OPTS=-agentpath:/opt/lr/agent/lightrun_agent.so=--flag=1"}, environment(w, pod))
	require.Equal(t, "Never", w.Field(pod, ".spec.initContainers[0].imagePullPolicy"))
	require.Contains(t, w.Field(pod, ".spec.initContainers[0].env"), "LIGHTRUN_KEY")
	require.Regexp(t, "max_log_cpu_cost.*shop.*a b", w.Field("ConfigMap/lightrunagent-cm-a", ".data"))
	require.Equal(t, "label", w.Field("LightrunJavaAgent/a", ".metadata.labels.extra"))
	requireGeneratedConfigPlansEmpty(t, w, "kubewright_agent_injection.a", "$NS/a")
	requireImportKeeps(t, w, "kubewright_agent_injection.a", "$NS/a", "LightrunJavaAgent/a", pod)
}

func agentInStatefulSet(t *testing.T, w *acctest.Workspace) {
	w.Create(strings.Replace(javaApp(""), "kind: Deployment", "kind: StatefulSet", 1))
	w.Create(agentSecret)
	w.AwaitField("StatefulSet/shop", ".status.readyReplicas", "1")
	agent(w, "a", strings.Replace(inShop, "{ name", `{ kind = "StatefulSet", name`, 1))
	w.Apply()
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=" + agentPath}, environment(w, onlyPod(t, w)))
	require.Contains(t, w.Field("Pod/shop-0", ".spec.volumes"), "lightrun-secret")
	w.Destroy()
	require.Empty(t, environment(w, "StatefulSet/shop"))
}

func agentChecks(t *testing.T, w *acctest.Workspace) {
	w.Create(javaApp("{name: FROM, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: LONG, value: " + strings.Repeat("x", 1000) + "}"))
	w.Create(agentSecret)
	w.Create("{apiVersion: v1, kind: Secret, metadata: {name: half}, stringData: {lightrun_key: k, pinned_cert_hash: ''}}")
	with := func(old, text string) string { return strings.Replace(inShop, old, text, 1) }
	for arguments, reason := range map[string]string{
		with(`"app"`, `"app", "ap"`):      `has no container "ap", only app, side`,
		with(`"lightrun"`, `"half"`):      "has no value for pinned_cert_hash",
		with(`"lightrun"`, `"absent"`):    "Secret/$NS/absent does not exist",
		with(`"shop"`, `"absent"`):        "Deployment.apps/$NS/absent does not exist",
		inShop + `variable_name = "FROM"`: "through valueFrom",
		inShop + `variable_name = "LONG"`: "a JVM reads only 1024",
	} {
		agent(w, "a", arguments+"\ntimeouts = { create = \"2s\" }")
		w.ApplyFails().Has(reason)
	}
	require.Empty(t, w.List("LightrunJavaAgent", ""))

	agent(w, "a", inShop)
	w.Apply()
	agent(w, "b", inShop)
	w.ApplyFails().Has("already has the agent a")
}

func agentRetarget(t *testing.T, w *acctest.Workspace) {
	w.Create(javaApp(""))
	w.Create(strings.ReplaceAll(javaApp(""), "shop", "other"))
	w.Create(agentSecret)
	agent(w, "a", strings.Replace(inShop, `"app"`, `"side"`, 1))
	w.Apply()
	agent(w, "a", strings.Replace(inShop, `"app"`, `"side", "app"`, 1))
	w.Apply().Has("updated in-place")
	require.Equal(t, 2, strings.Count(w.Field(shop, ".spec"), agentPath))

	agent(w, "a", strings.Replace(inShop, `"app"`, `"ap"`, 1))
	w.ApplyFails().Has(`has no container "ap"`)
	require.Equal(t, 2, strings.Count(w.Field(shop, ".spec"), agentPath))
	agent(w, "a", inShop)
	w.Apply()
	require.Equal(t, 1, strings.Count(w.Field(shop, ".spec"), agentPath))

	w.Edit("LightrunJavaAgent/a", "{spec: {containerSelector: [app, side]}}")
	w.AwaitField(shop, ".spec.template.spec.containers[1].env[0].value", agentPath)
	w.Apply().Has("updated in-place")
	require.Equal(t, 1, strings.Count(w.Field(shop, ".spec"), agentPath))

	w.Edit("Deployment/other", "{metadata: {ownerReferences: [{apiVersion: v1, kind: Secret, name: lightrun, controller: true, uid: "+w.UID("Secret/lightrun")+"}]}}")
	agent(w, "a", strings.Replace(inShop, "shop", "other", 1))
	w.Apply().Has("The agent may be lost")
	require.NotContains(t, w.Field(shop, ".spec"), "lightrun")
	require.NotEmpty(t, environment(w, "Deployment/other"))
}

func agentCredentials(t *testing.T, w *acctest.Workspace) {
	w.Create(javaApp(""))
	w.Write("key.tf", `variable "key" { ephemeral = true }`)
	withKey := func(key, version string) {
		w.Env = []string{"TF_VAR_key=" + key, "TF_LOG=DEBUG"}
		agent(w, "a", strings.Replace(inShop, `secret_name = "lightrun"`, `credentials_wo = { lightrun_key = var.key, pinned_cert_hash = "h" }`, 1)+`wo_version = "`+version+`"`)
	}
	withKey(marker, "1")
	requireNoMarker(t, "the log", w.Apply().Text)
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	require.Equal(t, marker, w.Field("Secret/a-lightrun", ".data.lightrun_key"))

	pod := onlyPod(t, w)
	withKey("rotated", "1")
	w.PlanIsEmpty()
	withKey(acctest.SavedOnWindows("rotated"), "2")
	w.Apply()
	require.Equal(t, "rotated", w.Field("Secret/a-lightrun", ".data.lightrun_key"))
	require.NotEqual(t, pod, onlyPod(t, w))

	proxy := w.ThroughProxy()
	w.Destroy()
	require.Regexp(t, `(?s)DELETE \S*/lightrunjavaagents/a.*DELETE \S*/secrets/a-lightrun`, strings.Join(proxy.Writes(), "\n"))
}

func agentBesideBlueprint(t *testing.T, w *acctest.Workspace) {
	requireAgentSurvives(t, w, "kubewright_blueprint_resource.app", func(workload string) { w.Blueprint("app", "", workload) })
}

func agentBesideRelease(t *testing.T, w *acctest.Workspace) {
	w.Release("app", localChart)
	requireAgentSurvives(t, w, "kubewright_helm_release.app", func(workload string) { w.Chart(acctest.NewChart("1.0.0", workload)) })
}

// requireAgentSurvives counts the revisions of the workload, as the operator would soon mend a stripped one.
func requireAgentSurvives(t *testing.T, w *acctest.Workspace, manager string, declare func(workload string)) {
	w.Create(agentSecret)
	declare(javaApp(javaOptions("-Xmx1g")))
	agent(w, "a", inShop+"depends_on = ["+manager+"]")
	w.Apply()

	for _, step := range []struct{ env, want string }{{javaOptions("-Xmx2g"), "-Xmx2g " + agentPath}, {"", agentPath}, {javaOptions("-Xmx3g"), "-Xmx3g " + agentPath}} {
		revisions := len(w.List("ReplicaSet", ""))
		declare(javaApp(step.env))
		w.Apply()
		require.Equal(t, []string{"JAVA_TOOL_OPTIONS=" + step.want}, environment(w, onlyPod(t, w)))
		require.Len(t, w.List("ReplicaSet", ""), revisions+1)
	}

	w.Remove("a")
	w.Apply()
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=-Xmx3g"}, environment(w, shop))
}

// An agent that names its target the old way keeps doing so, as one with both forms is never reconciled.
func agentWithOldTarget(t *testing.T, w *acctest.Workspace) {
	w.Create(javaApp(""))
	w.Create(agentSecret)
	w.Create(`{apiVersion: agents.lightrun.com/v1beta, kind: LightrunJavaAgent, metadata: {name: a}, spec: {deploymentName: shop, containerSelector: [app],
  secretName: lightrun, serverHostname: lightrun.test, agentEnvVarName: JAVA_TOOL_OPTIONS, agentTags: [],
  initContainer: {image: "` + acctest.ShellImage + `", sharedVolumeName: lightrun-agent-init, sharedVolumeMountPath: /lightrun}}}`)
	agent(w, "a", inShop+`if_exists = "adopt"`)
	w.Apply()
	require.NotContains(t, w.Field("LightrunJavaAgent/a", ".spec"), "workloadName")
	require.Equal(t, "Ready", w.State("a").Attributes.Status)
	requireImportKeeps(t, w, "kubewright_agent_injection.a", "$NS/a", "LightrunJavaAgent/a")
}

func agentOnOldSchema(_ *testing.T, w *acctest.Workspace) {
	for arguments, reason := range map[string]string{
		strings.Replace(inShop, "{ name", `{ kind = "StatefulSet", name`, 1): "a StatefulSet as workload needs the Lightrun operator 0.3.9",
		inShop + `cli_flags = "--flag"`:                                      "cli_flags needs the Lightrun operator 0.1.3",
		inShop + `init_image_pull_policy = "Never"`:                          "init_image_pull_policy needs the Lightrun operator 0.3.10",
		inShop + `secrets_as_files = true`:                                   "secrets_as_files needs the Lightrun operator 0.3.13",
	} {
		agent(w, "a", arguments)
		w.ApplyFails().Has(reason)
	}
}

func javaAgentExample(t *testing.T, w *acctest.Workspace) {
	useExample(t, w, "java-agent", fmt.Sprintf(`
		install     = false
		namespace   = "$NS"
		image       = %[1]q
		init_image  = %[1]q
		command     = ["sh", "-c", "trap exit TERM; sleep 3600 & wait"]
		credentials = { lightrun_key = "k", pinned_cert_hash = "h" }`, acctest.ShellImage))
	w.Apply()
	require.Equal(t, []string{"JAVA_TOOL_OPTIONS=-Xmx256m " + agentPath}, environment(w, onlyPod(t, w)))
	w.Destroy()
	require.Nil(t, w.Get("Secret/shop-lightrun"))
}
