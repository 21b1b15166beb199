package objectdata

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

type objectsDataSource struct{ liveReader }

var _ datasource.DataSourceWithConfigure = (*objectsDataSource)(nil)

// NewObjects returns the kubewright_objects data source.
func NewObjects() datasource.DataSource { return &objectsDataSource{} }

func (*objectsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_objects"
}

func (*objectsDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	secretData := types.MapType{ElemType: types.StringType}
	resp.Schema = schema.Schema{
		MarkdownDescription: "The live objects of one kind, of which there may be none.",
		Attributes: withKindAttributes(map[string]schema.Attribute{
			"namespace": schema.StringAttribute{
				MarkdownDescription: "Defaults to all namespaces.",
				Optional:            true,
				Validators:          []validator.String{attr.IsNamespace},
			},
			"label_selector": schema.StringAttribute{MarkdownDescription: attr.LabelSelectorDescription, Optional: true, Validators: []validator.String{attr.IsLabelSelector}},
			"field_selector": schema.StringAttribute{MarkdownDescription: "Such as `status.phase=Running`.", Optional: true},

			"objects": schema.DynamicAttribute{
				MarkdownDescription: "A list of the objects as `kubectl get` shows them, by namespace and name. " +
					"Secrets come without their data, and without the labels and annotations that may repeat it.",
				Computed: true,
			},
			"sensitive_data": schema.MapAttribute{
				MarkdownDescription: "Each Secret's data under `Secret/namespace/name`, decoded, except for binary values.",
				Computed:            true, Sensitive: true, ElementType: secretData,
			},
			"sensitive_data_base64": schema.MapAttribute{
				MarkdownDescription: "All of each Secret's data, in base64.",
				Computed:            true, Sensitive: true, ElementType: secretData,
			},
			"sensitive_labels": schema.MapAttribute{
				MarkdownDescription: "Each Secret's labels, with those that `objects` leaves out.",
				Computed:            true, Sensitive: true, ElementType: secretData,
			},
			"sensitive_annotations": schema.MapAttribute{
				MarkdownDescription: "Each Secret's annotations, with those that `objects` leaves out.",
				Computed:            true, Sensitive: true, ElementType: secretData,
			},
		}),
	}
}

type objectsModel struct {
	kindModel
	Namespace     types.String `tfsdk:"namespace"`
	LabelSelector types.String `tfsdk:"label_selector"`
	FieldSelector types.String `tfsdk:"field_selector"`

	Objects              types.Dynamic                `tfsdk:"objects"`
	SensitiveData        map[string]map[string]string `tfsdk:"sensitive_data"`
	SensitiveDataBase64  map[string]map[string]string `tfsdk:"sensitive_data_base64"`
	SensitiveLabels      map[string]map[string]string `tfsdk:"sensitive_labels"`
	SensitiveAnnotations map[string]map[string]string `tfsdk:"sensitive_annotations"`
}

func (d *objectsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model objectsModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	items, err := d.list(ctx, model)
	if diagnostics.Report(&resp.Diagnostics, "Cannot list the objects", err) {
		return
	}
	contents := make([]any, len(items))
	model.SensitiveData, model.SensitiveDataBase64 = map[string]map[string]string{}, map[string]map[string]string{}
	model.SensitiveLabels, model.SensitiveAnnotations = map[string]map[string]string{}, map[string]map[string]string{}
	for i, live := range items {
		found := exposedOf(live)
		contents[i] = found.content
		if id := object.IDOf(live); id.GroupKind() == object.Secret {
			model.SensitiveData[id.String()], model.SensitiveDataBase64[id.String()] = found.text, found.encoded
			model.SensitiveLabels[id.String()], model.SensitiveAnnotations[id.String()] = found.labels, found.annotations
		}
	}
	model.Objects = types.DynamicValue(attr.FromGo(ctx, contents))
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (d *objectsDataSource) list(ctx context.Context, model objectsModel) ([]*unstructured.Unstructured, error) {
	cluster, resource, err := d.resolve(ctx, model.kindModel)
	if err != nil {
		return nil, err
	}
	list, err := cluster.Client().List(ctx, resource, kube.Query{
		Namespace: model.Namespace.ValueString(), LabelSelector: model.LabelSelector.ValueString(), FieldSelector: model.FieldSelector.ValueString(),
	})
	slices.SortFunc(list.Items, func(a, b *unstructured.Unstructured) int { return object.IDOf(a).Compare(object.IDOf(b)) })
	return list.Items, err
}
