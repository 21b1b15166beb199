package attr

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// ErrUnknown reports that some part of a value is not known until apply.
var ErrUnknown = errors.New("the value is not known yet")

// ToGo converts a Terraform value to nil, bool, int64, float64, string, []any or map[string]any. Lists, sets and
// tuples become slices, and maps and objects become maps. It fails if the value is too large or too deeply nested.
func ToGo(value attr.Value) (any, error) {
	var r reader
	return r.read(value, 0)
}

// reader counts the bytes of the strings and keys that it has converted.
type reader struct{ bytes int }

func (r *reader) read(value attr.Value, depth int) (any, error) {
	switch {
	case value.IsUnknown():
		return nil, ErrUnknown
	case value.IsNull():
		return nil, nil
	case depth > object.MaxDepth:
		return nil, object.ErrTooDeep
	}
	switch value := value.(type) {
	case types.Dynamic:
		return r.read(value.UnderlyingValue(), depth)
	case types.Bool:
		return value.ValueBool(), nil
	case types.Number:
		return number(value.ValueBigFloat())
	case types.String:
		return value.ValueString(), r.count(value.ValueString())
	case interface{ Elements() []attr.Value }:
		return r.readList(value.Elements(), depth)
	case types.Map:
		return r.readMap(value.Elements(), depth)
	case types.Object:
		return r.readMap(value.Attributes(), depth)
	default:
		return nil, fmt.Errorf("a value of type %T cannot be converted to JSON", value)
	}
}

func (r *reader) count(text string) error {
	r.bytes += len(text)
	if r.bytes > object.MaxBytes {
		return object.ErrTooLarge
	}
	return nil
}

func (r *reader) readList(elements []attr.Value, depth int) (list []any, err error) {
	list = make([]any, len(elements))
	for i, element := range elements {
		list[i], err = r.read(element, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (r *reader) readMap(elements map[string]attr.Value, depth int) (fields map[string]any, err error) {
	fields = make(map[string]any, len(elements))
	for key, element := range elements {
		if err := r.count(key); err != nil {
			return nil, err
		}
		fields[key], err = r.read(element, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func number(value *big.Float) (any, error) {
	integer, accuracy := value.Int64()
	if accuracy == big.Exact {
		return integer, nil
	}
	float, _ := value.Float64()
	if math.IsInf(float, 0) {
		return nil, errors.New("a number is too large for JSON: write it as a string")
	}
	return float, nil
}

// FromGo is the inverse of ToGo. Lists become tuples and maps become objects, as in jsondecode.
func FromGo(ctx context.Context, value any) attr.Value {
	switch value := value.(type) {
	case bool:
		return types.BoolValue(value)
	case string:
		return types.StringValue(value)
	case int64:
		return types.NumberValue(new(big.Float).SetInt64(value))
	case float64:
		// Parsing the shortest decimal form makes 0.1 equal to Terraform's 0.1, which has more precision.
		decimal, _, _ := big.ParseFloat(strconv.FormatFloat(value, 'g', -1, 64), 10, 512, big.ToNearestEven)
		return types.NumberValue(decimal)
	case []any:
		elementTypes := make([]attr.Type, len(value))
		elements := make([]attr.Value, len(value))
		for i, item := range value {
			elements[i] = FromGo(ctx, item)
			elementTypes[i] = elements[i].Type(ctx)
		}
		return types.TupleValueMust(elementTypes, elements)
	case map[string]any:
		attributeTypes := make(map[string]attr.Type, len(value))
		attributes := make(map[string]attr.Value, len(value))
		for key, field := range value {
			attributes[key] = FromGo(ctx, field)
			attributeTypes[key] = attributes[key].Type(ctx)
		}
		return types.ObjectValueMust(attributeTypes, attributes)
	default:
		return types.StringNull() // A null needs some type inside an object or tuple.
	}
}
