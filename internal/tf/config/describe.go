package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// describe returns an attribute's description, then its keys as a Markdown list with that indentation.
// The reference page and editors show this text, because a dynamic attribute has no nested schema.
func describe(attribute schema.Attribute, indent string) string {
	var text strings.Builder
	text.WriteString(attribute.GetMarkdownDescription())
	keys := keysOf(attribute)
	if len(keys) > 0 {
		text.WriteString(" " + shapeOf(attribute) + " with these keys:")
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		key := keys[name]
		fmt.Fprintf(&text, "\n%s- `%s` (%s) %s", indent, name, traitsOf(key), describe(key, indent+"  "))
	}
	return text.String()
}

func shapeOf(attribute schema.Attribute) string {
	switch attribute.GetType().(type) {
	case types.MapType:
		return "A map of objects"
	case types.ListType:
		return "A list of objects"
	default:
		return "An object"
	}
}

func traitsOf(attribute schema.Attribute) string {
	traits := documentedType(attribute.GetType())
	if attribute.IsRequired() {
		traits += ", Required"
	}
	if attribute.IsSensitive() {
		traits += ", Sensitive"
	}
	return traits
}

// documentedType spells a type as tfplugindocs does on the other pages.
func documentedType(t attr.Type) string {
	switch t := t.(type) {
	case types.ListType:
		return "List of " + documentedType(t.ElemType)
	case types.MapType:
		return "Map of " + documentedType(t.ElemType)
	case types.ObjectType:
		return "Object"
	}
	switch t {
	case types.StringType:
		return "String"
	case types.BoolType:
		return "Boolean"
	default:
		return "Number"
	}
}
