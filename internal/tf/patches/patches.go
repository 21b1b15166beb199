// Package patches is the `patches` argument of blueprints and charts.
package patches

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/patch"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// Attribute returns the argument, for the objects that the phrase describes.
func Attribute(objects string) schema.Attribute {
	return attr.OptionalObjectList("Changes to "+objects+", like the `patches` of a kustomization. They are applied "+
		"in order. A patch that matches no object is an error.",
		map[string]schema.Attribute{
			"patch": attr.RequiredString("A strategic merge patch, or a JSON patch (a list of operations), as YAML " +
				"or JSON. Use `yamlencode()` or `file()` to produce it."),
			// This is a map because Terraform silently drops a misspelt key of an object, and the patch would then
			// apply to more objects than were meant.
			"target": schema.MapAttribute{
				MarkdownDescription: "The objects to patch. The keys `group`, `version`, `kind`, `name` and " +
					"`namespace` take regular expressions for the whole name. `label_selector` and " +
					"`annotation_selector` take selectors such as `app=web`. Without a target, a strategic merge " +
					"patch applies to the object that it names.",
				Optional:    true,
				ElementType: types.StringType,
			},
		})
}

// Read converts and checks a fully known argument.
func Read(ctx context.Context, list types.List) (patches []patch.Patch, _ error) {
	var entries []struct {
		Patch  string    `tfsdk:"patch"`
		Target types.Map `tfsdk:"target"`
	}
	if err := diagnostics.AsError(list.ElementsAs(ctx, &entries, false)); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		patches = append(patches, patch.Patch{Target: attr.StringMap(entry.Target), Text: entry.Patch})
	}
	_, err := patch.NewSet(patches, attr.DefaultNamespace)
	return patches, diagnostics.InArgument("patches", err)
}
