package clusterbackup

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

type backupAction struct{ config.Data }

var (
	_ action.ActionWithConfigure  = (*backupAction)(nil)
	_ action.ActionWithModifyPlan = (*backupAction)(nil)
)

// NewAction returns the action.
func NewAction() action.Action { return &backupAction{} }

func (a *backupAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_backup_cluster"
}

func (a *backupAction) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.Load(req.ProviderData)
}

func (a *backupAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: description,
		Attributes: map[string]schema.Attribute{
			"host": schema.StringAttribute{MarkdownDescription: hostDescription, Required: true},
			"path": schema.StringAttribute{
				MarkdownDescription: pathDescription,
				Required:            true,
				Validators:          []validator.String{isFilePath},
			},
			"timeout": schema.StringAttribute{
				MarkdownDescription: attr.TimeoutDescription,
				Optional:            true,
				Validators:          []validator.String{attr.IsDuration},
			},
		},
	}
}

func (a *backupAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	var configured arguments
	resp.Diagnostics.Append(req.Config.Get(ctx, &configured)...)
	checkHost(a.Hosts, configured.Host, &resp.Diagnostics)
}

func (a *backupAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	var configured arguments
	resp.Diagnostics.Append(req.Config.Get(ctx, &configured)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if saved := configured.backUp(ctx, a.Hosts, &resp.Diagnostics); saved != nil {
		resp.SendProgress(action.InvokeProgressEvent{Message: fmt.Sprintf(
			"Saved and verified %s (Kubernetes %s, %.1f MiB)",
			configured.Path.ValueString(), saved.KubernetesVersion, float64(saved.Size)/(1<<20))})
	}
}
