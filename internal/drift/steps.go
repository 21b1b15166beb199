package drift

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
)

// A step key identifies a child of a value in a Baseline. Most step keys are the API server's FieldsV1 keys:
//
//	f:name          the map key "name"
//	k:{"name":"a"}  the list item with these key fields
//	i:2             the list item at this position
//
// Where such a key would put a user's value into state, the value is hashed:
//
//	#:hash          the list item with this hash
//	#a,b:hash       the list item whose key fields a and b have this hash

// publicKeyFields are the key fields whose values may appear in state and in a plan, most descriptive first.
var publicKeyFields = []string{"name", "containerPort", "port", "mountPath", "type", "protocol"}

func isPrivateKeyField(name string) bool { return !slices.Contains(publicKeyFields, name) }

// stepKey returns the step key for an element of a field set.
func (t Tracker) stepKey(element fieldpath.PathElement) string {
	if element.Value != nil {
		return "#:" + Hash(t.Salt, (*element.Value).Unstructured())
	}
	if element.Key != nil {
		keyFields := map[string]any{}
		for _, field := range *element.Key {
			keyFields[field.Name] = field.Value.Unstructured()
		}
		names := slices.Sorted(maps.Keys(keyFields))
		if t.Sensitive || slices.ContainsFunc(names, isPrivateKeyField) {
			return "#" + strings.Join(names, ",") + ":" + Hash(t.Salt, keyFields)
		}
	}
	key, _ := fieldpath.SerializePathElement(element) // An element that was parsed always serializes.
	return key
}

// follow returns the child of a value that a step key identifies, or nil, and the step to show for it in a path.
func (t Tracker) follow(value any, key string) (any, diff.Step) {
	kind, text, _ := strings.Cut(key, ":")
	content, _ := value.(map[string]any)
	list, _ := value.([]any)
	switch kind {
	case "f":
		return content[text], diff.Field(text)
	case "k":
		return itemWithKey(list, parseKeyFields(text))
	case "i":
		position, _ := strconv.Atoi(text)
		return itemAt(list, position)
	case "#":
		return itemAt(list, slices.IndexFunc(list, func(item any) bool { return Hash(t.Salt, item) == text }))
	default:
		return itemAt(list, slices.IndexFunc(list, t.keyMatcher(key)))
	}
}

// keyMatcher returns the test for the list items that a step key identifies by their key fields. It returns nil for
// any other step key.
func (t Tracker) keyMatcher(key string) func(item any) bool {
	kind, text, _ := strings.Cut(key, ":")
	switch kind {
	case "f", "i", "#":
		return nil
	case "k":
		return hasKeyFields(parseKeyFields(text))
	default:
		names := strings.Split(strings.TrimPrefix(kind, "#"), ",")
		return func(item any) bool { return Hash(t.Salt, pick(item, names)) == text }
	}
}

func parseKeyFields(text string) (keyFields map[string]any) {
	_ = json.Unmarshal([]byte(text), &keyFields) // stepKey wrote valid JSON.
	return keyFields
}

func hasKeyFields(keyFields map[string]any) func(item any) bool {
	names := slices.Collect(maps.Keys(keyFields))
	return func(item any) bool { return reflect.DeepEqual(pick(item, names), keyFields) }
}

func itemAt(list []any, position int) (any, diff.Step) {
	if position < 0 || position >= len(list) {
		return nil, diff.UnknownItem{}
	}
	return list[position], diff.Index(position)
}

func itemWithKey(list []any, keyFields map[string]any) (any, diff.Step) {
	item, step := itemAt(list, slices.IndexFunc(list, hasKeyFields(keyFields)))

	// The step shows a single key field, because kubectl's JSONPath has no "and".
	for _, name := range publicKeyFields {
		if value, ok := keyFields[name]; ok {
			return item, diff.KeyedItem{Key: name, Value: value}
		}
	}
	return item, step
}

// pick returns the named fields of a list item.
func pick(item any, names []string) map[string]any {
	content, _ := item.(map[string]any)
	picked := make(map[string]any, len(names))
	for _, name := range names {
		picked[name] = content[name]
	}
	return picked
}
