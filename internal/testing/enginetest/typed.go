package enginetest

import (
	"context"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Typed is a Resource whose objects come from a typed.Reconciler.
type Typed[Facts, Status any] struct {
	*Resource
	// Status is from the last apply or refresh.
	Status Status
	// Hosts finds a host by its name, for a reconciler that needs one.
	Hosts func(name string) (*remote.Host, error)
}

func (r *Typed[F, S]) scope() *typed.Scope {
	return &typed.Scope{
		Engine:    r.Engine(),
		Policy:    r.Policy,
		Ignore:    r.Ignore,
		Prior:     r.Inventory,
		Inventory: r.Inventory,
		Hosts:     r.Hosts,
	}
}

// Refresh updates the state and the status, and reports the drift.
func (r *Typed[F, S]) Refresh(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	scope := r.scope()
	result, findings, err := scope.Refresh(r.Context, r.Inventory, r.Policy)
	require.NoError(r.t, err)
	status, more, err := spec.Observe(r.Context, scope, result.Live[spec.Main()])
	require.NoError(r.t, err)
	scope.RecordObservations(result.Inventory)
	r.SaveRefreshed(result.Inventory, findings)
	r.Status = status
	return Report{Drift: append(findings, more...), resource: r.Resource}
}

// TryPlan runs the preflight and the preview. Unlike the provider, it reports a failed preflight as an error.
func (r *Typed[F, S]) TryPlan(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	scope := r.scope()
	scope.Planning = true
	report := r.NewReport()
	typed.Advise(r.Context, spec, scope)
	facts, err := spec.Preflight(r.Context, scope)
	if err == nil {
		report.Plan, _, err = typed.Plan(spec, scope, facts)
	}
	if err == nil {
		report.Warnings, err = scope.Preview(r.Context, report.Plan)
	}
	if err == nil {
		report.Changes, err = r.changes(spec)
	}
	report.Warnings = append(report.Warnings, scope.Warnings...)
	report.Err = err
	return report
}

// changes plans without facts, as the provider does.
func (r *Typed[F, S]) changes(spec typed.Reconciler[F, S]) (*changeset.Set, error) {
	var noFacts F
	scope := r.scope()
	plan, _, err := typed.Plan(spec, scope, noFacts)
	if err != nil {
		return nil, err
	}
	return typed.Changes(spec, scope, plan)
}

// TryApply applies the spec without a refresh.
func (r *Typed[F, S]) TryApply(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	return r.tryApply(spec, nil)
}

func (r *Typed[F, S]) tryApply(spec typed.Reconciler[F, S], approved *changeset.Set) Report {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(kube.WithRetryPolicy(r.Context, kube.LongRetry), r.Timeout)
	defer cancel()
	scope := r.scope()
	scope.Approved = approved
	applied, err := typed.Apply(ctx, spec, scope)
	if applied.Plan != nil {
		r.SaveApplied(applied.Inventory)
	}
	if err == nil {
		r.Status = applied.Status
	}
	warnings := slices.Concat(applied.Warnings, scope.Warnings)
	return Report{Plan: applied.Plan, Changes: approved, Warnings: warnings, Err: err, resource: r.Resource}
}

// TryApplyPlanned refreshes, plans, and applies that plan.
func (r *Typed[F, S]) TryApplyPlanned(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	var approved *changeset.Set
	if r.Inventory.Owner != "" {
		r.Refresh(spec)
		var err error
		approved, err = r.changes(spec)
		require.NoError(r.t, err)
	}
	return r.tryApply(spec, approved)
}

// Apply refreshes, plans and applies. It must succeed, and there must be no drift afterwards.
func (r *Typed[F, S]) Apply(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	report := r.TryApplyPlanned(spec).Succeeded()
	applied := r.Inventory
	require.Empty(r.t, r.Refresh(spec).Drift)
	require.Equal(r.t, r.settled(applied), r.settled(r.Inventory), "plan -refresh-only would not be quiet")
	return report
}

// settled leaves out the observations if the apply did not wait, because they follow a status that is still changing.
func (r *Typed[F, S]) settled(inv inventory.Inventory) inventory.Inventory {
	if !r.Wait {
		inv = inv.Clone()
		new(typed.Scope).RecordObservations(inv)
	}
	return inv
}

// TryDestroy destroys the resource.
func (r *Typed[F, S]) TryDestroy(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(kube.WithRetryPolicy(r.Context, kube.LongRetry), r.Timeout)
	defer cancel()
	scope := r.scope()
	var err error
	scope.Inventory, err = scope.FindOrphans(ctx, r.Inventory)
	if err == nil {
		err = spec.Destroy(ctx, scope)
	}
	if err == nil {
		r.Inventory = inventory.Inventory{}
	}
	return Report{Warnings: scope.Warnings, Err: err, resource: r.Resource}
}

// Destroy must succeed.
func (r *Typed[F, S]) Destroy(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	return r.TryDestroy(spec).Succeeded()
}
