// Package migratevm implements the kubewright_migrate_vm action.
package migratevm

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/objectaction"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/vmmigration"
)

// New returns the action.
func New() action.Action {
	return &objectaction.Action{
		Name:        "migrate_vm",
		Description: "Moves a running KubeVirt VM to another node, without restarting it.",
		Verb:        "migrate",
		Target:      "VM",
		Attributes: map[string]schema.Attribute{
			"node": schema.StringAttribute{
				MarkdownDescription: "The name of the node to move the VM to. By default the scheduler picks one.",
				Optional:            true,
				Validators:          []validator.String{attr.IsName},
			},
			"wait": schema.BoolAttribute{
				MarkdownDescription: "Whether to wait until the migration has ended. Defaults to `true`.",
				Optional:            true,
			},
		},
		Run: migrate,
	}
}

func migrate(ctx context.Context, scope *typed.Scope, meta typed.Meta, arguments types.Object) error {
	return vmmigration.Migrate(ctx, scope, meta, attr.StringField(arguments, "node").ValueString())
}
