package config

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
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
		MarkdownDescription: "Builds Kubernetes clusters on your hosts, and applies manifests and Helm charts to any " +
			"cluster. Both can happen in one run, and the plan lists every object that will change.",
		Attributes: map[string]schema.Attribute{
			"kubernetes": schema.SingleNestedAttribute{
				MarkdownDescription: "How to connect to the default cluster, which resources use unless they set " +
					"`cluster`. Set exactly one of `config_path`, `config_content`, `host`, `from_host`, " +
					"`from_hosts` and `in_cluster`. If the provider block has neither `kubernetes` nor `clusters`, " +
					"the default cluster comes from the kubeconfig in the environment variable `KUBE_CONFIG_PATH`, " +
					"or else `KUBE_CONFIG_PATHS` or `KUBECONFIG`. With the first two, `KUBE_CTX` names the context.",
				Optional:   true,
				Attributes: clusterAttributes(),
			},
			"clusters": schema.MapNestedAttribute{
				MarkdownDescription: "Additional clusters by name. A resource selects a cluster with its `cluster` " +
					"argument. Each entry has the same settings as `kubernetes`.",
				Optional:     true,
				NestedObject: schema.NestedAttributeObject{Attributes: clusterAttributes()},
			},
			"hosts": schema.MapNestedAttribute{
				MarkdownDescription: "Machines to connect to over SSH, by name. A resource selects a machine with " +
					"its `host` argument.",
				Optional:     true,
				NestedObject: schema.NestedAttributeObject{Attributes: hostAttributes()},
			},
			"registries": registriesAttribute(),
		},
	}
}

func stringSetting(description string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: validators}
}

func secretSetting(description string) schema.Attribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true, Sensitive: true}
}

func boolSetting(description string) schema.Attribute {
	return schema.BoolAttribute{MarkdownDescription: description, Optional: true}
}

// goneSetting returns the `gone` attribute of a cluster or a host.
func goneSetting(noun string) schema.Attribute {
	return boolSetting("Set this to `true` if the " + noun + " no longer exists. The provider then never connects " +
		"to it, and destroying its resources only removes them from state. Keep the entry until those resources " +
		"have been destroyed. Defaults to `false`.")
}
