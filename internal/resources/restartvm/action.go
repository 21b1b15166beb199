// Package restartvm implements the kubewright_restart_vm action.
package restartvm

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/objectaction"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

// New returns the action.
func New() action.Action {
	return &objectaction.Action{
		Name:        "restart_vm",
		Description: "Restarts a running KubeVirt VM. The new instance starts with the VM's current settings.",
		Verb:        "restart",
		Target:      "VM",
		Run:         restart,
	}
}

func restart(ctx context.Context, scope *typed.Scope, meta typed.Meta, _ types.Object) error {
	return kubevirt.Restart(ctx, scope, meta)
}
