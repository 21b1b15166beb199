package hostlifecycle

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// WithSuccession is implemented by a model whose work outlives its resource or its host.
type WithSuccession[M any] interface {
	// PlanArrival is called on the configured model of a create, which may be half of a replacement.
	PlanArrival(ctx context.Context, hosts config.Hosts) error
	// PlanDeparture is called on the prior model if the resource is destroyed, or if its host changes. In that case,
	// next is the configured model. It reports whether the same plan gives the host's work to another resource.
	PlanDeparture(ctx context.Context, hosts config.Hosts, next M) (handsOver bool, _ error)
	// HandOver is called instead of Destroy if the plan hands the work over.
	HandOver(ctx context.Context, scope Scope) error
	// Forget is called instead of Destroy if the host is marked as gone. The scope has no Host.
	Forget(ctx context.Context, scope Scope) error
}

// handOverKey is in the planned private state of a destroy that hands over. It is the only way for a plan to tell
// Delete anything, because Delete gets no configuration, and runs in another process.
const handOverKey = "hand_over"

func (r *hostResource[M]) planSuccession(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	if _, ok := any(r.newModel()).(WithSuccession[M]); !ok {
		return
	}
	var configured, prior M
	if !req.Plan.Raw.IsNull() {
		configured = r.decode(ctx, req.Config, &resp.Diagnostics)
	}
	if !req.State.Raw.IsNull() {
		prior = r.decode(ctx, req.State, &resp.Diagnostics)
	}
	switch {
	case resp.Diagnostics.HasError(), req.State.Raw.IsNull() && req.Plan.Raw.IsNull():
	case req.State.Raw.IsNull():
		err := any(configured).(WithSuccession[M]).PlanArrival(ctx, r.Hosts)
		diagnostics.Report(&resp.Diagnostics, "Cannot plan the host", err)
	case req.Plan.Raw.IsNull(), hostChanges(configured.Shared(), prior.Shared()):
		handsOver, err := any(prior).(WithSuccession[M]).PlanDeparture(ctx, r.Hosts, configured)
		if diagnostics.Report(&resp.Diagnostics, "Cannot change the host", err) || !handsOver {
			return
		}
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, handOverKey, []byte("true"))...)
		name := prior.Shared().Host.ValueString()
		resp.Diagnostics.AddWarning(name+" moves to another resource",
			"The plan shows a destroy for "+name+", but the same apply takes it over. It keeps running as it is.")
	}
}

// plannedDestroy returns the operation that the plan chose for a destroy.
func plannedDestroy[M Model[M]](
	ctx context.Context, state M, req resource.DeleteRequest, diags *diag.Diagnostics,
) func(context.Context, Scope) error {
	mark, keyDiags := req.Private.GetKey(ctx, handOverKey)
	diags.Append(keyDiags...)
	if successive, ok := any(state).(WithSuccession[M]); ok && len(mark) > 0 {
		return successive.HandOver
	}
	return state.Destroy
}

func (r *hostResource[M]) forget(ctx context.Context, state M, timeout time.Duration, diags *diag.Diagnostics) error {
	successive, ok := any(state).(WithSuccession[M])
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return successive.Forget(ctx, Scope{Hosts: r.Hosts, Diagnostics: diags})
}
