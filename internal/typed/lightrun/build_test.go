package lightrun

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const agentPath = "-agentpath:/lightrun/agent/lightrun_agent.so"

func newAgent() *Agent {
	return &Agent{
		Meta: typed.Meta{Namespace: "ns", Name: "a"},
		Spec: Spec{
			WorkloadType:   "Deployment",
			WorkloadName:   "shop",
			Containers:     []string{"app"},
			SecretName:     "lightrun",
			ServerHostname: "lightrun.test",
			Variable:       "JAVA_TOOL_OPTIONS",
			InitContainer:  InitContainer{Image: "init", VolumeName: "agent", MountPath: "/lightrun"},
		},
	}
}

func TestBuildMatchesTheInstalledCRD(t *testing.T) {
	const common = `containerSelector: [app], secretName: lightrun, serverHostname: lightrun.test,
		agentEnvVarName: JAVA_TOOL_OPTIONS, agentTags: [],
		initContainer: {image: init, sharedVolumeName: agent, sharedVolumeMountPath: /lightrun}`
	for facts, want := range map[Facts]string{
		{}:                          "workloadType: Deployment, workloadName: shop, useSecretsAsMountedFiles: true",
		{lacksSecretsAsFiles: true}: "workloadType: Deployment, workloadName: shop",
		{useDeploymentName: true}:   "deploymentName: shop, useSecretsAsMountedFiles: true",
	} {
		objects := typedtest.Build(t, newAgent(), facts)
		require.Len(t, objects, 1)
		typedtest.RequireFields(t, "{"+common+", "+want+"}", objects["LightrunJavaAgent"]["spec"])
	}
}

func TestBuildWithCredentials(t *testing.T) {
	a := newAgent()
	a.Credentials = &Credentials{Key: "k", PinnedCertHash: "h"}
	a.CredentialsVersion = "1"
	desired, err := a.Build(Facts{})
	require.NoError(t, err)
	require.Len(t, desired.Objects, 3)

	secret := desired.Objects[1]
	require.Equal(t, "Secret/ns/lightrun", object.IDOf(secret.Object).String())
	typedtest.RequireFields(t, "{lightrun_key: k, pinned_cert_hash: h}", secret.Object.Object["stringData"])
	require.Equal(t, new("1"), secret.WriteOnlyVersion)

	patch := desired.Objects[2]
	require.Equal(t, a.workloadID(), object.IDOf(patch.Object))
	require.Equal(t, engine.Patch, patch.Role)
}

func TestRestartAnnotationChangesOnlyWithItsTriggers(t *testing.T) {
	annotation := func(change func(*Agent)) string {
		a := newAgent()
		a.RestartTriggers = map[string]string{"key": "1"}
		change(a)
		patch := typedtest.Build(t, a, Facts{})["Deployment"]
		return object.String(patch, "spec", "template", "metadata", "annotations", restartAnnotation)
	}
	original := annotation(func(*Agent) {})
	require.Len(t, original, 16)
	require.Equal(t, original, annotation(func(a *Agent) { a.Credentials = &Credentials{Key: "k"} }))
	require.NotEqual(t, original, annotation(func(a *Agent) { a.RestartTriggers["key"] = "2" }))
	require.NotEqual(t, original, annotation(func(a *Agent) { a.CredentialsVersion = "2" }))
}

func TestBuildRejectsFlagsThatAJVMWouldTruncate(t *testing.T) {
	a := newAgent()
	a.CLIFlags = strings.Repeat("x", maxVariableBytes-len(agentPath+"="))
	_, err := a.Build(Facts{})
	require.NoError(t, err)
	a.CLIFlags += "x"
	_, err = a.Build(Facts{})
	require.ErrorContains(t, err, "cli_flags: the agent's argument would have 1025 bytes, but a JVM reads only 1024")
}

func TestImportIsTheInverseOfBuild(t *testing.T) {
	want := newAgent()
	want.AgentName = "shop"
	want.Tags = []string{"a b"}
	want.Config = map[string]string{"key": "value"}
	want.CLIFlags = "--flag"
	want.SecretsAsFiles = new(false)
	for _, facts := range []Facts{{}, {useDeploymentName: true}} {
		live, err := json.Marshal(typedtest.Build(t, want, facts)["LightrunJavaAgent"])
		require.NoError(t, err)
		got, inv, err := Importer.Import(t.Context(), newServer(newestCRD, string(live)).Scope(t), want.Meta)
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Equal(t, []object.ID{want.Main()}, inv.IDs())
	}
}

func TestKeepsTargetsOf(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Spec)
		want   bool
	}{
		"other setting":     {func(s *Spec) { s.AgentName = "b" }, true},
		"added container":   {func(s *Spec) { s.Containers = []string{"side", "app"} }, true},
		"dropped container": {func(s *Spec) { s.Containers = []string{"side"} }, false},
		"other workload":    {func(s *Spec) { s.WorkloadName = "other" }, false},
		"other kind":        {func(s *Spec) { s.WorkloadType = "StatefulSet" }, false},
	} {
		spec := newAgent().Spec
		c.change(&spec)
		require.Equal(t, c.want, spec.keepsTargetsOf(newAgent().Spec), name)
	}
}
