package attr

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Strings returns the elements of a list of strings, or nil if it is null or unknown.
func Strings(list types.List) []string {
	var texts []string
	for _, element := range list.Elements() {
		texts = append(texts, element.(types.String).ValueString())
	}
	return texts
}

// StringMap returns the known elements of a map of strings, or nil if it is null or unknown.
func StringMap(m types.Map) map[string]string {
	if m.IsNull() || m.IsUnknown() {
		return nil
	}
	texts := map[string]string{}
	for key, element := range m.Elements() {
		if !element.IsUnknown() {
			texts[key] = element.(types.String).ValueString()
		}
	}
	return texts
}

// FromStrings returns a list of strings, which is never null.
func FromStrings(texts ...string) types.List {
	elements := make([]attr.Value, len(texts))
	for i, text := range texts {
		elements[i] = types.StringValue(text)
	}
	return types.ListValueMust(types.StringType, elements)
}

// FromStringMap returns a map of strings, which is never null.
func FromStringMap(texts map[string]string) types.Map {
	elements := make(map[string]attr.Value, len(texts))
	for key, text := range texts {
		elements[key] = types.StringValue(text)
	}
	return types.MapValueMust(types.StringType, elements)
}
