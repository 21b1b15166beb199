package summary

import (
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Guards returns the summary of a host's files and steps.
func Guards() schema.Attribute {
	return schema.MapAttribute{
		MarkdownDescription: "Shows in the plan whether each file has a `mode` and each step has a `check`, so that " +
			"a misspelt key is noticed. The keys are positions, such as `steps[0]`." + whenSet,
		Computed:      true,
		ElementType:   types.StringType,
		PlanModifiers: []planmodifier.Map{mapModifier{guards}},
	}
}

func guards(arguments types.Object) types.Map {
	files := field(arguments, "files")
	steps := field(arguments, "steps")
	if files.IsUnknown() || steps.IsUnknown() {
		return types.MapUnknown(types.StringType)
	}
	summaries := map[string]attr.Value{}
	for i, file := range elements(files) {
		summaries[fmt.Sprintf("files[%d]", i)] = firstOf("no mode: if new, every user can read it",
			ifSet(field(file, "mode"), "has a mode"))
	}
	for i, step := range elements(steps) {
		check, _ := field(step, "check").(types.String)
		checked := ifSet(check, "runs if its check fails")
		checked.applies = strings.TrimSpace(check.ValueString()) != "" // A blank check counts as none.
		summaries[fmt.Sprintf("steps[%d]", i)] = firstOf("no check: runs once, whatever is on the host", checked)
	}
	return types.MapValueMust(types.StringType, summaries)
}
