// Package kubeconfig implements the kubewright_kubeconfig ephemeral resource.
package kubeconfig

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

type ephemeralResource struct{ config.Data }

var _ ephemeral.EphemeralResourceWithConfigure = (*ephemeralResource)(nil)

// New returns the ephemeral resource.
func New() ephemeral.EphemeralResource { return &ephemeralResource{} }

func (*ephemeralResource) Metadata(_ context.Context, req ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_kubeconfig"
}

func (e *ephemeralResource) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	e.Load(req.ProviderData)
}

func (*ephemeralResource) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	secret := func(description string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Computed: true, Sensitive: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "The administrator's credentials of a kubeadm cluster, read over SSH and never stored. " +
			"They are for other providers, which must reach the API server themselves: this one has `from_host`. " +
			"While the host is not a control plane yet, they are unknown.",
		Attributes: map[string]schema.Attribute{
			"host": attr.RequiredString(attr.HostDescription + " Take it from the control plane's `kubewright_kubeadm_node`, so that that comes first."),
			"server": schema.StringAttribute{
				MarkdownDescription: "The API server's URL. Set it to use another that its certificate covers.",
				Optional:            true, Computed: true, Validators: []validator.String{attr.Matching(`^https://\S+$`, "must be an https URL")},
			},

			"content":                secret("The text of a kubeconfig."),
			"cluster_ca_certificate": attr.ComputedString("The cluster's authority, as PEM text."),
			"client_certificate":     attr.ComputedString("The administrator's certificate, as PEM text."),
			"client_key":             secret("Its key, as PEM text."),
		},
	}
}

type model struct {
	Host   types.String `tfsdk:"host"`
	Server types.String `tfsdk:"server"`

	Content              types.String `tfsdk:"content"`
	ClusterCACertificate types.String `tfsdk:"cluster_ca_certificate"`
	ClientCertificate    types.String `tfsdk:"client_certificate"`
	ClientKey            types.String `tfsdk:"client_key"`
}

func (e *ephemeralResource) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var m model
	if resp.Diagnostics.Append(req.Config.Get(ctx, &m)...); resp.Diagnostics.HasError() {
		return
	}
	err := e.read(ctx, &m)
	if errors.Is(err, remote.ErrUnknown) || errors.Is(err, kubeadm.ErrNoCluster) { // Nothing tells a plan's call from an apply's.
		resp.Diagnostics.AddWarning("The kubeconfig is not known yet", err.Error())
		unknown := types.StringUnknown()
		if err, m = nil, (model{m.Host, m.Server, unknown, unknown, unknown, unknown}); m.Server.IsNull() {
			m.Server = unknown
		}
	}
	if !diagnostics.Report(&resp.Diagnostics, "Cannot read the kubeconfig", err) {
		resp.Diagnostics.Append(resp.Result.Set(ctx, m)...)
	}
}

func (e *ephemeralResource) read(ctx context.Context, m *model) error {
	h, err := e.Hosts.Find(m.Host.ValueString())
	if err != nil {
		return diagnostics.InArgument("host", err)
	}
	ctx, cancel := context.WithTimeout(ctx, attr.DefaultTimeout)
	defer cancel()
	admin, err := kubeadm.ReadAdmin(ctx, h)
	if err != nil {
		return err
	}
	admin.Server = cmp.Or(m.Server.ValueString(), admin.Server)
	content, err := admin.Kubeconfig(h.Name)
	text := func(data []byte) types.String { return types.StringValue(string(data)) }
	*m = model{m.Host, types.StringValue(admin.Server), text(content), text(admin.Authority), text(admin.Certificate), text(admin.Key)}
	return err
}
