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

// isVMName is the rule for a Service's name, because the VM's Service has the same name as the VM.
var isVMName = attr.MatchesPattern(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`,
	"must have up to 63 lower-case letters, digits and dashes, and start with a letter")

// Schema returns a typed resource's schema with the given attributes and those of Model. The caller supplies
// the service attribute, from ServiceAttribute.
func Schema(description, mainKind string, attributes map[string]schema.Attribute) schema.Schema {
	maps.Copy(attributes, map[string]schema.Attribute{
		"namespace": typedresource.NamespaceAttribute,
		"node": attr.OptionalString("The name of the node to run the VM on. By default, the scheduler chooses a node.",
			attr.IsName),
		"node_selector": attr.Labels("Labels that a node must have for the VM to run on it."),
		"tolerations":   attr.Tolerations("The node taints that the VM tolerates."),
		"wo_version": attr.OptionalString("Any text, such as `1`. Terraform cannot detect a change to a write-only "+
			"argument, so change this value to apply the new write-only values.", stringvalidator.LengthAtLeast(1)),
		"endpoints": endpointsAttribute(),
	})
	return typedresource.Schema(description, mainKind, isVMName, attributes)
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
	var tolerations []attr.TolerationModel
	diags := m.Tolerations.ElementsAs(ctx, &tolerations, false)
	return typed.Placement{
		Node:         m.Node.ValueString(),
		NodeSelector: attr.StringMap(m.NodeSelector),
		Tolerations:  attr.ReadTolerations(tolerations),
	}, diagnostics.AsError(diags)
}

// PlacementArguments is the inverse of Model.Placement, for an import.
func PlacementArguments(p typed.Placement) attr.Arguments {
	return attr.Arguments{
		"node":          attr.NullIfZero(p.Node),
		"node_selector": attr.NullIfEmpty(p.NodeSelector),
		"tolerations":   attr.TolerationArguments(p.Tolerations),
	}
}
