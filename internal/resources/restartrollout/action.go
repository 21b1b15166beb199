// Package restartrollout implements the kubewright_restart_rollout action.
package restartrollout

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/restartaction"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/rollout"
)

// New returns the action.
func New() action.Action {
	return &restartaction.Action{
		Name: "restart_rollout", Description: "Replaces a workload's pods as its strategy says, as `kubectl rollout restart` does. That is no drift.",
		Attributes: map[string]schema.Attribute{"kind": schema.StringAttribute{
			MarkdownDescription: "`Deployment` (the default), `StatefulSet` or `DaemonSet`.",
			Optional:            true,
			Validators:          []validator.String{stringvalidator.OneOf("Deployment", "StatefulSet", "DaemonSet")},
		}},
		Restart: func(ctx context.Context, scope *typed.Scope, meta typed.Meta, config types.Object) error {
			return rollout.Restart(ctx, scope, cmp.Or(attr.StringField(config, "kind").ValueString(), "Deployment"), meta)
		},
	}
}
