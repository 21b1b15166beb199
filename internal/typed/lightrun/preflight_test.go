package lightrun

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// These are the spec properties of the CRD's versions.
const (
	oldestCRD = "deploymentName: {}"
	newestCRD = `workloadName: {}, agentCliFlags: {}, useSecretsAsMountedFiles: {},
		initContainer: {properties: {imagePullPolicy: {}}}`
)

const secret = `{apiVersion: v1, kind: Secret, metadata: {namespace: ns, name: lightrun},
	data: {lightrun_key: aw==, pinned_cert_hash: aA==}}`

func newServer(properties string, objects ...string) *typedtest.Server {
	crd := `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: lightrunjavaagents.agents.lightrun.com},
		spec: {versions: [{schema: {openAPIV3Schema: {properties: {spec: {properties: {` + properties + `}}}}}}]}}`
	return &typedtest.Server{CustomKinds: []schema.GroupVersionKind{agentKind}, Objects: append(objects, crd)}
}

// deployment returns the Deployment "shop". Its container "app" has these variables.
func deployment(metadata, env string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: ns, name: shop, %s},
		spec: {template: {spec: {containers: [{name: app, env: [%s]}, {name: side}]}}}}`, metadata, env)
}

func TestPreflightFacts(t *testing.T) {
	const oldAgent = `{apiVersion: agents.lightrun.com/v1beta, kind: LightrunJavaAgent,
		metadata: {namespace: ns, name: a}, spec: {deploymentName: shop}}`
	for name, c := range map[string]struct {
		crd, forbidden string
		objects        []string
		want           Facts
	}{
		"newest CRD":    {crd: newestCRD},
		"oldest CRD":    {crd: oldestCRD, want: Facts{useDeploymentName: true, lacksSecretsAsFiles: true}},
		"old agent":     {crd: newestCRD, objects: []string{oldAgent}, want: Facts{useDeploymentName: true}},
		"forbidden CRD": {crd: oldestCRD, forbidden: "CustomResourceDefinition"},
	} {
		t.Run(name, func(t *testing.T) {
			server := newServer(c.crd, append(c.objects, secret, deployment("", ""))...)
			server.Forbidden = c.forbidden
			facts, err := newAgent().Preflight(t.Context(), server.Scope(t))
			require.NoError(t, err)
			require.Equal(t, c.want, facts)
		})
	}
}

func TestPreflightWaitsForTheOperator(t *testing.T) {
	_, err := newAgent().Preflight(t.Context(), new(typedtest.Server).Scope(t))
	require.ErrorContains(t, err, "the Lightrun operator is not installed")
	require.True(t, typed.IsNotYet(err))
}

func TestPreflightRejectsFeaturesOfNewerOperators(t *testing.T) {
	for want, change := range map[string]func(*Agent){
		"a StatefulSet as workload needs the Lightrun operator 0.3.9": func(a *Agent) {
			a.WorkloadType = "StatefulSet"
		},
		"cli_flags needs the Lightrun operator 0.1.3":         func(a *Agent) { a.CLIFlags = "--flag" },
		"secrets_as_files needs the Lightrun operator 0.3.13": func(a *Agent) { a.SecretsAsFiles = new(true) },
		"init_image_pull_policy needs the Lightrun operator 0.3.10": func(a *Agent) {
			a.InitContainer.PullPolicy = "Never"
		},
	} {
		a := newAgent()
		change(a)
		_, err := a.Preflight(t.Context(), newServer(oldestCRD).Scope(t))
		require.ErrorContains(t, err, want)
		_, err = a.inspectCRD(t.Context(), newServer(newestCRD).Scope(t))
		require.NoError(t, err)
	}
}

func TestPreflightChecksTheWorkloadAndTheSecret(t *testing.T) {
	server := newServer(newestCRD, secret,
		"{apiVersion: v1, kind: Secret, metadata: {namespace: ns, name: half}, data: {lightrun_key: aw==, "+
			"pinned_cert_hash: ''}}",
		deployment(patched, "{name: FROM, valueFrom: {}}, {name: LONG, value: "+strings.Repeat("x", 1000)+"}, "+
			"{name: FULL, value: '"+strings.Repeat("x", maxVariableBytes-len(agentPath)-1)+" "+agentPath+"'}"))
	for want, change := range map[string]func(*Agent){
		`has no container "ap", only app, side`:    func(a *Agent) { a.Containers = []string{"app", "ap"} },
		"has no value for pinned_cert_hash":        func(a *Agent) { a.SecretName = "half" },
		"Secret/ns/absent does not exist":          func(a *Agent) { a.SecretName = "absent" },
		"Deployment.apps/ns/absent does not exist": func(a *Agent) { a.WorkloadName = "absent" },
		"through valueFrom":                        func(a *Agent) { a.Variable = "FROM" },
		"a JVM reads only 1024":                    func(a *Agent) { a.Variable = "LONG" },
		"already has the agent a":                  func(a *Agent) { a.Name = "b" },
		// The argument that the operator has already added does not count twice.
		"": func(a *Agent) { a.Variable = "FULL" },
	} {
		a := newAgent()
		change(a)
		_, err := a.Preflight(t.Context(), server.Scope(t))
		typedtest.RequireError(t, want, err)
	}
}

func TestPreflightSkipsASecretThatItCannotOrNeedNotRead(t *testing.T) {
	server := newServer(newestCRD, deployment("", ""))
	withCredentials := newAgent()
	withCredentials.Credentials = &Credentials{}
	_, err := withCredentials.Preflight(t.Context(), server.Scope(t))
	require.NoError(t, err)

	server.Forbidden = "Secret"
	_, err = newAgent().Preflight(t.Context(), server.Scope(t))
	require.NoError(t, err)
}
