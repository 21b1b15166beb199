package nodepool

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
)

func resourceSchema() schema.Schema {
	return typedresource.Schema("An OpenYurt node pool, and the nodes in it.", "NodePool", attr.IsShortName, map[string]schema.Attribute{
		"type": attr.OptionalString("`Edge` (the default) or `Cloud`. Changing it replaces the resource.", stringvalidator.OneOf("Edge", "Cloud")),
		"nodes": schema.SetAttribute{
			MarkdownDescription: "All of the members. A listed node is taken from any other pool, and any other node is released. Without it, membership is left to others.",
			Optional:            true,
			ElementType:         types.StringType,
			Validators:          []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(attr.IsName)},
		},
		"node_labels":      attr.Labels("Labels that the members inherit."),
		"node_annotations": attr.Annotations("Annotations that the members inherit."),
		"node_taints":      attr.Taints("Taints that the members inherit."),
		"edge_worker_label": attr.OptionalBool("Label the members `openyurt.io/is-edge-worker`: `true` in an Edge pool, `false` in a Cloud pool. " +
			"Refused on OpenYurt 1.7, which does that itself. Defaults to `false`."),

		"ready_nodes":     attr.ComputedInt("How many members are ready."),
		"not_ready_nodes": attr.ComputedInt("How many members are not."),
	})
}
