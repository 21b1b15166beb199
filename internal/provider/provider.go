// Package provider is Kubewright's face to Terraform: schemas, models and diagnostics.
// What happens on a cluster is decided in the packages that it calls.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

type kubewright struct {
	version string
}

var (
	_ provider.ProviderWithActions            = (*kubewright)(nil)
	_ provider.ProviderWithListResources      = (*kubewright)(nil)
	_ provider.ProviderWithEphemeralResources = (*kubewright)(nil)
	_ provider.ProviderWithValidateConfig     = (*kubewright)(nil)
	_ provider.ProviderWithFunctions          = (*kubewright)(nil)
)

// New returns the provider's constructor.
func New(version string) func() provider.Provider {
	return func() provider.Provider { return &kubewright{version: version} }
}

func (p *kubewright) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "kubewright", p.version
}

type providerModel struct {
	Kubernetes types.Object `tfsdk:"kubernetes"`
	Clusters   types.Map    `tfsdk:"clusters"`
	Hosts      types.Map    `tfsdk:"hosts"`
	Registries types.List   `tfsdk:"registries"`
}

// configured is what the provider block gives to every resource, data source and ephemeral resource.
type configured struct {
	clusters *clusters
	hosts    hosts
	charts   *chart.Source
}

func (c *configured) configure(providerData any) { *c, _ = providerData.(configured) }

func (p *kubewright) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = config.Dynamic(providerSchema())
}

// providerSchema describes the provider block. Terraform sees it as dynamic, so that no misspelt key is dropped.
func providerSchema() schema.Schema {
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

func (p *kubewright) ValidateConfig(
	ctx context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse,
) {
	resp.Diagnostics.Append(config.Validate(ctx, providerSchema(), req.Config.Raw)...)
}

func (p *kubewright) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	defer func() { resp.Diagnostics = config.WithoutPaths(resp.Diagnostics) }()
	typed, diags := config.Convert(ctx, providerSchema(), req.Config.Raw)
	var model providerModel
	resp.Diagnostics.Append(diags...)
	resp.Diagnostics.Append(typed.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	hosts := readHosts(ctx, model.Hosts, &resp.Diagnostics)
	data := configured{
		hosts:    hosts,
		clusters: readClusters(ctx, model, hosts, "kubewright/"+p.version, &resp.Diagnostics),
		charts:   readRegistries(ctx, model.Registries, &resp.Diagnostics),
	}
	resp.ResourceData, resp.DataSourceData, resp.EphemeralResourceData = data, data, data
	resp.ListResourceData, resp.ActionData = data, data
}

var kubernetesResources = []func() kubernetesResource{
	newBlueprintResource, newReleaseResource, newNodePoolResource, newUnitedDeploymentResource, newJivaVolumeResource,
	newAgentInjectionResource, newLocalVolumeResource, newKubeVirtVMResource, newContainerVMResource,
}

func (p *kubewright) Resources(context.Context) []func() resource.Resource {
	all := []func() resource.Resource{newHostSetupResource, newKubeadmNodeResource}
	for _, newResource := range kubernetesResources {
		all = append(all, func() resource.Resource { return newResource() })
	}
	return all
}

func (p *kubewright) ListResources(context.Context) (all []func() list.ListResource) {
	for _, newResource := range kubernetesResources {
		all = append(all, func() list.ListResource { return newResource() })
	}
	return all
}

func (p *kubewright) Actions(context.Context) []func() action.Action {
	return []func() action.Action{newRestartVMAction, newRestartRolloutAction}
}

func (p *kubewright) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{newObjectDataSource, newObjectsDataSource, newSSHHostDataSource}
}

func (p *kubewright) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{newServiceAccountToken, newKubeconfig}
}

func (p *kubewright) Functions(context.Context) []func() function.Function {
	return []func() function.Function{newManifestDecode}
}
