package openyurt

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// ParseYAML returns a YAML map in the types that the API client uses. The cluster tests use it too.
func ParseYAML(text string) (fields typed.Fields) {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = kjson.Unmarshal(data, &fields)
	}
	if err != nil {
		panic(err)
	}
	return fields
}

func parseObject(text string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: ParseYAML(text)}
}

// requireYAML compares any value with YAML text, by way of the value's JSON.
func requireYAML(t *testing.T, want string, got any) {
	t.Helper()
	require.YAMLEq(t, want, string(encode(got)))
}

// requireError expects no error if want is empty.
func requireError(t *testing.T, want string, err error) {
	t.Helper()
	if want == "" {
		require.NoError(t, err)
	} else {
		require.ErrorContains(t, err, want)
	}
}

func texts(findings []drift.Finding) (lines []string) {
	for _, finding := range findings {
		lines = append(lines, finding.String())
	}
	return lines
}

type nodeList = []*unstructured.Unstructured

func node(name, labels string) *unstructured.Unstructured {
	return parseObject("{kind: Node, metadata: {name: " + name + ", labels: {" + labels + "}}}")
}

func deployment(pod string) Template {
	return Template{Kind: object.Deployment, Spec: ParseYAML("template: {spec: " + pod + "}")}
}

func podPatch(pod string) typed.Fields { return ParseYAML("spec: {template: {spec: " + pod + "}}") }

const appPod = "{containers: [{name: app, image: 'app:1'}]}"

// web returns a workload with one container, in the pool east.
func web(east Placement) *Workload {
	return &Workload{
		Meta:     typed.Meta{Namespace: "shop", Name: "web"},
		Selector: map[string]string{"app": "web"},
		Template: deployment(appPod),
		Pools:    map[string]Placement{"east": east},
	}
}

// webBySelector returns the same workload with a pool selector.
func webBySelector() *Workload {
	w := web(Placement{})
	w.Pools = nil
	w.PoolSelector = map[string]string{"side": "east"}
	return w
}

func withPVCs(w *Workload) *Workload {
	w.Template.Kind = object.StatefulSet
	object.Merge(w.Template.Spec, ParseYAML("volumeClaimTemplates: [{metadata: {name: data}}]"))
	return w
}

var (
	unitedDeploymentKind = parentKind(UnitedDeployment, workloadV1alpha1)
	appDaemonKind        = parentKind(YurtAppDaemon, workloadV1alpha1)
	v1alpha1AppSetKind   = parentKind(YurtAppSet, workloadV1alpha1)
	appSetKind           = parentKind(YurtAppSet, workloadV1beta1)

	tolerateEdge = []corev1.Toleration{{Key: "edge", Operator: "Exists"}}
	needsGPU     = []corev1.NodeSelectorRequirement{{Key: "gpu", Operator: "Exists"}}
)

// build returns the parent as the engine would send it.
func build(t *testing.T, w *Workload, kind schema.GroupVersionKind) *unstructured.Unstructured {
	t.Helper()
	desired, err := w.Build(WorkloadFacts{kind: kind})
	require.NoError(t, err)
	require.Len(t, desired.Objects, 1)
	parent := desired.Objects[0].Object
	require.Equal(t, object.IDOf(parent), desired.Main)
	object.Normalize(parent)
	return parent
}
