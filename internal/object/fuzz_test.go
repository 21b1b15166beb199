package object

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// IDs are stored in state as text, so an ID must survive a round trip and still match its object.
func FuzzParseID(f *testing.F) {
	seeds := []string{
		"Namespace/a", "Deployment.apps/shop/web", "Role.rbac.k8s.io/system:a.b,c", "Pod//web", "a/b/c/d",
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := ParseID(text)
		if err != nil {
			return
		}
		require.Equal(t, text, id.String())
		u := &unstructured.Unstructured{}
		u.SetGroupVersionKind(id.GroupKind().WithVersion("v1"))
		u.SetNamespace(id.Namespace)
		u.SetName(id.Name)
		require.Equal(t, id, IDOf(u))

		other := id
		other.Name += "x"
		picked, err := MatchID(ID{Kind: id.Kind, Name: id.Name}, []ID{other, id})
		require.NoError(t, err)
		require.Equal(t, id, picked)
	})
}

// Users copy paths from drift reports into ignore_fields, so every generated path must parse.
func FuzzKeyPath(f *testing.F) {
	for _, seed := range []string{"a", "example.com/a b", "*", "a[0]", `['a']`, "{a}", "a\nb", "é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		// kubectl's JSONPath cannot express these keys.
		if key == "" || strings.Contains(key, `\`) || !utf8.ValidString(key) {
			return
		}
		path, err := ParsePath(".m" + KeyPath(key) + ".v")
		require.NoError(t, err)
		other := map[string]any{"v": "other"}
		content := map[string]any{"m": map[string]any{key: map[string]any{"v": "found"}, key + "x": other}}
		require.Equal(t, []any{"found"}, path.Values(content))
		path.Remove(content)
		require.Equal(t, map[string]any{key: map[string]any{}, key + "x": map[string]any{"v": "other"}}, content["m"])
	})
}

// Remove walks a path without the jsonpath package, so it must remove the values that Values finds.
func FuzzParsePath(f *testing.F) {
	seeds := []string{
		".m.a", `.m['a.b']`, ".l[0].v", ".l[-1]", ".l[*].k", `.l[?(@.k=="a")].v`,
		".l[?(@.v!=1)].k", ".l[?(@.k)].v", ".m.*", ".m.a.*", "..a", ".l[0,1]",
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	content := map[string]any{
		"m": map[string]any{"a": "1", "a.b": "2"},
		"l": []any{map[string]any{"k": "a", "v": int64(1)}, map[string]any{"k": "b", "v": int64(2)}},
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := ParsePath(text)
		if err != nil {
			return
		}
		// In the jsonpath package, * also selects the bytes of a string.
		found := slices.DeleteFunc(path.Values(content), func(value any) bool {
			_, isByte := value.(byte)
			return isByte
		})
		if path.CheckEditable() != nil {
			return
		}
		edited := runtime.DeepCopyJSON(content)
		path.Remove(edited)
		if len(found) > 0 {
			require.NotEqual(t, content, edited)
		} else if !strings.ContainsAny(text, "?*") { // Values stops at the first item of another type.
			require.Equal(t, content, edited)
		}
	})
}
