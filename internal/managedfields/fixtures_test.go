package managedfields

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	var content map[string]any
	require.NoError(t, utilyaml.Unmarshal([]byte(text), &content))
	return content
}

func deployment(t *testing.T) *unstructured.Unstructured {
	t.Helper()
	text, err := os.ReadFile("testdata/deployment.yaml")
	require.NoError(t, err)
	return &unstructured.Unstructured{Object: parse(t, string(text))}
}

// entry returns a managedFields entry. The header and the fields are YAML.
func entry(t *testing.T, header, fields string) map[string]any {
	t.Helper()
	content := parse(t, "{"+header+"}")
	content["fieldsV1"] = parse(t, fields)
	return content
}

func managedBy(entries ...any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"metadata":   map[string]any{"managedFields": entries},
	}}
}

// Headers of entries.
const (
	ourApply    = "manager: kubewright, operation: Apply"
	ourUpdate   = "manager: kubewright, operation: Update"
	helmApply   = "manager: helm, operation: Apply"
	helmUpdate  = "manager: helm, operation: Update"
	helmScale   = "manager: helm, operation: Update, subresource: scale"
	statusApply = "manager: rollouts, operation: Apply, subresource: status"
)
