package config

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// converter replaces an invalid value with null and continues, so that one run reports every error.
type converter struct{ diags diag.Diagnostics }

func (c *converter) convert(at path.Path, value tftypes.Value, want tftypes.Type) tftypes.Value {
	if !value.IsKnown() {
		c.checkUnknown(at, value.Type(), want)
		return tftypes.NewValue(want, tftypes.UnknownValue)
	}
	if value.IsNull() {
		return tftypes.NewValue(want, nil)
	}

	var content any
	var ok bool
	switch want := want.(type) {
	case tftypes.Object:
		content, ok = c.toObject(at, value, want)
	case tftypes.Map:
		content, ok = c.toMap(at, value, want)
	case tftypes.List:
		content, ok = c.toList(at, value, want)
	default:
		content, ok = toPrimitive(value, want)
	}
	if !ok {
		c.wrongType(at, value.Type(), want)
		return tftypes.NewValue(want, nil)
	}
	return tftypes.NewValue(want, content)
}

func (c *converter) wrongType(at path.Path, have, want tftypes.Type) {
	c.diags.AddError(invalidSummary, fmt.Sprintf("%s must be %s, but is %s.", at, typeName(want), typeName(have)))
}

// checkUnknown checks the type of an unknown value, so that a mistake fails the plan instead of the apply.
func (c *converter) checkUnknown(at path.Path, have, want tftypes.Type) {
	if !have.Is(tftypes.DynamicPseudoType) && familyOf(have) != familyOf(want) {
		c.wrongType(at, have, want)
	}
	haveObject, _ := have.(tftypes.Object)
	wantObject, ok := want.(tftypes.Object)
	if !ok {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(haveObject.AttributeTypes)) {
		if c.checkKey(at, key, wantObject) {
			c.checkUnknown(at.AtName(key), haveObject.AttributeTypes[key], wantObject.AttributeTypes[key])
		}
	}
}

// familyOf returns the same name for types that may be convertible to each other, such as a list and a tuple.
func familyOf(t tftypes.Type) string {
	switch t.(type) {
	case tftypes.Object, tftypes.Map:
		return "keyed"
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		return "sequence"
	default:
		return "primitive"
	}
}

func (c *converter) checkKey(at path.Path, key string, want tftypes.Object) bool {
	_, exists := want.AttributeTypes[key]
	if !exists {
		advice := suggest(key, slices.Sorted(maps.Keys(want.AttributeTypes)))
		c.diags.AddError(unknownSummary, fmt.Sprintf("%s has no setting %q. %s", at, key, advice))
	}
	return exists
}

func (c *converter) toObject(at path.Path, value tftypes.Value, want tftypes.Object) (any, bool) {
	var given map[string]tftypes.Value
	if value.As(&given) != nil {
		return nil, false
	}
	attributes := map[string]tftypes.Value{}
	for key, keyType := range want.AttributeTypes {
		attributes[key] = tftypes.NewValue(keyType, nil)
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if c.checkKey(at, key, want) {
			attributes[key] = c.convert(at.AtName(key), given[key], want.AttributeTypes[key])
		}
	}
	return attributes, true
}

func (c *converter) toMap(at path.Path, value tftypes.Value, want tftypes.Map) (any, bool) {
	var given map[string]tftypes.Value
	if value.As(&given) != nil {
		return nil, false
	}
	elements := map[string]tftypes.Value{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		elements[key] = c.convert(at.AtMapKey(key), given[key], want.ElementType)
	}
	return elements, true
}

func (c *converter) toList(at path.Path, value tftypes.Value, want tftypes.List) (any, bool) {
	var given []tftypes.Value
	if value.As(&given) != nil {
		return nil, false
	}
	elements := make([]tftypes.Value, len(given))
	for i, element := range given {
		elements[i] = c.convert(at.AtListIndex(i), element, want.ElementType)
	}
	return elements, true
}

// toPrimitive converts as Terraform does: to and from strings, but not between numbers and booleans.
func toPrimitive(value tftypes.Value, want tftypes.Type) (any, bool) {
	var text string
	var number big.Float
	var flag bool
	switch {
	case value.As(&text) == nil:
		return fromString(text, want)
	case value.As(&number) == nil:
		if want.Is(tftypes.String) {
			return number.Text('f', -1), true
		}
		return &number, want.Is(tftypes.Number)
	case value.As(&flag) == nil:
		if want.Is(tftypes.String) {
			return strconv.FormatBool(flag), true
		}
		return flag, want.Is(tftypes.Bool)
	default:
		return nil, false
	}
}

func fromString(text string, want tftypes.Type) (any, bool) {
	switch {
	case want.Is(tftypes.Number):
		const terraformPrecision = 512
		number, _, err := big.ParseFloat(text, 10, terraformPrecision, big.ToNearestEven)
		return number, err == nil
	case want.Is(tftypes.Bool):
		isTrue := text == "true" || text == "1"
		return isTrue, isTrue || text == "false" || text == "0"
	default:
		return text, want.Is(tftypes.String)
	}
}
