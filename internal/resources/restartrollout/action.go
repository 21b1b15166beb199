// Package restartrollout implements the kubewright_restart_rollout action.
package restartrollout

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/objectaction"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/rollout"
)

var isWorkloadKind = stringvalidator.OneOf("Deployment", "StatefulSet", "DaemonSet")

// New returns the action.
func New() action.Action {
	return &objectaction.Action{
		Name: "restart_rollout",
		Description: "Replaces the pods of a Deployment, StatefulSet or DaemonSet according to its update strategy, " +
			"as `kubectl rollout restart` does. The restart does not show as drift.",
		Verb:   "restart",
		Target: "workload",
		Attributes: map[string]schema.Attribute{
			"kind": schema.StringAttribute{
				MarkdownDescription: "The workload's kind: `Deployment` (the default), `StatefulSet` or `DaemonSet`.",
				Optional:            true,
				Validators:          []validator.String{isWorkloadKind},
			},
		},
		Run: restart,
	}
}

func restart(ctx context.Context, scope *typed.Scope, meta typed.Meta, arguments types.Object) error {
	kind := attr.OrDefault(attr.StringField(arguments, "kind"), "Deployment")
	return rollout.Restart(ctx, scope, kind.ValueString(), meta)
}
