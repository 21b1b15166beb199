package nodepool

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

func resourceSchema() schema.Schema {
	const description = "Manages an OpenYurt NodePool, and which nodes are in it."
	return typedresource.Schema(description, "NodePool", attr.IsDNSLabel, map[string]schema.Attribute{
		"type": attr.OptionalString(
			"The type of the pool, `Edge` or `Cloud`. Defaults to `Edge`. Changing it replaces the resource.",
			stringvalidator.OneOf(openyurt.EdgePool, openyurt.CloudPool)),
		"nodes": schema.SetAttribute{
			MarkdownDescription: "The names of all the nodes in the pool. A listed node is taken out of any other " +
				"pool, and a member that is not listed is removed from this pool. If you omit this argument, " +
				"membership is left to other tools.",
			Optional:    true,
			ElementType: types.StringType,
			Validators:  []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(attr.IsName)},
		},
		"node_labels":      attr.Labels("Labels " + copiedToNodes),
		"node_annotations": attr.Annotations("Annotations " + copiedToNodes),
		"node_taints":      attr.Taints("Taints " + copiedToNodes),
		"edge_worker_label": attr.OptionalBool("Whether to give the pool's nodes the label " +
			"`openyurt.io/is-edge-worker`, with the value `true` in an Edge pool and `false` in a Cloud pool. " +
			"Defaults to `false`. On OpenYurt 1.7, which sets that label itself, enabling this is an error."),
		"autonomy": attr.OptionalString("How long the pods of an unreachable node are kept before they are evicted, "+
			"such as `24h`, or `0s` for no limit. It needs OpenYurt 1.6 or later, and an Edge pool whose nodes are "+
			"edge workers. If you omit it, Kubernetes evicts most pods after five minutes.",
			attr.StringCheck(openyurt.ValidateAutonomy)),

		"ready_nodes":     attr.ComputedInt("The number of nodes in the pool that are ready."),
		"not_ready_nodes": attr.ComputedInt("The number of nodes in the pool that are not ready."),
	})
}

const copiedToNodes = "that OpenYurt copies to every node in the pool. They are removed from a node that leaves."
