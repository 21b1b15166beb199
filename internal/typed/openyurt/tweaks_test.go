package openyurt

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const podWithEnv = "{containers: [{name: app, image: a, env: [{name: KEPT, value: a}]}]}"

func TestPatchTweaks(t *testing.T) {
	const required = "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution"
	for name, tc := range map[string]struct {
		pod       string
		placement Placement
		// path is relative to the pod spec.
		path, value string
	}{
		"a new list item comes last": {
			pod:       podWithEnv,
			placement: Placement{Patch: podPatch("{containers: [{name: app, env: [{name: NEW, value: b}]}]}")},
			path:      "/containers",
			value:     "[{name: app, image: a, resources: {}, env: [{name: KEPT, value: a}, {name: NEW, value: b}]}]",
		},
		"tolerations follow the template's": {
			pod:       "{tolerations: [{key: own}]}",
			placement: Placement{Tolerations: tolerateEdge},
			path:      "/tolerations",
			value:     "[{key: own}, {key: edge, operator: Exists}]",
		},
		"the term is added to each of the template's": {
			pod: `{affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
				{nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}, {}]}}}}`,
			placement: Placement{NodeSelectorTerm: needsGPU},
			path:      required + "/nodeSelectorTerms",
			value: `[{matchExpressions: [{key: a, operator: Exists}, {key: gpu, operator: Exists}]},
				{matchExpressions: [{key: gpu, operator: Exists}]}]`,
		},
		"a new node selector includes the pool": {
			pod:       appPod,
			placement: Placement{Patch: podPatch("{nodeSelector: {disk: ssd}}")},
			path:      "/nodeSelector",
			value:     "{disk: ssd, apps.openyurt.io/nodepool: east}",
		},
		"a key with a slash is escaped": {
			pod:   "{nodeSelector: {disk: ssd}}",
			path:  "/nodeSelector/apps.openyurt.io~1nodepool",
			value: "east",
		},
	} {
		t.Run(name, func(t *testing.T) {
			change, err := deployment(tc.pod).changeFor("east", tc.placement)
			require.NoError(t, err)
			want := fmt.Sprintf("[{operation: add, path: /spec/template/spec%s, value: %s}]", tc.path, tc.value)
			requireYAML(t, want, change.patchTweaks())
			require.True(t, change.takesEffect())
		})
	}
}

func TestImagesNeedNoPatchTweaks(t *testing.T) {
	template := deployment("{containers: [{name: app, image: a}], initContainers: [{name: init, image: a}]}")
	change, err := template.changeFor("east", Placement{Images: map[string]string{"app": "b", "init": "b"}})
	require.NoError(t, err)
	require.Empty(t, change.patchTweaks())
}

func TestImagePatchKeepsTheOrderOfContainers(t *testing.T) {
	template := deployment("{containers: [{name: z, image: a}, {name: a, image: a}]}")
	patch, err := template.imagePatch(map[string]string{"a": "b", "z": "c"})
	require.NoError(t, err)
	requireYAML(t, "[{name: z, image: c}, {name: a, image: b}]", containersOf(patch))
}

func TestRemovalsAreRejectedOnlyByTheV1beta1Preflight(t *testing.T) {
	const kept = "pools: east: the patch removes a field or a list item, which a YurtAppSet would silently keep"
	for patch, want := range map[string]string{
		"{containers: [{name: app, env: null}]}":                        kept,
		"{containers: [{name: app, env: [{name: KEPT, value: null}]}]}": kept,
		"{containers: [{name: app, env: [{name: KEPT, value: b}]}]}":    "",
	} {
		w := web(Placement{Patch: podPatch(patch)})
		w.Template = deployment(podWithEnv)
		requireError(t, want, w.preflightV1beta1(t.Context(), &typed.Scope{}))
		_, err := w.Build(WorkloadFacts{kind: appSetKind})
		require.NoError(t, err)
	}
}
