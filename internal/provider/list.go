package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

const listSummary = "Cannot list"

func (l *lifecycle[M]) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	attributes := map[string]schema.Attribute{
		"cluster":        schema.StringAttribute{MarkdownDescription: clusterDescription, Optional: true},
		"label_selector": schema.StringAttribute{MarkdownDescription: labelSelectorDescription, Optional: true, Validators: []validator.String{isLabelSelector}},
	}
	if l.schema.Attributes["namespace"] != nil {
		attributes["namespace"] = schema.StringAttribute{MarkdownDescription: "Defaults to all.", Optional: true, Validators: []validator.String{isNamespace}}
	}
	if l.schema.Attributes["name"] == nil {
		attributes["kind"] = schema.StringAttribute{MarkdownDescription: kindDescription, Required: true}
	}
	resp.Schema = schema.Schema{MarkdownDescription: "Finds what can be imported as `kubewright_" + l.name + "`, for `terraform query`.", Attributes: attributes}
}

func (l *lifecycle[M]) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var config types.Object
	diags := req.Config.Get(ctx, &config)
	clusterName := textIn(config, "cluster")
	cluster, err := l.clusters.engine(clusterName)
	var names []string
	if err == nil {
		query := kube.Query{Namespace: textIn(config, "namespace").ValueString(), LabelSelector: textIn(config, "label_selector").ValueString()}
		names, err = l.driver.List(ctx, cluster, textIn(config, "kind").ValueString(), query)
	}
	if report(&diags, listSummary, err); diags.HasError() {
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
				report(&result.Diagnostics, listSummary, err)
				result.Resource.Raw = state.Raw
			}
			if !push(result) {
				return
			}
		}
	}
}
