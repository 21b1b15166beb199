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

// ErrBinary says that a value cannot be a Terraform string.
var ErrBinary = errors.New("the value is binary, not UTF-8 text")

// InKind returns the path at which a kind stores the field: a Secret's stringData becomes its data.
func (p Path) InKind(kind schema.GroupKind) Path {
	if rest, ok := strings.CutPrefix(p.text, ".stringData"); ok && kind == Secret && p.Under("stringData") {
		return MustParsePath(".data" + rest)
	}
	return p
}

// Read returns what a path finds, as text: a string as it is, anything else or several things as
// JSON, and nothing as "". A Secret's data is decoded.
func (p Path) Read(u *unstructured.Unstructured) (string, error) {
	kind, content := u.GroupVersionKind().GroupKind(), u.Object
	if kind == Secret && content["data"] != nil {
		data := map[string]any{}
		for key, value := range SecretData(u) {
			data[key] = value
		}
		content = maps.Clone(content)
		content["data"] = data
	}
	values := p.InKind(kind).Values(content)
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

// selectsMany leaves filters out, which mostly pick one item by its name.
func selectsMany(node jsonpath.Node) bool {
	if array, ok := node.(*jsonpath.ArrayNode); ok {
		return !array.Params[1].Derived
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
