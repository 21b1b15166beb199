package openyurt

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func tunedPlacement() Placement {
	return Placement{
		Replicas:    new(int64(2)),
		Tolerations: tolerateEdge,
		Images:      map[string]string{"app": "app:2"},
		Patch:       podPatch("{hostname: east}"),
	}
}

func TestBuildV1alpha1Topology(t *testing.T) {
	w := web(tunedPlacement())
	w.Pools["west"] = Placement{NodeSelectorTerm: needsGPU}
	w.Template.Spec["replicas"] = int64(3)
	w.RevisionHistoryLimit = new(int64(5))
	for _, kind := range []schema.GroupVersionKind{unitedDeploymentKind, v1alpha1AppSetKind} {
		parent := build(t, w, kind)
		require.Equal(t, kind, parent.GroupVersionKind())
		requireYAML(t, `
revisionHistoryLimit: 5
selector: {matchLabels: {app: web}}
topology:
  pools:
  - name: east
    replicas: 2
    tolerations: [{key: edge, operator: Exists}]
    nodeSelectorTerm: {matchExpressions: [{key: apps.openyurt.io/nodepool, operator: In, values: [east]}]}
    patch: {spec: {template: {spec: {hostname: east, containers: [{name: app, image: 'app:2'}]}}}}
  - name: west
    replicas: 3
    nodeSelectorTerm: {matchExpressions: [{key: gpu, operator: Exists}]}
workloadTemplate:
  deploymentTemplate:
    metadata: {labels: {app: web}}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: app, image: 'app:1', imagePullPolicy: IfNotPresent}]}`, parent.Object["spec"])
	}
	require.Equal(t, deployment(appPod).Spec["template"], w.Template.Spec["template"], "Build modified the spec")
}

func TestBuildV1beta1AppSet(t *testing.T) {
	requireYAML(t, `
pools: [east]
workload:
  workloadTweaks:
  - pools: [east]
    tweaks:
      replicas: 2
      containerImages: [{name: app, targetImage: 'app:2'}]
      patches:
      - {operation: add, path: /spec/template/spec/hostname, value: east}
      - {operation: add, path: /spec/template/spec/tolerations, value: [{key: edge, operator: Exists}]}
  workloadTemplate:
    deploymentTemplate:
      metadata: {labels: {app: web}}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: app, image: 'app:1'}]}`,
		build(t, web(tunedPlacement()), appSetKind).Object["spec"])
}

func TestBuildWithAPoolSelector(t *testing.T) {
	for _, kind := range []schema.GroupVersionKind{appDaemonKind, appSetKind} {
		spec := object.Map(build(t, webBySelector(), kind).Object, "spec")
		requireYAML(t, "matchLabels: {side: east}", spec["nodepoolSelector"])
		require.NotContains(t, spec, "topology")
		require.NotContains(t, spec, "pools")
	}
	require.EqualValues(t, 1, templateOf(build(t, webBySelector(), appDaemonKind)).Spec["replicas"])
}

func TestBuildWithoutFacts(t *testing.T) {
	for _, w := range []*Workload{web(Placement{}), webBySelector()} {
		desired, err := w.Build(WorkloadFacts{})
		require.NoError(t, err)
		require.Zero(t, desired, "only Preflight can choose the kind")
	}
	for _, want := range []schema.GroupVersionKind{appSetKind, unitedDeploymentKind} {
		w := web(Placement{})
		w.Kind = want.Kind
		require.Equal(t, want, build(t, w, schema.GroupVersionKind{}).GroupVersionKind())
	}
}

func TestOnlyAParentWithPVCsHoldsData(t *testing.T) {
	for want, w := range map[bool]*Workload{true: withPVCs(web(Placement{})), false: web(Placement{})} {
		desired, err := w.Build(WorkloadFacts{kind: appSetKind})
		require.NoError(t, err)
		require.Equal(t, want, desired.Objects[0].HoldsData)
	}
}

func TestBuildRejectsAKindThatDoesNotFit(t *testing.T) {
	_, err := web(Placement{}).Build(WorkloadFacts{kind: appDaemonKind})
	require.ErrorContains(t, err, "a YurtAppDaemon needs pool_selector")
	_, err = webBySelector().Build(WorkloadFacts{kind: unitedDeploymentKind})
	require.ErrorContains(t, err, "a UnitedDeployment needs pools")
	_, err = withPVCs(webBySelector()).Build(WorkloadFacts{kind: appDaemonKind})
	require.ErrorContains(t, err, "cannot create StatefulSets")
}

func TestBuildRejectsAnInvalidTemplate(t *testing.T) {
	otherLabel := deployment(appPod)
	object.Merge(otherLabel.Spec, ParseYAML("template: {metadata: {labels: {app: other}}}"))
	for want, template := range map[string]Template{
		"the workload has no containers":                          deployment("{}"),
		"the pod label app has another value in selector":         otherLabel,
		`unknown field "spec.template.spec.containers[0].imagee"`: deployment("{containers: [{imagee: a}]}"),
		"env.value must be of the type string, not number":        deployment("{containers: [{env: [{value: 1}]}]}"),
	} {
		w := web(Placement{})
		w.Template = template
		_, err := w.Build(WorkloadFacts{})
		require.ErrorContains(t, err, want)
	}
}

func TestBuildRejectsAnInvalidPlacement(t *testing.T) {
	images := map[string]string{"app": "app:2"}
	for _, tc := range []struct {
		placement Placement
		want      string
	}{
		{Placement{Images: map[string]string{"ap": "a"}}, `images: the template has no container "ap"`},
		{Placement{Patch: podPatch("{containers: [{name: ap}]}")}, `patch: the template has no container "ap"`},
		{Placement{Patch: ParseYAML("spec: {replicas: 2}")}, "patch cannot set the replicas"},
		{Placement{Patch: ParseYAML("spec: {selector: {}}")}, "patch cannot set the replicas or the selector"},
		{Placement{Patch: podPatch("{containers: [{image: secret}]}")}, "patch does not fit the workload"},
		{Placement{Patch: podPatch("{hostnam: a}"), Images: images}, "patch: unknown field"},
	} {
		for _, kind := range []schema.GroupVersionKind{unitedDeploymentKind, appSetKind} {
			_, err := web(tc.placement).Build(WorkloadFacts{kind: kind})
			require.ErrorContains(t, err, "pools: east: "+tc.want)
			require.NotContains(t, err.Error(), "secret")
		}
	}
}

func TestDefaultPullPolicy(t *testing.T) {
	for image, want := range map[string]corev1.PullPolicy{
		"app":                  corev1.PullAlways,
		"app:latest":           corev1.PullAlways,
		"mirror.test:5000/app": corev1.PullAlways,
		"app:1":                corev1.PullIfNotPresent,
		"app@sha256:00":        corev1.PullIfNotPresent,
	} {
		require.Equal(t, want, defaultPullPolicy(image), image)
	}
}
