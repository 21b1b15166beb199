// Package vmsnapshot implements the kubewright_vm_snapshot resource.
package vmsnapshot

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/vmsnapshot"
)

var _ lifecycle.WithRequiresReplace[*model] = (*model)(nil)

// New returns the resource.
func New() lifecycle.ListableResource {
	return typedresource.New[model]("vm_snapshot", resourceSchema(), vmsnapshot.Importer, importArguments)
}

const description = "Takes a snapshot of a KubeVirt VM's disks once, and keeps it until the resource is destroyed."

func resourceSchema() schema.Schema {
	return typedresource.Schema(description, "VirtualMachineSnapshot", attr.IsName, map[string]schema.Attribute{
		"namespace": typedresource.NamespaceAttribute,
		"vm": attr.RequiredString(
			"The name of the VM, which must be in the same namespace. "+
				"Changing it deletes the snapshot and takes another, so it needs `allow_data_loss`.",
			attr.IsName),

		"ready": schema.BoolAttribute{
			MarkdownDescription: "Whether the VM can be restored from the snapshot.",
			Computed:            true,
		},
		"created_at": attr.ComputedString("When the snapshot was taken, in RFC 3339 format."),
		"disks": computedStrings("The names of the disks that the snapshot holds. " +
			"`persistent-state` stands for the TPM and the EFI variables."),
		"indications": computedStrings("KubeVirt's remarks on a snapshot of a running VM, such as `Online`, " +
			"`GuestAgent` if the guest's filesystems were frozen for it, and `NoGuestAgent` if they were not."),
	})
}

func computedStrings(description string) schema.Attribute {
	return schema.ListAttribute{MarkdownDescription: description, ElementType: types.StringType, Computed: true}
}

type model struct {
	typedresource.NamespacedModel
	VM types.String `tfsdk:"vm"`

	Ready       types.Bool   `tfsdk:"ready"`
	CreatedAt   types.String `tfsdk:"created_at"`
	Disks       types.List   `tfsdk:"disks"`
	Indications types.List   `tfsdk:"indications"`
}

// Reconciler converts the arguments to a spec.
func (m *model) Reconciler(context.Context, *model) (*vmsnapshot.Snapshot, error) {
	meta, err := m.Meta()
	return &vmsnapshot.Snapshot{Meta: meta, VM: m.VM.ValueString()}, err
}

// PlanComputed keeps the attributes of a snapshot that is ready, because no update changes what it holds.
func (m *model) PlanComputed(_ *vmsnapshot.Snapshot, _, undrifted *model) {
	if undrifted != nil && undrifted.Ready.ValueBool() {
		m.Ready = undrifted.Ready
		m.CreatedAt = undrifted.CreatedAt
		m.Disks = undrifted.Disks
		m.Indications = undrifted.Indications
		return
	}
	m.Ready = types.BoolUnknown()
	m.CreatedAt = types.StringUnknown()
	m.Disks = types.ListUnknown(types.StringType)
	m.Indications = types.ListUnknown(types.StringType)
}

// SetStatus sets the computed attributes.
func (m *model) SetStatus(status vmsnapshot.Status, o attr.Observer) {
	attr.Observe(o, &m.Ready, types.BoolValue(status.Ready))
	attr.Observe(o, &m.CreatedAt, types.StringValue(status.CreatedAt))
	attr.Observe(o, &m.Disks, attr.FromStrings(status.Disks...))
	attr.Observe(o, &m.Indications, attr.FromStrings(status.Indications...))
}

// RequiresReplace counts an unknown VM as unchanged, because Terraform plans again once it is known.
func (m *model) RequiresReplace(_ context.Context, prior *model, _ bool) []lifecycle.Replacement {
	if attr.KnownOr(m.VM, prior.VM).Equal(prior.VM) {
		return nil
	}
	return []lifecycle.Replacement{{Argument: "vm", Reason: "the snapshot holds the disks of another VM"}}
}

func importArguments(s *vmsnapshot.Snapshot) attr.Arguments { return attr.Arguments{"vm": s.VM} }
