package enginetest

import (
	"context"
	"slices"

	"github.com/stretchr/testify/require"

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
	result, findings, err := scope.Refresh(r.Context, r.Inventory, nil)
	require.NoError(r.t, err)
	r.Save(result.Inventory)
	status, more, err := spec.Observe(r.Context, scope, result.Live[spec.Main()])
	require.NoError(r.t, err)
	r.Status = status
	return Report{Drift: append(findings, more...), resource: r.Resource}
}

// TryPlan runs the preflight and the preview. Unlike the provider, it reports a failed preflight as an error.
func (r *Typed[F, S]) TryPlan(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	scope := r.scope()
	scope.Planning = true
	report := r.NewReport()
	facts, err := spec.Preflight(r.Context, scope)
	if err == nil {
		report.Plan, _, err = typed.Plan(spec, scope, facts)
	}
	if err == nil {
		report.Warnings, err = scope.Preview(r.Context, report.Plan)
	}
	report.Warnings = append(report.Warnings, scope.Warnings...)
	report.Err = err
	return report
}

// TryApply applies the spec without a refresh.
func (r *Typed[F, S]) TryApply(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(kube.WithRetryPolicy(r.Context, kube.LongRetry), r.Timeout)
	defer cancel()
	scope := r.scope()
	applied, err := typed.Apply(ctx, spec, scope)
	if applied.Plan != nil {
		r.SaveApplied(applied.Inventory)
	}
	if err == nil {
		r.Status = applied.Status
	}
	warnings := slices.Concat(applied.Warnings, scope.Warnings)
	return Report{Plan: applied.Plan, Warnings: warnings, Err: err, resource: r.Resource}
}

// Apply refreshes and applies. It must succeed, and there must be no drift afterwards.
func (r *Typed[F, S]) Apply(spec typed.Reconciler[F, S]) Report {
	r.t.Helper()
	if r.Inventory.Owner != "" {
		r.Refresh(spec)
	}
	report := r.TryApply(spec).Succeeded()
	require.Empty(r.t, r.Refresh(spec).Drift)
	return report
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
