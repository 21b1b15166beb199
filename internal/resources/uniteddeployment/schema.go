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
	const description = "Runs a Deployment or StatefulSet in each of several OpenYurt node pools, from one template."
	return typedresource.Schema(description, "custom resource", attr.IsDNSLabel, map[string]schema.Attribute{
		"namespace": typedresource.NamespaceAttribute,
		"selector":  selectorAttribute(),
		"deployment_spec": schema.DynamicAttribute{
			MarkdownDescription: "The `spec` of each pool's Deployment, with the same field names as in a " +
				"Kubernetes manifest. Its `replicas` applies to every pool that does not set its own, and defaults " +
				"to 1. Set either this or `statefulset_spec`.",
			Optional: true,
		},
		"statefulset_spec": schema.DynamicAttribute{
			MarkdownDescription: "The `spec` of each pool's StatefulSet, written like `deployment_spec`. Switching " +
				"between the two replaces the resource, and so does changing `serviceName`, " +
				"`podManagementPolicy` or `volumeClaimTemplates`.",
			Optional: true,
		},
		"pools": poolsAttribute(),
		"pool_selector": attr.Labels("Runs a workload in every NodePool that has these labels, including pools " +
			"that are created later. Set either this or `pools`."),
		"revision_history_limit": attr.OptionalInt(
			"The number of old revisions of the template that OpenYurt keeps. Defaults to 10.", 0),
		"kind": kindAttribute(),

		"ready_replicas": attr.ComputedInt("The total number of ready pods in all pools."),
		"workloads": schema.MapAttribute{
			MarkdownDescription: "The name of each pool's Deployment or StatefulSet, by the name of the pool.",
			Computed:            true,
			ElementType:         types.StringType,
		},
	})
}

func selectorAttribute() schema.Attribute {
	selector := attr.Labels("The labels by which the workloads select their pods. The provider adds them to the " +
		"template's selector and pod labels. Changing them replaces the resource.")
	selector.Optional = false
	selector.Required = true
	selector.Validators = append(selector.Validators, mapvalidator.SizeAtLeast(1))
	return selector
}

func kindAttribute() schema.Attribute {
	return schema.StringAttribute{
		MarkdownDescription: "The kind of custom resource to create: `YurtAppSet`, `UnitedDeployment` or " +
			"`YurtAppDaemon`. By default, the provider chooses a kind that the installed OpenYurt supports, and " +
			"keeps it on later applies. Changing the kind recreates the workloads.",
		Optional: true,
		Computed: true,
		Validators: []validator.String{
			stringvalidator.OneOf(openyurt.YurtAppSet, openyurt.UnitedDeployment, openyurt.YurtAppDaemon),
		},
	}
}

func poolsAttribute() schema.Attribute {
	return schema.MapNestedAttribute{
		MarkdownDescription: "The pools to run a workload in, by name, each with its own settings. Removing a pool " +
			"deletes its workload. Set either this or `pool_selector`.",
		Optional: true,
		Validators: []validator.Map{
			mapvalidator.NoNullValues(),
			mapvalidator.KeysAre(attr.IsDNSLabel),
			mapvalidator.ExactlyOneOf(path.MatchRoot("pool_selector")),
		},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"replicas": attr.OptionalInt("The number of pods in this pool. Defaults to the template's `replicas`.", 0),
			"tolerations": attr.Tolerations("Tolerations to add to the template's. The taints of the pool's own " +
				"nodes are not tolerated unless you list them here."),
			"images": attr.OptionalStringMap("Images that replace the template's in this pool, by the name of the " +
				"container or init container."),
			"patch": attr.OptionalString("A strategic merge patch for this pool's Deployment or StatefulSet, as " +
				"YAML or JSON text. Its top-level keys are `spec` and `metadata`."),
			"node_selector_term": nodeSelectorTermAttribute(),
		}},
	}
}

func nodeSelectorTermAttribute() schema.Attribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: "Requirements that a node's labels must all meet to run this pool's pods. Defaults to " +
			"the nodes in the pool. Since OpenYurt 1.5, a node must be in the pool as well.",
		Optional:   true,
		Validators: []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"key": attr.RequiredString("The key of the node label.", attr.IsLabelKey),
			"operator": attr.RequiredString(
				"How to compare the label with `values`: `In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`.",
				stringvalidator.OneOf("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")),
			"values": attr.OptionalStringList("The values to compare with. Omit them for `Exists` and `DoesNotExist`."),
		}},
	}
}
