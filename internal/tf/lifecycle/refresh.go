package lifecycle

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const (
	refreshSummary    = "Cannot refresh the objects"
	otherClusterDrift = "the cluster is not the one of the last apply"
)

// Read implements resource.Resource. It never removes the resource from state: a missing object is drift, which
// the next apply repairs.
func (r *Resource[M]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := r.newModel()
	resp.Diagnostics.Append(req.State.Get(ctx, state)...)
	if resp.Diagnostics.HasError() {
		return
	}
	err := r.refresh(ctx, state, resp.Private, &resp.Diagnostics)
	if diagnostics.Report(&resp.Diagnostics, refreshSummary, diagnostics.WithGoneAdvice(err)) {
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	setIdentity(ctx, resp.Identity, state, &resp.Diagnostics)
}

// refresh updates the model and the private state, if the resource has a cluster to read from.
func (r *Resource[M]) refresh(ctx context.Context, state M, private privateState, diags *diag.Diagnostics) error {
	shared := state.Shared()
	inv, err := shared.inventory(ctx, private)
	if err != nil {
		return err
	}
	cluster, err := r.Clusters.Engine(shared.Cluster)
	switch {
	case r.clusterUnconfirmed(inv):
		return nil
	case errors.Is(err, config.ErrClusterGone):
		shared.Drift = attr.FromStrings()
		return nil
	case errors.Is(err, config.ErrClusterUnknown):
		inv.Unverified = true // It may turn out to be a new, empty cluster.
		return saveInventory(ctx, private, inv)
	case err != nil:
		return err
	}
	if outage := r.Clusters.Outage(ctx, shared.Cluster); outage != nil {
		diagnostics.Warn(diags, outage.Warnings)
		if !outage.Wiped {
			return nil
		}
		inv.Unverified = true // It may come back empty, or as it was in a backup.
		return saveInventory(ctx, private, inv)
	}
	inv, err = r.refreshObjects(ctx, Clients{r.Data, cluster}, state, inv, diags)
	if err != nil {
		return err
	}
	return saveInventory(ctx, private, inv)
}

// refreshObjects reads the objects, sets the model's drift, and returns the new inventory.
func (r *Resource[M]) refreshObjects(
	ctx context.Context, clients Clients, state M, prior inventory.Inventory, diags *diag.Diagnostics,
) (inventory.Inventory, error) {
	shared := state.Shared()
	inv, findings, refreshErr := r.driver.Refresh(ctx, clients, state, prior)
	if refreshErr != nil && !kube.IsRejection(refreshErr) {
		return prior, refreshErr
	}
	// If the wrong cluster rejected the refresh, the switch of cluster is the more useful error.
	match, err := r.Clusters.Match(ctx, shared.Cluster, prior)
	if refreshErr != nil && !diagnostics.IsClusterSwitch(err) {
		return prior, refreshErr
	}
	if err != nil {
		return prior, err
	}
	diagnostics.Warn(diags, match.Warnings())
	match.RecordIfMissing(&inv)

	if match.Warning != nil && prior.Cluster != nil {
		findings = slices.Insert(findings, 0, drift.Finding{Problem: otherClusterDrift})
	}
	shared.Drift = driftAttribute(findings)
	inv.Drifted = drift.Objects(findings)

	// Objects that the refresh has discovered go into state, so that the plan shows what happens to them.
	if len(inv.Records) > len(prior.Records) {
		summaries := engine.NotAppliedSummaries(inv)
		maps.Copy(summaries, attr.StringMap(shared.Objects))
		shared.Objects = attr.FromStringMap(summaries)
	}
	return inv, nil
}

func driftAttribute(findings []drift.Finding) types.List {
	lines := make([]string, len(findings))
	for i, finding := range findings {
		lines[i] = finding.String()
	}
	return attr.FromStrings(lines...)
}
