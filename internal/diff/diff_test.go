package diff

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPathString(t *testing.T) {
	for want, path := range map[string]Path{
		"":                                    nil,
		".spec.replicas":                      NewPath("spec", "replicas"),
		`.labels.app\.kubernetes\.io/name`:    NewPath("labels", "app.kubernetes.io/name"),
		`.containers[?(@.name=="web")].image`: NewPath("containers").Named("web").Child("image"),
		".ports[?(@.port==80)]":               {Field("ports"), KeyedItem{Key: "port", Value: int64(80)}},
		".args[2]":                            {Field("args"), Index(2)},
		".finalizers[*]":                      {Field("finalizers"), UnknownItem{}},
	} {
		require.Equal(t, want, path.String())
	}
}

func TestHasPrefix(t *testing.T) {
	for name, test := range map[string]struct {
		path Path
		want bool
	}{
		"same path":         {NewPath("spec", "versions"), true},
		"longer path":       {NewPath("spec", "versions").Named("v1"), true},
		"shorter path":      {NewPath("spec"), false},
		"longer field name": {NewPath("spec", "versionsServed"), false},
		"list item":         {NewPath("spec").Named("versions"), false},
	} {
		require.Equal(t, test.want, test.path.HasPrefix("spec", "versions"), name)
	}
}

func TestSiblingPathsShareNoStorage(t *testing.T) {
	parent := append(make(Path, 0, 4), Field("spec"))
	first := parent.Child("a")
	second := parent.Child("b")
	require.Equal(t, NewPath("spec", "a"), first)
	require.Equal(t, NewPath("spec", "b"), second)
}

func TestChangeString(t *testing.T) {
	path := NewPath("data")
	for want, change := range map[string]Change{
		".data was changed":                  {Path: path},
		".data was changed by helm, kubectl": {Path: path, Managers: []string{"helm", "kubectl"}},
		".data was removed":                  {Path: path, Removed: true, Managers: []string{"helm"}},
	} {
		require.Equal(t, want, change.String())
	}
}

func TestSingleQuoted(t *testing.T) {
	for want, path := range map[string]Path{
		".labels['app.kubernetes.io/name']":   NewPath("labels", "app.kubernetes.io/name"),
		".containers[?(@.name=='web')].image": NewPath("containers").Named("web").Child("image"),
		`.env[?(@.name=="it's")]`:             NewPath("env").Named("it's"),
		".ports[?(@.port==80)][2]":            {Field("ports"), KeyedItem{Key: "port", Value: int64(80)}, Index(2)},
	} {
		require.Equal(t, want, path.SingleQuoted())
	}
}

func TestAlign(t *testing.T) {
	for texts, want := range map[[2]string][]Match{
		{"", ""}:        nil,
		{"a", ""}:       {{0, -1}},
		{"aa", "aaa"}:   {{0, 0}, {1, 1}, {-1, 2}},
		{"abc", "axyc"}: {{0, 0}, {1, 1}, {-1, 2}, {2, 3}},
		{"abc", "bcd"}:  {{0, -1}, {1, 0}, {2, 1}, {-1, 2}},
	} {
		require.Equal(t, want, Align(strings.Split(texts[0], ""), strings.Split(texts[1], ""), nil), texts)
	}
}

func TestAlignOfManyRepeatedItems(t *testing.T) {
	same := strings.Repeat("a", 50_000)
	matches := Align(strings.Split("b"+same+"b", ""), strings.Split("c"+same+"c", ""), nil)
	require.Len(t, matches, len(same)+2)
}
