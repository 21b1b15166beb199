package golden

import (
	"math/big"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
)

// fields is an object in JSON's own types.
type fields = map[string]any

// unknown stands for a value that is known only after apply.
const unknown = "(known after apply)"

// toTerraform converts a literal as Terraform does. Where the schema is dynamic, the literal keeps its own type.
func toTerraform(t *testing.T, want tftypes.Type, literal any) tftypes.Value {
	t.Helper()
	if literal != nil && want.Is(tftypes.DynamicPseudoType) {
		want = typeOf(literal)
	}
	switch literal := literal.(type) {
	case fields:
		return tftypes.NewValue(want, membersOf(t, want, literal))
	case []any:
		items := make([]tftypes.Value, len(literal))
		for i, item := range literal {
			items[i] = toTerraform(t, itemType(want, i), item)
		}
		return tftypes.NewValue(want, items)
	default:
		return tftypes.NewValue(want, literal)
	}
}

func membersOf(t *testing.T, want tftypes.Type, literal fields) map[string]tftypes.Value {
	t.Helper()
	members := map[string]tftypes.Value{}
	if mapType, ok := want.(tftypes.Map); ok {
		for key, value := range literal {
			members[key] = toTerraform(t, mapType.ElementType, value)
		}
		return members
	}
	for name, attributeType := range want.(tftypes.Object).AttributeTypes {
		members[name] = toTerraform(t, attributeType, literal[name])
	}
	for name := range literal {
		require.Contains(t, members, name, "the schema has lost an attribute")
	}
	return members
}

func itemType(collection tftypes.Type, index int) tftypes.Type {
	switch collection := collection.(type) {
	case tftypes.Tuple:
		return collection.ElementTypes[index]
	case tftypes.Set:
		return collection.ElementType
	default:
		return collection.(tftypes.List).ElementType
	}
}

// typeOf returns the type that HCL gives a literal: objects and tuples, never maps and lists.
func typeOf(literal any) tftypes.Type {
	switch literal := literal.(type) {
	case fields:
		attributes := map[string]tftypes.Type{}
		for name, value := range literal {
			attributes[name] = typeOf(value)
		}
		return tftypes.Object{AttributeTypes: attributes}
	case []any:
		items := make([]tftypes.Type, len(literal))
		for i, item := range literal {
			items[i] = typeOf(item)
		}
		return tftypes.Tuple{ElementTypes: items}
	case string:
		return tftypes.String
	case bool:
		return tftypes.Bool
	case nil:
		return tftypes.DynamicPseudoType
	default:
		return tftypes.Number
	}
}

// fromTerraform returns a value in JSON's own types.
func fromTerraform(t *testing.T, value tftypes.Value) any {
	t.Helper()
	switch valueType := value.Type(); {
	case !value.IsKnown():
		return unknown
	case value.IsNull():
		return nil
	case valueType.Is(tftypes.String):
		return as[string](t, value)
	case valueType.Is(tftypes.Bool):
		return as[bool](t, value)
	case valueType.Is(tftypes.Number):
		exact := as[big.Float](t, value)
		number, _ := exact.Float64()
		return number
	case valueType.Is(tftypes.Object{}), valueType.Is(tftypes.Map{}):
		members := fields{}
		for name, member := range as[map[string]tftypes.Value](t, value) {
			members[name] = fromTerraform(t, member)
		}
		return members
	default:
		items := []any{}
		for _, item := range as[[]tftypes.Value](t, value) {
			items = append(items, fromTerraform(t, item))
		}
		return items
	}
}

func as[T any](t *testing.T, value tftypes.Value) T {
	t.Helper()
	var result T
	require.NoError(t, value.As(&result))
	return result
}

// only returns actual without the keys, at any depth, that pinned lacks. Later releases may add those.
func only(pinned, actual any) any {
	pinnedFields, isPinnedObject := pinned.(fields)
	actualFields, isObject := actual.(fields)
	if !isPinnedObject || !isObject {
		return actual
	}
	kept := fields{}
	for key, value := range actualFields {
		if below, ok := pinnedFields[key]; ok {
			kept[key] = only(below, value)
		}
	}
	return kept
}

// at returns the object at a path, or nil.
func at(object fields, path ...string) fields {
	for _, key := range path {
		object, _ = object[key].(fields)
	}
	return object
}
