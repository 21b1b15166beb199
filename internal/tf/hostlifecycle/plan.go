package hostlifecycle

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// ModifyPlan plans drift as empty, so that any drift in state causes an update.
func (r *hostResource[M]) ModifyPlan(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	r.planSuccession(ctx, req, resp)
	if req.Plan.Raw.IsNull() || resp.Diagnostics.HasError() {
		return
	}
	configured := r.decode(ctx, req.Config, &resp.Diagnostics)
	planned := r.decode(ctx, req.Plan, &resp.Diagnostics)
	var prior M
	if !req.State.Raw.IsNull() {
		prior = r.decodePrior(ctx, req.State, req.Private, &resp.Diagnostics)
		if hostChanges(configured.Shared(), prior.Shared()) {
			resp.RequiresReplace.Append(path.Root("host"))
			return // Terraform plans the create of the replacement in a second call.
		}
		if req.Plan.Raw.Equal(req.State.Raw) && !prior.Shared().HasDrifted() && !prior.Shared().IsImported() {
			return
		}
		planned.Shared().ID = plannedID(prior.Shared())
	}
	if resp.Diagnostics.HasError() {
		return
	}
	planned.Shared().Drift = attr.FromStrings()
	err := r.Hosts.CheckName("host", configured.Shared().Host)
	if err == nil {
		err = planned.Plan(ctx, Scope{Hosts: r.Hosts, Diagnostics: &resp.Diagnostics}, configured, prior)
	}
	if diagnostics.Report(&resp.Diagnostics, "Cannot plan the host", err) {
		return
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, planned)...)
}

// hostChanges treats an unknown host as unchanged, because a replacement could reset a node. If the host turns out
// to differ, Terraform stops the apply.
func hostChanges(configured, prior *SharedModel) bool {
	return !configured.Host.IsUnknown() && !configured.Host.Equal(prior.Host)
}

func plannedID(prior *SharedModel) types.String {
	if prior.IsImported() {
		return types.StringUnknown()
	}
	return prior.ID
}
