// Package restorevm implements the kubewright_restore_vm action.
package restorevm

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/objectaction"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/vmsnapshot"
)

// New returns the action.
func New() action.Action {
	return &objectaction.Action{
		Name: "restore_vm",
		Description: "Puts a KubeVirt VM's disks back as they were in a snapshot. " +
			"A running VM is stopped for that, and started again.",
		Verb:   "restore",
		Target: "VM",
		Attributes: map[string]schema.Attribute{
			"snapshot": schema.StringAttribute{
				MarkdownDescription: "The name of the VirtualMachineSnapshot, which must be of this VM.",
				Required:            true,
				Validators:          []validator.String{attr.IsName},
			},
		},
		Run: restore,
	}
}

func restore(ctx context.Context, scope *typed.Scope, meta typed.Meta, arguments types.Object) error {
	return vmsnapshot.Restore(ctx, scope, meta, attr.StringField(arguments, "snapshot").ValueString())
}
