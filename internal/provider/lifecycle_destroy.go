package provider

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const deleteSummary = "Cannot delete the objects"

// planDestroy names the data that will be deleted. It can do without the cluster.
func (l *lifecycle[M]) planDestroy(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	shared := state.shared()
	inventory, inventoryErr := shared.inventory(ctx, req.Private)
	policy, policyErr := shared.policy(ctx)
	cluster, clusterErr := l.clusters.engine(shared.Cluster)
	if report(&resp.Diagnostics, planSummary, errors.Join(inventoryErr, policyErr)) || errors.Is(clusterErr, errClusterGone) {
		return
	}
	if cluster.MayAsk(ctx) {
		limited, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.None), 15*time.Second)
		defer cancel()
		where, err := l.clusters.locate(limited, shared.Cluster, inventory)
		if _, switched := errors.AsType[switchError](err); switched {
			report(&resp.Diagnostics, planSummary, err)
			return
		}
		warn(&resp.Diagnostics, where.warnings())
		if !policy.Keep {
			report(&resp.Diagnostics, planSummary, cluster.PlanDestroy(inventory.Owner))
		}
	}
	if prior, ok := any(state).(disruptive); ok && !policy.Keep {
		warn(&resp.Diagnostics, []engine.Warning{prior.deletionWarning()})
	}
	warn(&resp.Diagnostics, cluster.PreviewDestroy(ctx, inventory, policy))
}

func (l *lifecycle[M]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	warnings, err := l.destroy(ctx, state, req.Private)
	warn(&resp.Diagnostics, warnings)
	report(&resp.Diagnostics, deleteSummary, withGoneAdvice(err))
}

func (l *lifecycle[M]) destroy(ctx context.Context, state M, private privateState) ([]engine.Warning, error) {
	shared := state.shared()
	cluster, err := l.clusters.engine(shared.Cluster)
	inventory, inventoryErr := shared.inventory(ctx, private)
	timeout, diags := shared.Timeouts.Delete(ctx, defaultTimeout)
	if l.isAstray(inventory) {
		return nil, errors.New("it was moved from another provider, and until that is applied it is not known on which cluster it is: apply first")
	} else if errors.Is(err, errClusterGone) {
		return nil, nil
	}
	if err := errors.Join(err, inventoryErr, asError(diags)); err != nil {
		return nil, err
	}
	defer cluster.BeginDestroy()()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	where, err := l.clusters.locate(kube.WithPatience(ctx, kube.Long), shared.Cluster, inventory)
	if err != nil {
		return nil, err
	}
	r := reach{l.configured, cluster}
	if next := successorIn(ctx, private); next != nil && next.mayResume(state) {
		if unfinished, err := l.driver.HandOver(ctx, r, state, inventory); err != nil {
			return nil, err
		} else if unfinished {
			return leftForSuccessor(inventory), nil
		}
	}
	warnings, err := l.driver.Destroy(ctx, r, state, inventory)
	return append(where.warnings(), warnings...), err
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

func saveSuccessor(ctx context.Context, private privateState, planned model) error {
	next := successor{Location: map[string]string{}}
	for name, value := range planned.location() {
		if !value.IsUnknown() {
			next.Location[name] = value.ValueString()
		}
	}
	if objects := planned.shared().Objects; !objects.IsUnknown() {
		next.Objects = slices.AppendSeq([]string{}, maps.Keys(objects.Elements()))
		slices.Sort(next.Objects)
	}
	stored, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return asError(private.SetKey(ctx, successorKey, stored))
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

// mayResume reports whether the successor will meet any of the tainted resource's objects, by which it finds the rest.
func (s *successor) mayResume(tainted model) bool {
	if _, isSpread := tainted.(*unitedDeploymentModel); isSpread { // Its webhook accepts edits that never reach the workloads.
		return false
	}
	shared := tainted.shared()
	if ownership.IfExists(shared.IfExists.ValueString()).Shares() { // It would take them for others'.
		return false
	}
	for name, value := range tainted.location() {
		if next, known := s.Location[name]; known && next != value.ValueString() {
			return false
		}
	}
	existing := shared.Objects.Elements()
	return s.Objects == nil || slices.ContainsFunc(s.Objects, func(name string) bool { return existing[name] != nil })
}

func leftForSuccessor(inventory engine.Inventory) []engine.Warning {
	return []engine.Warning{{
		Summary: "The objects of a failed create were left for its replacement",
		Detail: "It goes on from there. Until it has resumed them, no state tracks these: " +
			object.Enumerate(inventory.IDs()),
	}}
}
