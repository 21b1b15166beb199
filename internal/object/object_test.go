package object

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parse(t *testing.T, text string) (content map[string]any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &content))
	return content
}

func parseObject(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	return &unstructured.Unstructured{Object: parse(t, text)}
}

func TestMergeCombinesMapsAndReplacesOtherValues(t *testing.T) {
	content := parse(t, "{m: {a: 1, b: 1}, l: [1, 2], s: text}")
	Merge(content, parse(t, "{m: {b: 2}, l: [3], s: {a: 1}}"))
	require.Equal(t, parse(t, "{m: {a: 1, b: 2}, l: [3], s: {a: 1}}"), content)
}

func TestDiffPaths(t *testing.T) {
	a := parse(t, "{same: 1, a.b: 1, items: [{v: 1}, {v: 1}], longer: [1], removed: 1}")
	b := parse(t, "{same: 1, a.b: 2, items: [{v: 1}, {v: 2}], longer: [1, 2]}")
	want := []string{`.spec.a\.b`, ".spec.items[1].v", ".spec.longer", ".spec.removed"}
	require.Equal(t, want, DiffPaths(".spec", a, b))
}

func TestBuiltInKind(t *testing.T) {
	for name, want := range map[string]string{"deployment": "Deployment.apps", "Event": "Event", "Widget": ""} {
		kind, found := BuiltInKind(name)
		assert.Equal(t, want, kind.String())
		assert.Equal(t, want != "", found, name)
	}
}

func TestBuiltInScope(t *testing.T) {
	for kind, want := range map[string]struct{ namespaced, known bool }{
		"Deployment.apps":   {true, true},
		"Node":              {false, true},
		"Deployment.a.test": {false, false},
	} {
		namespaced, known := BuiltInScope(schema.ParseGroupKind(kind))
		assert.Equal(t, want.namespaced, namespaced, kind)
		assert.Equal(t, want.known, known, kind)
	}
}

func TestInvalidQuantities(t *testing.T) {
	u := parseObject(t, "spec: {containers: [{name: 1MB, resources: {limits: {cpu: 100m, memory: 512MB}}}]}")
	require.Equal(t, []string{".spec.containers[0].resources.limits.memory"}, InvalidQuantities(u))
}

type endlessReader struct{}

func (endlessReader) Read(p []byte) (int, error) { return len(p), nil }

func TestReadLimited(t *testing.T) {
	data, err := ReadLimited(strings.NewReader("small"))
	require.NoError(t, err)
	require.Equal(t, "small", string(data))

	_, err = ReadLimited(io.LimitReader(endlessReader{}, MaxBytes+1))
	require.ErrorIs(t, err, ErrTooLarge)
	require.ErrorIs(t, err, ErrLimit)
}
