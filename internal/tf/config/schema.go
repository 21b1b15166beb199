package config

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type providerModel struct {
	Kubernetes types.Object `tfsdk:"kubernetes"`
	Clusters   types.Map    `tfsdk:"clusters"`
	Hosts      types.Map    `tfsdk:"hosts"`
	Registries types.List   `tfsdk:"registries"`
}

// Schema returns the typed schema of the provider block. Terraform is shown the result of Dynamic instead, so that
// a misspelt key is not dropped.
func Schema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Takes bare hosts to a cluster, and applies Kubernetes objects and Helm charts to it, in one run, with a plan that names every change.",
		Attributes: map[string]schema.Attribute{
			"kubernetes": schema.SingleNestedAttribute{
				MarkdownDescription: "The default cluster. Only if neither this nor `clusters` is written do " +
					"`KUBE_CONFIG_PATH`, then `KUBECONFIG`, name it.",
				Optional:   true,
				Attributes: clusterAttributes(),
			},
			"clusters": schema.MapNestedAttribute{
				MarkdownDescription: "Further clusters, chosen by a resource's `cluster`.",
				Optional:            true,
				NestedObject:        schema.NestedAttributeObject{Attributes: clusterAttributes()},
			},
			"hosts": schema.MapNestedAttribute{
				MarkdownDescription: "Machines that are reached over SSH, chosen by a resource's `host`.",
				Optional:            true,
				NestedObject:        schema.NestedAttributeObject{Attributes: hostAttributes()},
			},
			"registries": registriesAttribute(),
		},
	}
}
