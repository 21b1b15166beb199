package provider

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/rollout"
)

// restartAction restarts what one object runs.
type restartAction struct {
	configured
	name, description string
	attributes        map[string]schema.Attribute
	restart           func(ctx context.Context, site *typed.Site, meta typed.Meta, config types.Object) error
}

var _ action.ActionWithConfigure = (*restartAction)(nil)

func newRestartVMAction() action.Action {
	return &restartAction{
		name: "restart_vm", description: "Restarts a running KubeVirt VM, which then has its current settings.",
		restart: func(ctx context.Context, site *typed.Site, meta typed.Meta, _ types.Object) error {
			return kubevirt.Restart(ctx, site, meta)
		},
	}
}

func newRestartRolloutAction() action.Action {
	return &restartAction{
		name: "restart_rollout", description: "Replaces a workload's pods as its strategy says, as `kubectl rollout restart` does. That is no drift.",
		attributes: map[string]schema.Attribute{"kind": schema.StringAttribute{
			MarkdownDescription: "`Deployment` (the default), `StatefulSet` or `DaemonSet`.",
			Optional:            true,
			Validators:          []validator.String{stringvalidator.OneOf("Deployment", "StatefulSet", "DaemonSet")},
		}},
		restart: func(ctx context.Context, site *typed.Site, meta typed.Meta, config types.Object) error {
			return rollout.Restart(ctx, site, cmp.Or(textIn(config, "kind").ValueString(), "Deployment"), meta)
		},
	}
}

func (a *restartAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + a.name
}

func (a *restartAction) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.configure(req.ProviderData)
}

func (a *restartAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: a.description, Attributes: map[string]schema.Attribute{
		"cluster":   schema.StringAttribute{MarkdownDescription: clusterDescription, Optional: true},
		"namespace": schema.StringAttribute{MarkdownDescription: "Defaults to `default`.", Optional: true, Validators: []validator.String{isNamespace}},
		"name":      schema.StringAttribute{MarkdownDescription: "Its name.", Required: true, Validators: []validator.String{isName}},
		"wait":      schema.BoolAttribute{MarkdownDescription: "Wait until it is ready again. Defaults to `true`.", Optional: true},
		"timeout":   schema.StringAttribute{MarkdownDescription: timeoutDescription, Optional: true, Validators: []validator.String{isDuration}},
	}}
	maps.Copy(resp.Schema.Attributes, a.attributes)
}

func (a *restartAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	const summary = "Cannot restart"
	var config types.Object
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	cluster, err := a.clusters.engine(textIn(config, "cluster"))
	if report(&resp.Diagnostics, summary, err) {
		return
	}
	timeout, _ := time.ParseDuration(textIn(config, "timeout").ValueString()) // The schema has checked it.
	ctx, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.Long), cmp.Or(timeout, defaultTimeout))
	defer cancel()
	site := &typed.Site{Engine: cluster, Policy: engine.Policy{Wait: !config.Attributes()["wait"].Equal(types.BoolValue(false))}}
	meta := typed.Meta{Namespace: orDefault(textIn(config, "namespace"), defaultNamespace).ValueString(), Name: textIn(config, "name").ValueString()}
	report(&resp.Diagnostics, summary, a.restart(ctx, site, meta, config))
}
