package provider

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
)

type kubeconfig struct{ configured }

var _ ephemeral.EphemeralResourceWithConfigure = (*kubeconfig)(nil)

func newKubeconfig() ephemeral.EphemeralResource { return &kubeconfig{} }

func (*kubeconfig) Metadata(_ context.Context, req ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_kubeconfig"
}

func (e *kubeconfig) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	e.configure(req.ProviderData)
}

func (*kubeconfig) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	secret := func(description string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Computed: true, Sensitive: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "The administrator's credentials of a kubeadm cluster, read over SSH and never stored. " +
			"They are for other providers, which must reach the API server themselves: this one has `from_host`. " +
			"While the host is not a control plane yet, they are unknown.",
		Attributes: map[string]schema.Attribute{
			"host": required(hostDescription + " Take it from the control plane's `kubewright_kubeadm_node`, so that that comes first."),
			"server": schema.StringAttribute{
				MarkdownDescription: "The API server's URL. Set it to use another that its certificate covers.",
				Optional:            true, Computed: true, Validators: []validator.String{matching(`^https://\S+$`, "must be an https URL")},
			},

			"content":                secret("The text of a kubeconfig."),
			"cluster_ca_certificate": computed("The cluster's authority, as PEM text."),
			"client_certificate":     computed("The administrator's certificate, as PEM text."),
			"client_key":             secret("Its key, as PEM text."),
		},
	}
}

type kubeconfigModel struct {
	Host   types.String `tfsdk:"host"`
	Server types.String `tfsdk:"server"`

	Content              types.String `tfsdk:"content"`
	ClusterCACertificate types.String `tfsdk:"cluster_ca_certificate"`
	ClientCertificate    types.String `tfsdk:"client_certificate"`
	ClientKey            types.String `tfsdk:"client_key"`
}

func (e *kubeconfig) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var m kubeconfigModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &m)...); resp.Diagnostics.HasError() {
		return
	}
	err := e.read(ctx, &m)
	if errors.Is(err, remote.ErrUnknown) || errors.Is(err, kubeadm.ErrNoCluster) { // Nothing tells a plan's call from an apply's.
		resp.Diagnostics.AddWarning("The kubeconfig is not known yet", err.Error())
		unknown := types.StringUnknown()
		if err, m = nil, (kubeconfigModel{m.Host, m.Server, unknown, unknown, unknown, unknown}); m.Server.IsNull() {
			m.Server = unknown
		}
	}
	if !report(&resp.Diagnostics, "Cannot read the kubeconfig", err) {
		resp.Diagnostics.Append(resp.Result.Set(ctx, m)...)
	}
}

func (e *kubeconfig) read(ctx context.Context, m *kubeconfigModel) error {
	h, err := e.hosts.find(m.Host.ValueString())
	if err != nil {
		return inArgument("host", err)
	}
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	admin, err := kubeadm.ReadAdmin(ctx, h)
	if err != nil {
		return err
	}
	admin.Server = cmp.Or(m.Server.ValueString(), admin.Server)
	content, err := admin.Kubeconfig(h.Name)
	text := func(data []byte) types.String { return types.StringValue(string(data)) }
	*m = kubeconfigModel{m.Host, types.StringValue(admin.Server), text(content), text(admin.Authority), text(admin.Certificate), text(admin.Key)}
	return err
}
