package provider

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
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

type serviceAccountToken struct{ configured }

var _ ephemeral.EphemeralResourceWithConfigure = (*serviceAccountToken)(nil)

func newServiceAccountToken() ephemeral.EphemeralResource { return &serviceAccountToken{} }

func (*serviceAccountToken) Metadata(_ context.Context, req ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_service_account_token"
}

func (e *serviceAccountToken) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	e.configure(req.ProviderData)
}

func (*serviceAccountToken) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A short-lived token of a service account, which is never stored.",
		Attributes: map[string]schema.Attribute{
			"cluster": schema.StringAttribute{MarkdownDescription: clusterDescription, Optional: true},
			"name": schema.StringAttribute{
				MarkdownDescription: "The service account's name.",
				Required:            true,
				Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
			},
			"namespace": schema.StringAttribute{
				MarkdownDescription: "Defaults to `default`.",
				Optional:            true,
				Validators:          []validator.String{isNamespace},
			},
			"audiences": schema.ListAttribute{
				MarkdownDescription: "Who may accept the token. Defaults to the API server.",
				Optional:            true,
				ElementType:         types.StringType,
				Validators:          []validator.List{listvalidator.NoNullValues()},
			},
			"expiration_seconds": schema.Int64Attribute{
				MarkdownDescription: "The lifetime to ask for: at least 600. Defaults to an hour.",
				Optional:            true,
				Validators:          []validator.Int64{int64validator.AtLeast(600)},
			},

			"token":      schema.StringAttribute{MarkdownDescription: "The bearer token.", Computed: true, Sensitive: true},
			"expires_at": schema.StringAttribute{MarkdownDescription: "When it expires, in RFC 3339 form.", Computed: true},
		},
	}
}

type tokenModel struct {
	Cluster           types.String `tfsdk:"cluster"`
	Name              types.String `tfsdk:"name"`
	Namespace         types.String `tfsdk:"namespace"`
	Audiences         types.List   `tfsdk:"audiences"`
	ExpirationSeconds types.Int64  `tfsdk:"expiration_seconds"`

	Token     types.String `tfsdk:"token"`
	ExpiresAt types.String `tfsdk:"expires_at"`
}

func (e *serviceAccountToken) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var model tokenModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	if !report(&resp.Diagnostics, "Cannot get a token", e.request(ctx, &model)) {
		resp.Diagnostics.Append(resp.Result.Set(ctx, model)...)
	}
}

func (e *serviceAccountToken) request(ctx context.Context, model *tokenModel) error {
	cluster, err := e.clusters.engine(model.Cluster)
	if errors.Is(err, errClusterUnknown) {
		model.Token, model.ExpiresAt = types.StringUnknown(), types.StringUnknown()
		return nil
	} else if err != nil {
		return err
	}
	request := kube.TokenRequest{
		Namespace: cmp.Or(model.Namespace.ValueString(), defaultNamespace), Name: model.Name.ValueString(),
		Audiences: tfvalue.Strings(model.Audiences), ExpirationSeconds: model.ExpirationSeconds.ValueInt64Pointer(),
	}
	token, expires, err := cluster.Client().RequestToken(ctx, request)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("ServiceAccount/%s/%s does not exist. If this apply creates it, take name from that resource's results",
			request.Namespace, request.Name)
	}
	model.Token, model.ExpiresAt = types.StringValue(token), types.StringValue(expires.Format(time.RFC3339))
	return err
}
