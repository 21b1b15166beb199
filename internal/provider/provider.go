// Package provider serves the provider block and lists the provider's types, which are in internal/resources.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/resources/agentinjection"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/blueprint"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/clusterbackup"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/containervm"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/helmrelease"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/helmtemplate"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/hostsetup"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/jivavolume"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/kubeadmnode"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/kubeconfig"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/kubevirtvm"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/localvolume"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/manifestdecode"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/migratevm"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/nodepool"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/objectdata"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/restartrollout"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/restartvm"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/restorevm"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/serviceaccounttoken"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/sshhost"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/uniteddeployment"
	"github.com/kubewright/terraform-provider-kubewright/internal/resources/vmsnapshot"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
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
	resp.TypeName = "kubewright"
	resp.Version = p.version
}

func (p *kubewright) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = config.Dynamic(config.Schema())
}

func (p *kubewright) ValidateConfig(
	ctx context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse,
) {
	resp.Diagnostics.Append(config.Validate(ctx, config.Schema(), req.Config.Raw)...)
}

func (p *kubewright) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	data, diags := config.Read(ctx, req.Config.Raw, "kubewright/"+p.version)
	resp.Diagnostics.Append(config.WithoutPaths(diags)...)
	resp.ResourceData = data
	resp.DataSourceData = data
	resp.EphemeralResourceData = data
	resp.ListResourceData = data
	resp.ActionData = data
}

// kubernetesResources are the resources that manage objects on a cluster. Each is also a list resource.
var kubernetesResources = []func() lifecycle.ListableResource{
	blueprint.New,
	helmrelease.New,
	nodepool.New,
	uniteddeployment.New,
	jivavolume.New,
	agentinjection.New,
	localvolume.New,
	kubevirtvm.New,
	vmsnapshot.New,
	containervm.New,
}

func (p *kubewright) Resources(context.Context) []func() resource.Resource {
	all := []func() resource.Resource{hostsetup.New, kubeadmnode.New, clusterbackup.NewResource}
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
	return []func() action.Action{
		restartvm.New,
		restorevm.New,
		migratevm.New,
		restartrollout.New,
		clusterbackup.NewAction,
	}
}

func (p *kubewright) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{objectdata.NewObject, objectdata.NewObjects, helmtemplate.New, sshhost.New}
}

func (p *kubewright) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{serviceaccounttoken.New, kubeconfig.New}
}

func (p *kubewright) Functions(context.Context) []func() function.Function {
	return []func() function.Function{manifestdecode.New}
}
