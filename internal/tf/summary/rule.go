package summary

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// rule is a text that applies, does not apply, or depends on a value that is not known yet.
type rule struct {
	text             string
	applies, unknown bool
}

func ifSet(value attr.Value, text string) rule {
	return rule{text: text, applies: !value.IsNull(), unknown: value.IsUnknown()}
}

func ifEqual(value, want attr.Value, text string) rule {
	return rule{text: text, applies: value.Equal(want), unknown: value.IsUnknown()}
}

// firstOf returns the text of the first rule that applies, or else the fallback.
func firstOf(fallback string, rules ...rule) types.String {
	for _, r := range rules {
		if r.unknown {
			return types.StringUnknown()
		}
		if r.applies {
			return types.StringValue(r.text)
		}
	}
	return types.StringValue(fallback)
}
