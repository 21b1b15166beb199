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

func (e *ephemeralResource) Configure(
	_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse,
) {
	e.Load(req.ProviderData)
}

func (*ephemeralResource) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	secret := func(description string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Computed: true, Sensitive: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads the admin credentials of a kubeadm cluster over SSH, without storing them in " +
			"the plan or state. Use it to configure other providers, which must be able to reach the API server " +
			"directly. Kubewright itself can use `from_host` instead. Until the host is a control plane, the " +
			"credentials are unknown.",
		Attributes: map[string]schema.Attribute{
			"host": attr.RequiredString("The key of a control plane in the provider's `hosts`. Use the `host` " +
				"attribute of its `kubewright_kubeadm_node`, so that Terraform creates the node first."),
			"server": schema.StringAttribute{
				MarkdownDescription: "The URL of the API server. Defaults to the URL in the host's `admin.conf`. " +
					"If you set another URL, the API server's certificate must be valid for it.",
				Optional:   true,
				Computed:   true,
				Validators: []validator.String{attr.MatchesPattern(`^https://\S+$`, "must be an https URL")},
			},

			"content":                secret("A complete kubeconfig file with the server and credentials."),
			"cluster_ca_certificate": attr.ComputedString("The cluster's PEM-encoded CA certificate."),
			"client_certificate":     attr.ComputedString("The admin's PEM-encoded client certificate."),
			"client_key":             secret("The PEM-encoded private key of the client certificate."),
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
	resp.Diagnostics.Append(req.Config.Get(ctx, &m)...)
	if resp.Diagnostics.HasError() {
		return
	}
	err := e.read(ctx, &m)
	switch {
	case errors.Is(err, remote.ErrUnknown) || errors.Is(err, kubeadm.ErrNoCluster):
		// This is normal during a plan, and Terraform does not say whether it is planning or applying.
		resp.Diagnostics.AddWarning("The kubeconfig is not known yet", err.Error())
		m.setUnknown()
	case err != nil:
		diagnostics.Report(&resp.Diagnostics, "Cannot read the kubeconfig", err)
		return
	}
	resp.Diagnostics.Append(resp.Result.Set(ctx, m)...)
}

func (m *model) setUnknown() {
	if m.Server.IsNull() {
		m.Server = types.StringUnknown()
	}
	m.Content = types.StringUnknown()
	m.ClusterCACertificate = types.StringUnknown()
	m.ClientCertificate = types.StringUnknown()
	m.ClientKey = types.StringUnknown()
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
	if err != nil {
		return err
	}
	m.Server = types.StringValue(admin.Server)
	m.Content = types.StringValue(string(content))
	m.ClusterCACertificate = types.StringValue(string(admin.CACertificate))
	m.ClientCertificate = types.StringValue(string(admin.ClientCertificate))
	m.ClientKey = types.StringValue(string(admin.ClientKey))
	return nil
}
