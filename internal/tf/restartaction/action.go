// Package restartaction implements the schema and invocation that the restart actions share.
package restartaction

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Action restarts the workload or VM that its arguments name.
type Action struct {
	config.Data
	Name, Description string
	Attributes        map[string]schema.Attribute
	Restart           func(ctx context.Context, scope *typed.Scope, meta typed.Meta, cfg types.Object) error
}

var _ action.ActionWithConfigure = (*Action)(nil)

// Metadata implements action.Action.
func (a *Action) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + a.Name
}

// Configure implements action.ActionWithConfigure.
func (a *Action) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.Load(req.ProviderData)
}

// Schema implements action.Action.
func (a *Action) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: a.Description, Attributes: map[string]schema.Attribute{
		"cluster":   schema.StringAttribute{MarkdownDescription: attr.ClusterDescription, Optional: true},
		"namespace": schema.StringAttribute{MarkdownDescription: "Defaults to `default`.", Optional: true, Validators: []validator.String{attr.IsNamespace}},
		"name":      schema.StringAttribute{MarkdownDescription: "Its name.", Required: true, Validators: []validator.String{attr.IsName}},
		"wait":      schema.BoolAttribute{MarkdownDescription: "Wait until it is ready again. Defaults to `true`.", Optional: true},
		"timeout":   schema.StringAttribute{MarkdownDescription: attr.TimeoutDescription, Optional: true, Validators: []validator.String{attr.IsDuration}},
	}}
	maps.Copy(resp.Schema.Attributes, a.Attributes)
}

// Invoke implements action.Action.
func (a *Action) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	const summary = "Cannot restart"
	var config types.Object
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	cluster, err := a.Clusters.Engine(attr.StringField(config, "cluster"))
	if diagnostics.Report(&resp.Diagnostics, summary, err) {
		return
	}
	timeout, _ := time.ParseDuration(attr.StringField(config, "timeout").ValueString()) // The schema has checked it.
	ctx, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.Long), cmp.Or(timeout, attr.DefaultTimeout))
	defer cancel()
	scope := &typed.Scope{Engine: cluster, Policy: engine.Policy{Wait: !config.Attributes()["wait"].Equal(types.BoolValue(false))}}
	meta := typed.Meta{Namespace: attr.OrDefault(attr.StringField(config, "namespace"), attr.DefaultNamespace).ValueString(), Name: attr.StringField(config, "name").ValueString()}
	diagnostics.Report(&resp.Diagnostics, summary, a.Restart(ctx, scope, meta, config))
}
