package object

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/jsonpath"
)

// ErrBinary means that a value is not valid UTF-8, which a Terraform string must be.
var ErrBinary = errors.New("the value is binary, not UTF-8 text")

// ForKind returns the path at which the server stores the field. For a Secret, it maps stringData to data.
func (p Path) ForKind(kind schema.GroupKind) Path {
	rest, ok := strings.CutPrefix(p.text, ".stringData")
	if ok && kind == Secret && p.IsUnder("stringData") {
		return MustParsePath(".data" + rest)
	}
	return p
}

// Read returns the selected value as text. It returns a string unchanged, any other value or several values
// as JSON, and "" if nothing matches. It decodes the data of a Secret.
func (p Path) Read(u *unstructured.Unstructured) (string, error) {
	kind := u.GroupVersionKind().GroupKind()
	content := u.Object
	if kind == Secret && content["data"] != nil {
		data := map[string]any{}
		for key, value := range SecretData(u) {
			data[key] = value
		}
		content = maps.Clone(content)
		content["data"] = data
	}
	values := p.ForKind(kind).Values(content)
	if slices.ContainsFunc(values, isBinary) {
		return "", ErrBinary
	}
	var found any = values
	switch {
	case len(values) == 0:
		return "", nil
	case len(values) == 1 && !slices.ContainsFunc(p.nodes, selectsMany):
		found = values[0]
	}
	if text, ok := found.(string); ok {
		return text, nil
	}
	text, err := json.Marshal(found)
	return string(text), err
}

// selectsMany reports whether a node makes the result a list even if it matches only one value.
// Filters do not, because they usually select a single item by name.
func selectsMany(node jsonpath.Node) bool {
	if array, ok := node.(*jsonpath.ArrayNode); ok {
		return !isSingleIndex(array)
	}
	return node.Type() != jsonpath.NodeField && node.Type() != jsonpath.NodeFilter
}

func isBinary(value any) bool {
	if content, ok := value.(map[string]any); ok {
		return slices.ContainsFunc(slices.Collect(maps.Values(content)), isBinary)
	}
	text, ok := value.(string)
	return ok && !utf8.ValidString(text)
}
