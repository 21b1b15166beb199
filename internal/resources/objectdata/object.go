package objectdata

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/wait"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

type objectDataSource struct{ liveReader }

var _ datasource.DataSourceWithConfigure = (*objectDataSource)(nil)

// NewObject returns the kubewright_object data source.
func NewObject() datasource.DataSource { return &objectDataSource{} }

func (*objectDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_object"
}

func (*objectDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "One live object of any kind. It is an error if the object does not exist, unless `wait_for` waits for it.",
		Attributes: withKindAttributes(map[string]schema.Attribute{
			"name": schema.StringAttribute{
				MarkdownDescription: "The object's name.",
				Required:            true,
				Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
			},
			"namespace": schema.StringAttribute{
				MarkdownDescription: "Defaults to `default`, if the kind has namespaces.",
				Optional:            true,
				Validators:          []validator.String{attr.IsNamespace},
			},
			"wait_for": schema.ListNestedAttribute{
				MarkdownDescription: "Wait until the object exists and all of these hold. Each entry has either `condition` or `path`.",
				Optional:            true,
				Validators:          []validator.List{listvalidator.NoNullValues()},
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"condition": schema.StringAttribute{MarkdownDescription: attr.ConditionDescription, Optional: true, Validators: attr.ConditionValidators},
					"path":      schema.StringAttribute{MarkdownDescription: attr.PathDescription, Optional: true, Validators: []validator.String{attr.IsPath}},
					"value":     schema.StringAttribute{MarkdownDescription: attr.ValueDescription, Optional: true},
				}},
			},
			"timeouts": timeouts.AttributesWithOpts(ctx, timeouts.Opts{ReadDescription: attr.TimeoutDescription}),

			"object": schema.DynamicAttribute{
				MarkdownDescription: "The object as `kubectl get` shows it, status included. " +
					"A Secret comes without its data, and without the labels and annotations that may repeat it.",
				Computed: true,
			},
			"sensitive_data": schema.MapAttribute{
				MarkdownDescription: "A Secret's data, decoded, except for binary values.",
				Computed:            true, Sensitive: true, ElementType: types.StringType,
			},
			"sensitive_data_base64": schema.MapAttribute{
				MarkdownDescription: "All of a Secret's data, in base64.",
				Computed:            true, Sensitive: true, ElementType: types.StringType,
			},
			"sensitive_labels": schema.MapAttribute{
				MarkdownDescription: "A Secret's labels, with those that `object` leaves out.",
				Computed:            true, Sensitive: true, ElementType: types.StringType,
			},
			"sensitive_annotations": schema.MapAttribute{
				MarkdownDescription: "A Secret's annotations, with those that `object` leaves out.",
				Computed:            true, Sensitive: true, ElementType: types.StringType,
			},
		}),
	}
}

type objectModel struct {
	kindModel
	Name      types.String     `tfsdk:"name"`
	Namespace types.String     `tfsdk:"namespace"`
	WaitFor   []attr.WaitModel `tfsdk:"wait_for"`
	Timeouts  timeouts.Value   `tfsdk:"timeouts"`

	Object               types.Dynamic `tfsdk:"object"`
	SensitiveData        types.Map     `tfsdk:"sensitive_data"`
	SensitiveDataBase64  types.Map     `tfsdk:"sensitive_data_base64"`
	SensitiveLabels      types.Map     `tfsdk:"sensitive_labels"`
	SensitiveAnnotations types.Map     `tfsdk:"sensitive_annotations"`
}

func (d *objectDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model objectModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	live, err := d.fetch(ctx, model)
	if diagnostics.Report(&resp.Diagnostics, "Cannot read the object", err) {
		return
	}
	found := exposedOf(live)
	model.Object = types.DynamicValue(attr.FromGo(ctx, found.content))
	model.SensitiveData, model.SensitiveDataBase64 = attr.FromStringMap(found.text), attr.FromStringMap(found.encoded)
	model.SensitiveLabels = attr.FromStringMap(found.labels)
	model.SensitiveAnnotations = attr.FromStringMap(found.annotations)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (d *objectDataSource) fetch(ctx context.Context, model objectModel) (*unstructured.Unstructured, error) {
	timeout, diags := model.Timeouts.Read(ctx, attr.DefaultTimeout)
	if diags.HasError() {
		return nil, diagnostics.AsError(diags)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var cluster *engine.Engine
	var resource kube.Resource
	whileAwaited := func(err error) time.Duration { // An operator may be about to make the CRD.
		if kube.IsNotServed(err) && len(model.WaitFor) > 0 {
			return wait.DependencyTimeout
		}
		return 0
	}
	err := kube.Retry(ctx, whileAwaited, func() (err error) {
		cluster, resource, err = d.resolve(ctx, model.kindModel)
		return err
	})
	if err != nil {
		return nil, err
	}
	ref := resource.At(cmp.Or(model.Namespace.ValueString(), attr.DefaultNamespace), model.Name.ValueString())

	rules := make([]readiness.Rule, len(model.WaitFor))
	for i, wait := range model.WaitFor {
		if rules[i], err = wait.Rule(); err != nil {
			return nil, diagnostics.InArgument("wait_for", err)
		}
	}
	if len(rules) > 0 {
		live, err := cluster.Waiter(false).Await(ctx, []kube.Ref{ref}, rules...)
		return live[0], err
	}
	live, err := cluster.Client().Get(ctx, ref)
	if live == nil && err == nil {
		err = fmt.Errorf("%s does not exist. If this apply creates it, add depends_on", ref.ID())
	}
	return live, err
}
