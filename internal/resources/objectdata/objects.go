package objectdata

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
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

func (*objectsDataSource) Metadata(
	_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse,
) {
	resp.TypeName = req.ProviderTypeName + "_objects"
}

func (*objectsDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	secretData := types.MapType{ElemType: types.StringType}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists the objects of one kind on the cluster. The list is empty if none match.",
		Attributes: withKindAttributes(map[string]schema.Attribute{
			"namespace":      optionalString("The namespace to search. Defaults to all namespaces.", attr.IsNamespace),
			"label_selector": optionalString(attr.LabelSelectorDescription, attr.IsLabelSelector),
			"field_selector": optionalString("Selects only objects with matching fields. The syntax is that of " +
				"`kubectl --field-selector`, such as `status.phase=Running`."),

			"objects": schema.DynamicAttribute{
				MarkdownDescription: "A list of the objects as `kubectl get -o json` shows them, sorted by " +
					"namespace and name. For Secrets, it omits the data, and any labels and annotations that may " +
					"contain a copy of the data.",
				Computed: true,
			},
			"sensitive_data": sensitiveMap(secretData,
				"Each Secret's data, decoded from base64. Binary values are omitted."+keyedBySecret),
			"sensitive_data_base64": sensitiveMap(secretData,
				"All of each Secret's data in base64, including binary values."+keyedBySecret),
			"sensitive_labels": sensitiveMap(secretData,
				"Each Secret's labels, including the labels that `objects` omits."+keyedBySecret),
			"sensitive_annotations": sensitiveMap(secretData,
				"Each Secret's annotations, including the annotations that `objects` omits."+keyedBySecret),
		}),
	}
}

const keyedBySecret = " The keys have the form `Secret/namespace/name`."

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
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	items, err := d.list(ctx, model)
	if diagnostics.Report(&resp.Diagnostics, "Cannot list the objects", err) {
		return
	}
	contents := make([]any, len(items))
	model.SensitiveData = map[string]map[string]string{}
	model.SensitiveDataBase64 = map[string]map[string]string{}
	model.SensitiveLabels = map[string]map[string]string{}
	model.SensitiveAnnotations = map[string]map[string]string{}
	for i, live := range items {
		secret := extractSensitive(live)
		contents[i] = live.Object
		id := object.IDOf(live)
		if id.GroupKind() == object.Secret {
			model.SensitiveData[id.String()] = secret.data
			model.SensitiveDataBase64[id.String()] = secret.dataBase64
			model.SensitiveLabels[id.String()] = secret.labels
			model.SensitiveAnnotations[id.String()] = secret.annotations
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
	list, err := cluster.Client().List(ctx, resource, kube.ListOptions{
		Namespace:     model.Namespace.ValueString(),
		LabelSelector: model.LabelSelector.ValueString(),
		FieldSelector: model.FieldSelector.ValueString(),
	})
	slices.SortFunc(list.Items, func(a, b *unstructured.Unstructured) int {
		return object.IDOf(a).Compare(object.IDOf(b))
	})
	return list.Items, err
}
