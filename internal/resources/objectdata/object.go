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

func (*objectDataSource) Metadata(
	_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse,
) {
	resp.TypeName = req.ProviderTypeName + "_object"
}

func (*objectDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads one object of any kind from the cluster. It fails if the object does not " +
			"exist, unless `wait_for` is set.",
		Attributes: withKindAttributes(map[string]schema.Attribute{
			"name": schema.StringAttribute{
				MarkdownDescription: "The object's name.",
				Required:            true,
				Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
			},
			"namespace": schema.StringAttribute{
				MarkdownDescription: "The object's namespace, if its kind is namespaced. Defaults to `default`.",
				Optional:            true,
				Validators:          []validator.String{attr.IsNamespace},
			},
			"wait_for": waitForAttribute(),
			"timeouts": timeouts.AttributesWithOpts(ctx, timeouts.Opts{ReadDescription: attr.TimeoutDescription}),

			"object": schema.DynamicAttribute{
				MarkdownDescription: "The object as `kubectl get -o json` shows it, including its status. For a " +
					"Secret, it omits the data, and any labels and annotations that may contain a copy of the data.",
				Computed: true,
			},
			"sensitive_data": sensitiveMap(types.StringType,
				"If the object is a Secret, its data decoded from base64. Binary values are omitted."),
			"sensitive_data_base64": sensitiveMap(types.StringType,
				"If the object is a Secret, all of its data in base64, including binary values."),
			"sensitive_labels": sensitiveMap(types.StringType,
				"If the object is a Secret, its labels, including the labels that `object` omits."),
			"sensitive_annotations": sensitiveMap(types.StringType,
				"If the object is a Secret, its annotations, including the annotations that `object` omits."),
		}),
	}
}

func waitForAttribute() schema.Attribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: "Conditions or fields to wait for. The data source waits until the object exists and " +
			"satisfies every entry. Each entry sets either `condition` or `path`.",
		Optional:   true,
		Validators: []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"condition": optionalString(attr.ConditionDescription, attr.ConditionValidators...),
			"path":      optionalString(attr.PathDescription, attr.IsPath),
			"value":     optionalString(attr.ValueDescription),
		}},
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
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	live, err := d.fetch(ctx, model)
	if diagnostics.Report(&resp.Diagnostics, "Cannot read the object", err) {
		return
	}
	secret := extractSensitive(live)
	model.Object = types.DynamicValue(attr.FromGo(ctx, live.Object))
	model.SensitiveData = attr.FromStringMap(secret.data)
	model.SensitiveDataBase64 = attr.FromStringMap(secret.dataBase64)
	model.SensitiveLabels = attr.FromStringMap(secret.labels)
	model.SensitiveAnnotations = attr.FromStringMap(secret.annotations)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (d *objectDataSource) fetch(ctx context.Context, model objectModel) (*unstructured.Unstructured, error) {
	timeout, diags := model.Timeouts.Read(ctx, attr.DefaultTimeout)
	if diags.HasError() {
		return nil, diagnostics.AsError(diags)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cluster, resource, err := d.awaitKind(ctx, model)
	if err != nil {
		return nil, err
	}
	ref := resource.At(cmp.Or(model.Namespace.ValueString(), attr.DefaultNamespace), model.Name.ValueString())

	rules := make([]readiness.Rule, len(model.WaitFor))
	for i, entry := range model.WaitFor {
		rules[i], err = entry.Rule()
		if err != nil {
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

// awaitKind resolves the object's kind. With wait_for it retries while the kind is not served, because an operator
// may be about to create the CRD.
func (d *objectDataSource) awaitKind(
	ctx context.Context, model objectModel,
) (cluster *engine.Engine, resource kube.Resource, err error) {
	retryFor := func(err error) time.Duration {
		if kube.IsNotServed(err) && len(model.WaitFor) > 0 {
			return wait.DependencyTimeout
		}
		return 0
	}
	err = kube.Retry(ctx, retryFor, func() (err error) {
		cluster, resource, err = d.resolve(ctx, model.kindModel)
		return err
	})
	return cluster, resource, err
}
