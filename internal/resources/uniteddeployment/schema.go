package uniteddeployment

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

func resourceSchema() schema.Schema {
	selector := attr.Labels("The labels by which the workloads find their pods. They are filled in wherever they belong. Changing them replaces the resource.")
	selector.Optional, selector.Required, selector.Validators = false, true, append(selector.Validators, mapvalidator.SizeAtLeast(1))
	return typedresource.Schema("A Deployment or StatefulSet in each of several OpenYurt node pools.", "custom resource", attr.IsShortName, map[string]schema.Attribute{
		"namespace": typedresource.NamespaceAttribute,
		"selector":  selector,
		"deployment_spec": schema.DynamicAttribute{
			MarkdownDescription: "A Deployment's `spec` in Kubernetes' own spelling. Its `replicas` is the default for each pool, or else 1.",
			Optional:            true,
		},
		"statefulset_spec": schema.DynamicAttribute{MarkdownDescription: "A StatefulSet's `spec`, instead of `deployment_spec`.", Optional: true},
		"pools": schema.MapNestedAttribute{
			MarkdownDescription: "The pools that get a workload, by name.",
			Optional:            true,
			Validators:          []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(attr.IsShortName), mapvalidator.ExactlyOneOf(path.MatchRoot("pool_selector"))},
			NestedObject:        schema.NestedAttributeObject{Attributes: placementAttributes()},
		},
		"pool_selector":          attr.Labels("Instead of `pools`: every NodePool with these labels gets a workload, now or later."),
		"revision_history_limit": attr.OptionalInt("How many old revisions to keep. Defaults to 10.", 0),
		"kind": schema.StringAttribute{
			MarkdownDescription: "`YurtAppSet`, `UnitedDeployment` or `YurtAppDaemon`. Unless set, it is found by discovery and then kept.",
			Optional:            true, Computed: true,
			Validators: []validator.String{stringvalidator.OneOf(openyurt.YurtAppSet, openyurt.UnitedDeployment, openyurt.YurtAppDaemon)},
		},

		"ready_replicas": attr.ComputedInt("The ready pods in all pools."),
		"workloads":      schema.MapAttribute{MarkdownDescription: "The name of each pool's workload.", Computed: true, ElementType: types.StringType},
	})
}

func placementAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"replicas":    attr.OptionalInt("The pods in this pool.", 0),
		"tolerations": attr.Tolerations("Added to the template's. The pool's own taints are not tolerated unasked."),
		"images":      attr.OptionalStringMap("Another image for a container or init container, by its name."),
		"patch":       attr.OptionalString("A strategic merge patch for this pool's workload, as YAML or JSON text, starting at `spec` or `metadata`."),
		"node_selector_term": schema.ListNestedAttribute{
			MarkdownDescription: "What a node's labels must match. Defaults to being in the pool, which a YurtAppSet since 1.5 requires in any case.",
			Optional:            true,
			Validators:          []validator.List{listvalidator.NoNullValues()},
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"key":      attr.RequiredString("A label.", attr.IsLabelKey),
				"operator": attr.RequiredString("`In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`.", stringvalidator.OneOf("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")),
				"values":   attr.OptionalStringList("The values to compare with."),
			}},
		},
	}
}
