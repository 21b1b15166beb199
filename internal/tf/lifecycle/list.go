package lifecycle

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const listSummary = "Cannot list"

// ListResourceConfigSchema implements list.ListResource.
func (r *Resource[M]) ListResourceConfigSchema(
	_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse,
) {
	attributes := map[string]schema.Attribute{
		"cluster": schema.StringAttribute{MarkdownDescription: attr.ClusterDescription, Optional: true},
		"label_selector": schema.StringAttribute{
			MarkdownDescription: attr.LabelSelectorDescription,
			Optional:            true,
			Validators:          []validator.String{attr.IsLabelSelector},
		},
	}
	if r.schema.Attributes["namespace"] != nil {
		attributes["namespace"] = schema.StringAttribute{
			MarkdownDescription: "The namespace to search. Defaults to all namespaces.",
			Optional:            true,
			Validators:          []validator.String{attr.IsNamespace},
		}
	}
	if r.schema.Attributes["name"] == nil { // Only a blueprint has no name, and its objects can be of any kind.
		attributes["kind"] = schema.StringAttribute{MarkdownDescription: attr.KindDescription, Required: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists existing objects that can be imported as `kubewright_" + r.name + "`. " +
			"Use it with `terraform query`, which can also generate their import blocks and configuration.",
		Attributes: attributes,
	}
}

// List implements list.ListResource.
func (r *Resource[M]) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var config types.Object
	diags := req.Config.Get(ctx, &config)
	names, err := r.listNames(ctx, config)
	diagnostics.Report(&diags, listSummary, err)
	if diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	slices.Sort(names)
	stream.Results = func(push func(list.ListResult) bool) {
		for _, name := range names[:min(len(names), int(req.Limit))] {
			id := importID{cluster: attr.StringField(config, "cluster"), name: name}
			if !push(r.listResult(ctx, req, id)) {
				return
			}
		}
	}
}

func (r *Resource[M]) listNames(ctx context.Context, config types.Object) ([]string, error) {
	cluster, err := r.Clusters.Engine(attr.StringField(config, "cluster"))
	if err != nil {
		return nil, err
	}
	return r.driver.List(ctx, cluster, attr.StringField(config, "kind").ValueString(), kube.ListOptions{
		Namespace:     attr.StringField(config, "namespace").ValueString(),
		LabelSelector: attr.StringField(config, "label_selector").ValueString(),
	})
}

func (r *Resource[M]) listResult(ctx context.Context, req list.ListRequest, id importID) list.ListResult {
	result := req.NewListResult(ctx)
	result.DisplayName = id.name
	r.setListedIdentity(ctx, &result, id)
	if req.IncludeResource {
		state := tfsdk.State{Schema: result.Resource.Schema, Raw: result.Resource.Raw}
		_, err := r.importInto(ctx, id, &state, r.newModel())
		diagnostics.Report(&result.Diagnostics, listSummary, err)
		result.Resource.Raw = state.Raw
	}
	return result
}
