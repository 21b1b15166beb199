package lightrun

import (
	"context"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PreApply deletes the live agent if it targets a workload or a container that the new spec does not. The operator
// removes its patch only when the LightrunJavaAgent is deleted, and only from the workload and containers that the
// LightrunJavaAgent names at that moment.
//
// This is not a Terraform replacement, because that would delete a working agent before Preflight could
// reject the new spec.
func (a *Agent) PreApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	agent := live[a.Main()]
	if agent == nil || scope.IsBorrowed(agent) || a.keepsTargetsOf(specOf(agent)) {
		return nil
	}
	if err := scope.ApproveRecreation(a.Main(), []string{".spec.workloadName", ".spec.containerSelector"}); err != nil {
		return err
	}
	return scope.Recreate(ctx, agent)
}

// forcesRecreation predicts from a changed field that keepsTargetsOf will be false, because a plan has no live agent.
func forcesRecreation(change diff.Change) bool {
	isIn := func(field string) bool { return change.Path.HasPrefix("spec", field) }
	return isIn("workloadName") || isIn("workloadType") || (isIn("containerSelector") && !change.Added)
}

func (s Spec) keepsTargetsOf(old Spec) bool {
	isDropped := func(container string) bool { return !slices.Contains(s.Containers, container) }
	return s.WorkloadType == old.WorkloadType &&
		s.WorkloadName == old.WorkloadName &&
		!slices.ContainsFunc(old.Containers, isDropped)
}

// PostApply waits until the operator has patched the workload, and the workload has rolled out.
func (a *Agent) PostApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	if !scope.Wait {
		return nil
	}
	rule := readiness.Rule(agentReadiness).ExceptEarlierFailure(live[a.Main()])
	if err := scope.Await(ctx, rule, a.Main()); err != nil {
		return err
	}
	return scope.Await(ctx, a.workloadReadiness, a.workloadID())
}
