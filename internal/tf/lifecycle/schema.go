package lifecycle

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

// sharedAttributes returns the attributes that every Kubernetes resource has.
func sharedAttributes(ctx context.Context) map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"cluster": attr.OptionalString(attr.ClusterDescription + " Changing it replaces the resource."),
		"wait": attr.OptionalBool("Whether an apply waits until every object is ready, for example until a " +
			"Deployment has rolled out. Defaults to `true`."),
		"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
			Create:            true,
			Update:            true,
			Delete:            true,
			CreateDescription: attr.TimeoutDescription,
			UpdateDescription: attr.TimeoutDescription,
			DeleteDescription: attr.TimeoutDescription,
		}),
		"if_exists": ifExistsAttribute(),
		"on_destroy": attr.OptionalString("What happens to an object when the resource is destroyed or no longer "+
			"declares the object. `delete` (the default) deletes it, and `keep` leaves it on the cluster. A destroy "+
			"reads this setting from state, so apply a change to it first.",
			stringvalidator.OneOf("delete", "keep")),
		"delete_options": deleteOptionsAttribute(),
		"ignore_fields": attr.OptionalObjectList("Fields that something else may change, such as the replica "+
			"count of an autoscaled Deployment. The declared value is used only to create the object. After that, "+
			"a change to the field is not drift, and an apply keeps the live value.",
			map[string]schema.Attribute{
				"object": attr.OptionalString(attr.ObjectDescription+" Defaults to all objects.", attr.IsObjectID),
				"path": attr.RequiredString("The field to ignore, as a JSONPath without braces, such as "+
					"`.spec.replicas`.", attr.IsEditablePath),
			}),
		"allow_data_loss": attr.OptionalBool("Whether to allow changes that lose data. Without it, a plan fails " +
			"if it would prune, recreate or rename an object that holds data, such as a PVC. A destroy also does " +
			"not delete a Namespace or CRD that still contains other resources' objects, or PVCs or custom objects " +
			"that no resource owns. Defaults to `false`."),
		"show_values": attr.OptionalBool("Whether plans and errors also show the values that may come from a " +
			"Terraform expression, and `objects` shows each object as JSON. Secrets stay hidden, and so does a field " +
			"that depends on `set_sensitive` or on a write-only value. Set it only if no other value is sensitive. " +
			"Defaults to `false`."),
		"on_immutable": attr.OptionalString("What to do if an immutable field changes, such as a Deployment's "+
			"selector. `recreate` (the default) deletes the object and creates it again. `fail` makes the plan fail "+
			"and name the field.", stringvalidator.OneOf("recreate", "fail")),
		"undeclared_fields": attr.OptionalString("What to do with fields that someone has added by hand, with a "+
			"tool such as kubectl. `keep` (the default) leaves them. `remove` makes them drift, which the next apply "+
			"removes. Fields that controllers and webhooks add stay in either case.",
			stringvalidator.OneOf("keep", "remove")),

		"id": attr.ComputedString("A random ID. The resource's objects have it in the label `kubewright.io/owner`."),
		"objects": schema.MapAttribute{
			MarkdownDescription: "The resource's objects by name. Each value is a revision number that increases " +
				"when the object's manifest changes, so the plan lists the objects that will be added, changed or " +
				"removed. With `show_values`, the value is the object as JSON.",
			Computed:    true,
			ElementType: types.StringType,
		},
		"changes": schema.SetAttribute{
			MarkdownDescription: "What each apply does, as one JSON document for each. A plan adds one element, " +
				"which lists every object that will be created, updated, recreated or deleted, every changed field, " +
				"and every hook. The apply deletes and recreates nothing else. See [the guide](../guides/plans.md).",
			Computed:    true,
			ElementType: types.StringType,
		},
		"drift": schema.ListAttribute{
			MarkdownDescription: "The changes made outside Terraform that the last refresh found. There is one line " +
				"for each missing object, and one for each changed field with who changed it. " +
				"The planned value is always empty, because an apply repairs the drift.",
			Computed:    true,
			ElementType: types.StringType,
		},
	}
}

func ifExistsAttribute() schema.Attribute {
	return attr.OptionalString("What to do if a declared object already exists and does not belong to this "+
		"resource. `fail` (the default) stops with an error. `adopt` takes ownership of the object. `use` leaves the "+
		"object as it is, and never updates or deletes it. `patch` sets only the declared fields, and a destroy "+
		"removes only those fields.",
		stringvalidator.OneOf(
			string(ownership.IfExistsFail),
			string(ownership.IfExistsAdopt),
			string(ownership.IfExistsUse),
			string(ownership.IfExistsPatch),
		))
}

func deleteOptionsAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "Options for the requests that delete the resource's objects.",
		Optional:            true,
		Validators:          []validator.Object{summary.WarnIfEmpty{}},
		Attributes: map[string]schema.Attribute{
			"grace_period_seconds": schema.Int64Attribute{
				MarkdownDescription: "How many seconds an object, such as a Pod, gets to shut down. " +
					"Defaults to the object's own grace period.",
				Optional:   true,
				Validators: []validator.Int64{int64validator.AtLeast(0)},
			},
			"propagation_policy": attr.OptionalString("What happens to an object's dependents, such as a "+
				"Deployment's pods. With `Background` (the default), Kubernetes deletes them afterwards. With "+
				"`Foreground`, the deletion waits until they are gone. With `Orphan`, they stay on the cluster.",
				stringvalidator.OneOf("Background", "Foreground", "Orphan")),
		},
	}
}
