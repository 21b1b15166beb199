// Package machine holds the attributes that kubewright_kubevirt_vm and kubewright_container_vm share.
package machine

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Schema returns a typed resource's schema with the given attributes and those of Model.
func Schema(description, main string, attributes map[string]schema.Attribute) schema.Schema {
	maps.Copy(attributes, map[string]schema.Attribute{
		"namespace":     typedresource.NamespaceAttribute,
		"node":          attr.OptionalString("The name of the Node to run on.", attr.IsName),
		"node_selector": attr.Labels("Labels that its node must have."),
		"tolerations":   attr.Tolerations("The taints that it tolerates."),
		"wo_version":    attr.OptionalString("Change this to have the write-only arguments written again.", stringvalidator.LengthAtLeast(1)),
		"endpoints": schema.ListNestedAttribute{
			MarkdownDescription: "Where each port of the Service is reached: at its load balancer, or else its external IP, a node, or its cluster IP.",
			Computed:            true,
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"name": attr.ComputedString("The port's name."), "address": attr.ComputedString("An IP address or a name."), "port": attr.ComputedInt("The port at that address."),
			}},
		},
	})
	// Its Service has the same name.
	isMachineName := attr.Matching(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`, "must have up to 63 lower-case letters, digits and dashes, and start with a letter")
	return typedresource.Schema(description, main, isMachineName, attributes)
}

// Model holds the attributes that both kinds of VM have.
type Model struct {
	typedresource.NamespacedModel
	Node         types.String `tfsdk:"node"`
	NodeSelector types.Map    `tfsdk:"node_selector"`
	Tolerations  types.List   `tfsdk:"tolerations"`
	Service      types.Object `tfsdk:"service"`
	WOVersion    types.String `tfsdk:"wo_version"`

	Endpoints types.List `tfsdk:"endpoints"`
}

// Placement returns the node, node selector and tolerations.
func (m *Model) Placement(ctx context.Context) (typed.Placement, error) {
	var models []attr.TolerationModel
	err := diagnostics.AsError(m.Tolerations.ElementsAs(ctx, &models, false))
	return typed.Placement{Node: m.Node.ValueString(), NodeSelector: attr.StringMap(m.NodeSelector), Tolerations: attr.ReadTolerations(models)}, err
}

// PlacementArguments returns the arguments that describe a placement, for an import.
func PlacementArguments(p typed.Placement) attr.Arguments {
	return attr.Arguments{"node": attr.NullIfZero(p.Node), "node_selector": attr.NullIfEmpty(p.NodeSelector), "tolerations": attr.TolerationArguments(p.Tolerations)}
}
