package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const deleteSummary = "Cannot delete the objects"

// planDestroy names the data that will be deleted. It can do without the cluster.
func (l *Resource[M]) planDestroy(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	shared := state.Shared()
	inv, inventoryErr := shared.inventory(ctx, req.Private)
	policy, policyErr := shared.Policy(ctx)
	cluster, clusterErr := l.Clusters.Engine(shared.Cluster)
	if diagnostics.Report(&resp.Diagnostics, planSummary, errors.Join(inventoryErr, policyErr)) || errors.Is(clusterErr, config.ErrClusterGone) {
		return
	}
	if cluster.CanPreview(ctx) {
		limited, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.None), 15*time.Second)
		defer cancel()
		where, err := l.Clusters.Locate(limited, shared.Cluster, inv)
		if _, switched := errors.AsType[diagnostics.ClusterSwitchError](err); switched {
			diagnostics.Report(&resp.Diagnostics, planSummary, err)
			return
		}
		diagnostics.Warn(&resp.Diagnostics, where.Warnings())
		if !policy.Keep {
			diagnostics.Report(&resp.Diagnostics, planSummary, cluster.Siblings().PlanDestroy(inv.Owner))
		}
	}
	if prior, ok := any(state).(WithDeletionWarning); ok && !policy.Keep {
		diagnostics.Warn(&resp.Diagnostics, []engine.Warning{prior.DeletionWarning()})
	}
	diagnostics.Warn(&resp.Diagnostics, cluster.PreviewDestroy(ctx, inv, policy))
}

// Delete implements resource.Resource.
func (l *Resource[M]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	warnings, err := l.destroy(ctx, state, req.Private)
	diagnostics.Warn(&resp.Diagnostics, warnings)
	diagnostics.Report(&resp.Diagnostics, deleteSummary, diagnostics.WithGoneAdvice(err))
}

func (l *Resource[M]) destroy(ctx context.Context, state M, private privateState) ([]engine.Warning, error) {
	shared := state.Shared()
	cluster, err := l.Clusters.Engine(shared.Cluster)
	inv, inventoryErr := shared.inventory(ctx, private)
	timeout, diags := shared.Timeouts.Delete(ctx, attr.DefaultTimeout)
	if l.clusterUnconfirmed(inv) {
		return nil, errors.New("it was moved from another provider, and until that is applied it is not known on which cluster it is: apply first")
	} else if errors.Is(err, config.ErrClusterGone) {
		return nil, nil
	}
	if err := errors.Join(err, inventoryErr, diagnostics.AsError(diags)); err != nil {
		return nil, err
	}
	defer cluster.Siblings().BeginDestroy()()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	where, err := l.Clusters.Locate(kube.WithPatience(ctx, kube.Long), shared.Cluster, inv)
	if err != nil {
		return nil, err
	}
	r := Clients{l.Data, cluster}
	if next := successorIn(ctx, private); next != nil && next.mayResume(state) {
		if unfinished, err := l.driver.HandOver(ctx, r, state, inv); err != nil {
			return nil, err
		} else if unfinished {
			return leftForSuccessor(inv), nil
		}
	}
	warnings, err := l.driver.Destroy(ctx, r, state, inv)
	return append(where.Warnings(), warnings...), err
}

// successor is the resource that replaces a tainted one. Terraform gives the delete of a tainted resource
// the private state of the create's plan, in place of its own. If it was tainted by a failed create, the
// delete leaves the objects, and the new create goes on from where that stopped.
type successor struct {
	// Location lacks the arguments that are not known yet.
	Location map[string]string `json:"location"`
	// Objects is nil if they are not known yet.
	Objects []string `json:"objects"`
}

const successorKey = "successor"

func saveSuccessor(ctx context.Context, private privateState, planned Model) error {
	next := successor{Location: map[string]string{}}
	for name, value := range planned.Location() {
		if !value.IsUnknown() {
			next.Location[name] = value.ValueString()
		}
	}
	if objects := planned.Shared().Objects; !objects.IsUnknown() {
		next.Objects = slices.AppendSeq([]string{}, maps.Keys(objects.Elements()))
		slices.Sort(next.Objects)
	}
	stored, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return diagnostics.AsError(private.SetKey(ctx, successorKey, stored))
}

// successorIn returns nil for a destroy and for -replace, which both have the resource's own private state.
func successorIn(ctx context.Context, private privateState) (next *successor) {
	own, _ := private.GetKey(ctx, inventoryKey)
	stored, _ := private.GetKey(ctx, successorKey)
	if own != nil || json.Unmarshal(stored, &next) != nil {
		return nil
	}
	return next
}

// WithResume is a model that decides whether the replacement of a failed create may reuse its objects.
// Other models always allow that.
type WithResume interface {
	CanResume() bool
}

// mayResume reports whether the successor will meet any of the tainted resource's objects, by which it finds the rest.
func (s *successor) mayResume(tainted Model) bool {
	if m, ok := tainted.(WithResume); ok && !m.CanResume() {
		return false
	}
	shared := tainted.Shared()
	if ownership.IfExists(shared.IfExists.ValueString()).Shares() { // It would take them for others'.
		return false
	}
	for name, value := range tainted.Location() {
		if next, known := s.Location[name]; known && next != value.ValueString() {
			return false
		}
	}
	existing := shared.Objects.Elements()
	return s.Objects == nil || slices.ContainsFunc(s.Objects, func(name string) bool { return existing[name] != nil })
}

func leftForSuccessor(inv inventory.Inventory) []engine.Warning {
	return []engine.Warning{{
		Summary: "The objects of a failed create were left for its replacement",
		Detail: "It goes on from there. Until it has resumed them, no state tracks these: " +
			object.Enumerate(inv.IDs()),
	}}
}
