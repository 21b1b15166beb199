package lifecycle

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const deleteSummary = "Cannot delete the objects"

var errClusterUnconfirmed = errors.New("the resource was moved from another provider, and its cluster is not " +
	"known until the move has been applied: apply first, and then destroy")

// planDestroy warns about the data that the destroy will delete. It works without a cluster.
func (r *Resource[M]) planDestroy(
	ctx context.Context, req resource.ModifyPlanRequest, diags *diag.Diagnostics,
) error {
	state := r.newModel()
	if err := diagnostics.AsError(req.State.Get(ctx, state)); err != nil {
		return err
	}
	shared := state.Shared()
	inv, inventoryErr := shared.inventory(ctx, req.Private)
	policy, policyErr := shared.Policy(ctx)
	if err := errors.Join(inventoryErr, policyErr); err != nil {
		return err
	}
	cluster, err := r.Clusters.Engine(shared.Cluster)
	if errors.Is(err, config.ErrClusterGone) {
		return nil
	}
	if cluster.CanPreview(ctx) {
		previewCtx, cancel := engine.PreviewContext(ctx)
		defer cancel()
		match, err := r.Clusters.Match(previewCtx, shared.Cluster, inv)
		if diagnostics.IsClusterSwitch(err) {
			return err
		}
		diagnostics.Warn(diags, match.Warnings())
		if !policy.Keep {
			diagnostics.Report(diags, planSummary, cluster.Siblings().PlanDestroy(inv.Owner))
		}
	}
	if !policy.Keep {
		warnAboutDeletion(diags, state)
	}
	diagnostics.Warn(diags, cluster.PreviewDestroy(ctx, inv, policy))
	return nil
}

// Delete implements resource.Resource.
func (r *Resource[M]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := r.newModel()
	resp.Diagnostics.Append(req.State.Get(ctx, state)...)
	if resp.Diagnostics.HasError() {
		return
	}
	warnings, err := r.destroy(ctx, state, req.Private)
	diagnostics.Warn(&resp.Diagnostics, warnings)
	diagnostics.Report(&resp.Diagnostics, deleteSummary, diagnostics.WithGoneAdvice(err))
}

func (r *Resource[M]) destroy(ctx context.Context, state M, private privateState) ([]engine.Warning, error) {
	shared := state.Shared()
	inv, inventoryErr := shared.inventory(ctx, private)
	if r.clusterUnconfirmed(inv) {
		return nil, errClusterUnconfirmed
	}
	cluster, clusterErr := r.Clusters.Engine(shared.Cluster)
	if errors.Is(clusterErr, config.ErrClusterGone) {
		return nil, nil
	}
	timeout, diags := shared.Timeouts.Delete(ctx, attr.DefaultTimeout)
	if err := errors.Join(clusterErr, inventoryErr, diagnostics.AsError(diags)); err != nil {
		return nil, err
	}

	endDestroy := cluster.Siblings().BeginDestroy()
	defer endDestroy()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	match, err := r.Clusters.Match(kube.WithRetryPolicy(ctx, kube.LongRetry), shared.Cluster, inv)
	if err != nil {
		return nil, err
	}

	clients := Clients{r.Data, cluster}
	if loadSuccessor(ctx, private).canResume(state) {
		handedOver, err := r.driver.HandOver(ctx, clients, state, inv)
		if err != nil {
			return nil, err
		}
		if handedOver {
			return []engine.Warning{handOverWarning(inv)}, nil
		}
	}
	warnings, err := r.driver.Destroy(ctx, clients, state, inv)
	return append(match.Warnings(), warnings...), err
}
