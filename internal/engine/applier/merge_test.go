package applier

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

func pod(t *testing.T, container string) *unstructured.Unstructured {
	u := kubetest.Object(t, "Pod/n/p spec: {containers: [{name: app, "+container+"}]}")
	u.SetAPIVersion("v1")
	return u
}

func TestMerge(t *testing.T) {
	const (
		repeated = "env: [{name: A, value: one}, {name: B}, {name: A, value: two}]"
		twoNames = "ports: [{name: a, containerPort: 80}, {name: b, containerPort: 80, protocol: TCP}]"
	)
	// applied is what the manager applied last, and live is that with others' additions.
	for name, test := range map[string]struct{ applied, live, declared, want string }{
		"a repeat keeps its place": {"env: [{name: B}]", "env: [{name: B}]", repeated, repeated},
		"a defaulted key repeats":  {"", "", twoNames, twoNames},
		"a dropped field goes":     {"stdin: true", "stdin: true, tty: true", repeated, "tty: true, " + repeated},
		"another's item stays": {
			repeated,
			"env: [{name: A, value: one}, {name: B}, {name: A, value: two}, {name: C}]",
			"env: [{name: A, value: new}, {name: A}]",
			"env: [{name: A, value: new}, {name: A}, {name: C}]",
		},
		"a field that client-go lacks": {"", "", "future: 1, " + repeated, "future: 1, " + repeated},
	} {
		t.Run(name, func(t *testing.T) {
			_, applied, err := merge(nil, pod(t, test.applied), "ours")
			require.NoError(t, err)
			live := pod(t, test.live)
			object.Map(live.Object, "metadata")["managedFields"] = managedfields.AsApplied(live, "", "ours", applied)

			merged, _, err := merge(live, pod(t, test.declared), "ours")
			require.NoError(t, err)
			require.Equal(t, pod(t, test.want).Object["spec"], merged.Object["spec"])
		})
	}
}

func TestResolveDirectives(t *testing.T) {
	const marked = "securityContext: {$patch: replace, runAsUser: 2}"
	for name, test := range map[string]struct {
		declared, live, want string
		unchanged            []string
	}{
		"create":      {marked, "", "securityContext: {runAsUser: 2}", nil},
		"same update": {marked, "securityContext: {runAsUser: 2}", "securityContext: {runAsUser: 2}", nil},
		"update": {
			marked, "securityContext: {runAsUser: 1}", "securityContext: {runAsUser: 1}",
			[]string{".spec.containers[0].securityContext"},
		},
		"new item": {
			"env: [{name: A}, {name: B, $patch: replace}]", "env: [{name: A}]", "env: [{name: A}]",
			[]string{".spec.containers[0].env[1]"},
		},
		"retained keys": {"resources: {$retainKeys: [limits]}", "stdin: true", "resources: {}", nil},
	} {
		t.Run(name, func(t *testing.T) {
			var live *unstructured.Unstructured
			if test.live != "" {
				live = pod(t, test.live)
			}
			manifest := pod(t, test.declared)
			require.Equal(t, test.unchanged, ResolveDirectives(manifest, live))
			require.Equal(t, pod(t, test.want), manifest)
		})
	}
}
