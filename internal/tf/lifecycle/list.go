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
func (l *Resource[M]) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	attributes := map[string]schema.Attribute{
		"cluster":        schema.StringAttribute{MarkdownDescription: attr.ClusterDescription, Optional: true},
		"label_selector": schema.StringAttribute{MarkdownDescription: attr.LabelSelectorDescription, Optional: true, Validators: []validator.String{attr.IsLabelSelector}},
	}
	if l.schema.Attributes["namespace"] != nil {
		attributes["namespace"] = schema.StringAttribute{MarkdownDescription: "Defaults to all.", Optional: true, Validators: []validator.String{attr.IsNamespace}}
	}
	if l.schema.Attributes["name"] == nil {
		attributes["kind"] = schema.StringAttribute{MarkdownDescription: attr.KindDescription, Required: true}
	}
	resp.Schema = schema.Schema{MarkdownDescription: "Finds what can be imported as `kubewright_" + l.name + "`, for `terraform query`.", Attributes: attributes}
}

// List implements list.ListResource.
func (l *Resource[M]) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var config types.Object
	diags := req.Config.Get(ctx, &config)
	clusterName := attr.StringField(config, "cluster")
	cluster, err := l.Clusters.Engine(clusterName)
	var names []string
	if err == nil {
		query := kube.Query{Namespace: attr.StringField(config, "namespace").ValueString(), LabelSelector: attr.StringField(config, "label_selector").ValueString()}
		names, err = l.driver.List(ctx, cluster, attr.StringField(config, "kind").ValueString(), query)
	}
	if diagnostics.Report(&diags, listSummary, err); diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	slices.Sort(names)
	stream.Results = func(push func(list.ListResult) bool) {
		for _, name := range names[:min(len(names), int(req.Limit))] {
			result := req.NewListResult(ctx)
			result.DisplayName = name
			l.identify(ctx, result.Identity, clusterName, name, &result.Diagnostics)
			if req.IncludeResource {
				state := tfsdk.State{Schema: result.Resource.Schema, Raw: result.Resource.Raw}
				_, _, err := l.read(ctx, clusterName, name, &state)
				diagnostics.Report(&result.Diagnostics, listSummary, err)
				result.Resource.Raw = state.Raw
			}
			if !push(result) {
				return
			}
		}
	}
}
