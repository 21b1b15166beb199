package managedfields

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	podTemplate = "template: {spec: {containers: [{name: web, image: web}, {name: proxy, image: envoy}]}}"
	selector    = "selector: {matchLabels: {app: web}}"
)

func TestApplied(t *testing.T) {
	for manager, want := range map[string]string{
		"kubewright":   "{metadata: {labels: {app: web}}, spec: {" + selector + ", " + podTemplate + "}}",
		"mesh":         "{spec: {" + podTemplate + "}}",
		"kubectl-edit": "{}",
		"rollouts":     "{}",
	} {
		require.Equal(t, parse(t, want), Applied(deployment(t), manager), manager)
	}
}

func TestWritten(t *testing.T) {
	const labels = "metadata: {labels: {app: web, team: shop}}"
	for name, test := range map[string]struct {
		except []string
		want   string
	}{
		"all managers": {nil, "{" + labels + ", spec: {paused: true, " + selector + ", " + podTemplate + "}}"},
		"one manager":  {[]string{"kubewright", "mesh"}, "{" + labels + ", spec: {paused: true}}"},
		"no manager":   {[]string{"kubewright", "mesh", "kubectl-edit"}, "{}"},
	} {
		require.Equal(t, parse(t, test.want), Written(deployment(t), test.except...), name)
	}
}

func TestWrittenReturnsAllOfAnObjectWithoutManagedFields(t *testing.T) {
	const content = "{data: {a: b}}"
	require.Equal(t, parse(t, content), Written(&unstructured.Unstructured{Object: parse(t, content)}))
}
