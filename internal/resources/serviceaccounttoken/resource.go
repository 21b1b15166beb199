// Package serviceaccounttoken implements the kubewright_service_account_token ephemeral resource.
package serviceaccounttoken

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

type ephemeralResource struct{ config.Data }

var _ ephemeral.EphemeralResourceWithConfigure = (*ephemeralResource)(nil)

// New returns the ephemeral resource.
func New() ephemeral.EphemeralResource { return &ephemeralResource{} }

func (*ephemeralResource) Metadata(_ context.Context, req ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_service_account_token"
}

func (e *ephemeralResource) Configure(
	_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse,
) {
	e.Load(req.ProviderData)
}

func (*ephemeralResource) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Requests a short-lived token for a service account, as `kubectl create token` does. " +
			"The token is never stored in state or in a plan.",
		Attributes: map[string]schema.Attribute{
			"cluster": schema.StringAttribute{MarkdownDescription: attr.ClusterDescription, Optional: true},
			"name": schema.StringAttribute{
				MarkdownDescription: "The service account's name.",
				Required:            true,
				Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
			},
			"namespace": schema.StringAttribute{
				MarkdownDescription: "The service account's namespace. Defaults to `default`.",
				Optional:            true,
				Validators:          []validator.String{attr.IsNamespace},
			},
			"audiences": schema.ListAttribute{
				MarkdownDescription: "The audiences for which the token is valid. Defaults to the API server.",
				Optional:            true,
				ElementType:         types.StringType,
				Validators:          []validator.List{listvalidator.NoNullValues()},
			},
			"expiration_seconds": schema.Int64Attribute{
				MarkdownDescription: "The lifetime to request, in seconds. It must be at least 600, and the API " +
					"server may shorten it. Defaults to one hour.",
				Optional:   true,
				Validators: []validator.Int64{int64validator.AtLeast(600)},
			},

			"token": schema.StringAttribute{MarkdownDescription: "The bearer token.", Computed: true, Sensitive: true},
			"expires_at": schema.StringAttribute{
				MarkdownDescription: "The time at which the token expires, in RFC 3339 format.",
				Computed:            true,
			},
		},
	}
}

type model struct {
	Cluster           types.String `tfsdk:"cluster"`
	Name              types.String `tfsdk:"name"`
	Namespace         types.String `tfsdk:"namespace"`
	Audiences         types.List   `tfsdk:"audiences"`
	ExpirationSeconds types.Int64  `tfsdk:"expiration_seconds"`

	Token     types.String `tfsdk:"token"`
	ExpiresAt types.String `tfsdk:"expires_at"`
}

func (e *ephemeralResource) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var m model
	resp.Diagnostics.Append(req.Config.Get(ctx, &m)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if diagnostics.Report(&resp.Diagnostics, "Cannot get a token", e.requestToken(ctx, &m)) {
		return
	}
	resp.Diagnostics.Append(resp.Result.Set(ctx, m)...)
}

// requestToken sets the model's computed attributes. They are unknown while the cluster is unknown.
func (e *ephemeralResource) requestToken(ctx context.Context, m *model) error {
	cluster, err := e.Clusters.Engine(m.Cluster)
	if errors.Is(err, config.ErrClusterUnknown) {
		m.Token = types.StringUnknown()
		m.ExpiresAt = types.StringUnknown()
		return nil
	}
	if err != nil {
		return err
	}
	request := kube.TokenRequest{
		Namespace:         cmp.Or(m.Namespace.ValueString(), attr.DefaultNamespace),
		Name:              m.Name.ValueString(),
		Audiences:         attr.Strings(m.Audiences),
		ExpirationSeconds: m.ExpirationSeconds.ValueInt64Pointer(),
	}
	token, expires, err := cluster.Client().RequestToken(ctx, request)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("ServiceAccount/%s/%s does not exist. If this apply creates it, take name from that "+
			"resource's results, so that the token is requested during the apply", request.Namespace, request.Name)
	}
	if err != nil {
		return err
	}
	m.Token = types.StringValue(token)
	m.ExpiresAt = types.StringValue(expires.Format(time.RFC3339))
	return nil
}
