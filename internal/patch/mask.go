package patch

import (
	"crypto/rand"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// mask replaces the parts of an object that a patch does not mention with tokens, for the time of a merge. Kustomize
// rewrites all that it sees: it drops nulls, and list items with a repeated key, such as a variable that is set twice.
type mask struct {
	// fields and items hold the hidden values by their tokens.
	fields, items map[string]any
}

func newMask() mask { return mask{fields: map[string]any{}, items: map[string]any{}} }

// hide returns a copy of content with tokens. It leaves the merge keys visible. The schema is nil for a custom kind.
func (m mask) hide(content, patch map[string]any, schema *openapi.ResourceSchema, mergeKeys ...string) map[string]any {
	masked := make(map[string]any, len(content))
	for name, value := range content {
		change, isMentioned := patch[name]
		switch {
		case slices.Contains(mergeKeys, name):
			masked[name] = value
		case !isMentioned:
			token := rand.Text()
			m.fields[token] = value
			masked[name] = token
		case schema == nil:
			masked[name] = m.hideWithin(value, change, nil)
		default:
			masked[name] = m.hideWithin(value, change, schema.Field(name))
		}
	}
	return masked
}

func (m mask) hideWithin(value, change any, schema *openapi.ResourceSchema) any {
	switch value := value.(type) {
	case map[string]any:
		if patch, ok := change.(map[string]any); ok {
			return m.hide(value, patch, schema)
		}
	case []any:
		if patch, ok := change.([]any); ok && schema != nil {
			return m.hideItems(value, patch, schema)
		}
	}
	return value
}

// hideItems hides the items that the patch does not name. Of a repeated item that it does name, only the last stays,
// because kustomize would overwrite the patched item with the next one.
func (m mask) hideItems(items, patch []any, schema *openapi.ResourceSchema) []any {
	_, keys := schema.PatchStrategyAndKeyList()
	if len(keys) == 0 {
		return items
	}
	masked := make([]any, 0, len(items))
	for i, item := range items {
		named := slices.IndexFunc(patch, func(change any) bool { return names(change, item, keys) })
		isRepeat := func(later any) bool { return slices.Equal(keyValues(later, keys), keyValues(item, keys)) }
		switch {
		case named < 0:
			masked = append(masked, m.hideItem(item, keys))
		case !slices.ContainsFunc(items[i+1:], isRepeat):
			masked = append(masked, m.hide(asMap(item), asMap(patch[named]), schema.Elements(), keys...))
		}
	}
	return masked
}

// hideItem returns an item that has only merge keys, whose value is a token.
func (m mask) hideItem(item any, keys []string) map[string]any {
	token := rand.Text()
	m.items[token] = item
	masked := map[string]any{}
	for i, key := range keys {
		if i == 0 || asMap(item)[key] != nil {
			masked[key] = token
		}
	}
	return masked
}

// reveal replaces the tokens in a value with what they stand for.
func (m mask) reveal(value any) any {
	switch value := value.(type) {
	case string:
		if field, isToken := m.fields[value]; isToken {
			return field
		}
	case map[string]any:
		for name, field := range value {
			if item, isToken := m.items[object.String(value, name)]; isToken {
				return item
			}
			value[name] = m.reveal(field)
		}
	case []any:
		for i, item := range value {
			value[i] = m.reveal(item)
		}
	}
	return value
}

// names reports whether an item of a patch has an item's merge keys. Either may omit any key but the first, such as a
// port's protocol.
func names(change, item any, keys []string) bool {
	a := keyValues(change, keys)
	b := keyValues(item, keys)
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return a[0] != "" && a[0] == b[0] && slices.EqualFunc(a, b, agree)
}

// keyValues returns an item's merge keys as text, which is how kustomize compares them.
func keyValues(item any, keys []string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		if value := asMap(item)[key]; value != nil {
			values[i] = fmt.Sprint(value)
		}
	}
	return values
}

func asMap(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}
