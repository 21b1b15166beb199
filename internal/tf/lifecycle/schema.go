package lifecycle

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

// sharedAttributes are those of every Kubernetes resource.
func sharedAttributes(ctx context.Context) map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"cluster": attr.OptionalString(attr.ClusterDescription + " Changing it replaces the resource."),
		"wait":    attr.OptionalBool("Wait until every object is ready. Defaults to `true`."),
		"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
			Create: true, Update: true, Delete: true,
			CreateDescription: attr.TimeoutDescription, UpdateDescription: attr.TimeoutDescription, DeleteDescription: attr.TimeoutDescription,
		}),
		"if_exists": schema.StringAttribute{
			MarkdownDescription: "What to do with an object that exists and is not this resource's: `fail` (the default); `adopt` it; " +
				"`use` it, never writing or deleting it; or `patch` it, owning only the declared fields and removing just those on destroy.",
			Optional: true,
			Validators: []validator.String{
				stringvalidator.OneOf(string(ownership.IfExistsFail), string(ownership.IfExistsAdopt), string(ownership.IfExistsUse), string(ownership.IfExistsPatch)),
			},
		},
		"on_destroy": attr.OptionalString("`delete` (the default), or `keep` to leave objects on the cluster when they are pruned or destroyed.",
			stringvalidator.OneOf("delete", "keep")),
		"delete_options": schema.SingleNestedAttribute{
			MarkdownDescription: "How objects are deleted.",
			Optional:            true,
			Validators:          []validator.Object{summary.WarnIfEmpty{}},
			Attributes: map[string]schema.Attribute{
				"grace_period_seconds": schema.Int64Attribute{
					MarkdownDescription: "Defaults to the object's own.",
					Optional:            true,
					Validators:          []validator.Int64{int64validator.AtLeast(0)},
				},
				"propagation_policy": attr.OptionalString("`Background` (the default), `Foreground` to wait for dependents such as pods too, or `Orphan` to leave them.",
					stringvalidator.OneOf("Background", "Foreground", "Orphan")),
			},
		},
		"ignore_fields": schema.ListNestedAttribute{
			MarkdownDescription: "Fields that others may change. The declared value is used on create, and the live one afterwards.",
			Optional:            true,
			Validators:          []validator.List{listvalidator.NoNullValues()},
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"object": attr.OptionalString(attr.ObjectDescription+" Defaults to all of them.", attr.IsObjectName),
				"path":   attr.RequiredString("A JSONPath without braces, such as `.spec.replicas`.", attr.IsEditablePath),
			}},
		},
		"allow_data_loss": attr.OptionalBool("Allow a plan that prunes, recreates or renames an object that holds data, " +
			"and a destroy that deletes a Namespace or CRD that holds other resources' objects, or PVCs or custom objects that nobody owns. Defaults to `false`."),
		"show_values": schema.BoolAttribute{
			MarkdownDescription: "Show each object as JSON in `objects`, so that the plan shows every field, and leave values in errors. " +
				"Set it only if nothing but Secrets holds sensitive values. Defaults to `false`.",
			Optional: true,
		},

		"id": attr.ComputedString("A random id. The resource's objects carry it in the label `kubewright.io/owner`."),
		"objects": schema.MapAttribute{
			MarkdownDescription: "A revision count for each object by name, so that the plan lists what changes.",
			Computed:            true,
			ElementType:         types.StringType,
		},
		"drift": schema.ListAttribute{
			MarkdownDescription: "One line for each drifted field or missing object, with who changed it. Always planned as empty.",
			Computed:            true,
			ElementType:         types.StringType,
		},
	}
}
