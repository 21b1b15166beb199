// Package typed holds the code that the typed resources share. A typed resource turns a few arguments into objects
// for an operator, and knows enough about that operator to make the objects do what the user meant.
//
// Data flows one way through a Reconciler:
//
//	Preflight reads the cluster    -> facts
//	Build uses the spec and facts  -> objects
//	the engine applies the objects, and PostApply finishes the work
//	Observe reads the cluster      -> status
package typed

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Reconciler is the spec of one typed resource, with the methods that act on it. No method modifies the spec.
type Reconciler[Facts, Status any] interface {
	// Main names the central object. Its kind is empty if only Preflight can determine it.
	Main() object.ID
	// Preflight finds out what Build must know about the cluster, such as the operator's version. It fails
	// if that version cannot do what the spec asks. It writes nothing.
	Preflight(ctx context.Context, scope *Scope) (Facts, error)
	// Build returns the objects, and sends no requests. A plan calls it with zero facts, because planned
	// values must not depend on the cluster. It must then assume the operator's newest version.
	Build(facts Facts) (Desired, error)
	// PostApply makes the changes that server-side apply cannot make, and waits if scope.Wait is true.
	PostApply(ctx context.Context, scope *Scope, facts Facts, live engine.Snapshot) error
	// Observe returns the status, and any drift that is not in the objects' own fields. The main object
	// is nil if it does not exist.
	Observe(ctx context.Context, scope *Scope, main *unstructured.Unstructured) (Status, []drift.Finding, error)
	// Destroy deletes the objects in a safe order, with Scope.Remove.
	Destroy(ctx context.Context, scope *Scope) error
}

// Validator is a Reconciler that checks its spec against the inventory and the policy before each Build.
type Validator interface {
	// Validate must send no requests: scope.Engine may be nil.
	Validate(scope *Scope) error
}

// Advisor is a Reconciler with warnings for every plan, even for one that changes nothing.
type Advisor interface {
	// Advise adds its warnings to the scope. It may send requests only if scope.CanPreview is true.
	Advise(ctx context.Context, scope *Scope)
}

// Advise asks the reconciler for its warnings, if it is an Advisor.
func Advise[F, S any](ctx context.Context, r Reconciler[F, S], scope *Scope) {
	if advisor, ok := r.(Advisor); ok {
		ctx, cancel := engine.PreviewContext(ctx)
		defer cancel()
		advisor.Advise(ctx, scope)
	}
}

// PreApplier is a Reconciler with work to do before the objects are applied.
type PreApplier[Facts any] interface {
	// PreApply runs once the engine has checked that the resource may write every object.
	PreApply(ctx context.Context, scope *Scope, facts Facts, live engine.Snapshot) error
}

// PrePruner is a Reconciler with work to do before the objects that it no longer declares are deleted.
type PrePruner interface {
	// PrePrune runs last in an apply that has succeeded, if there are such objects. An error leaves them all.
	PrePrune(ctx context.Context, scope *Scope, obsolete []*unstructured.Unstructured) error
}

// Amender is a Reconciler whose apply does not always do what its manifests suggest.
type Amender interface {
	// AmendChanges corrects the planned changes. It must send no requests, so it has only the records in scope.Prior,
	// with what Observe has put in Scope.Observations.
	AmendChanges(scope *Scope, changes *changeset.Set) error
}

// Changes returns what the apply of a plan will do to each object. It returns nil if the plan is nil.
func Changes[F, S any](r Reconciler[F, S], scope *Scope, plan *engine.Plan) (*changeset.Set, error) {
	if plan == nil {
		return nil, nil
	}
	changes, err := plan.Changes()
	if amender, ok := r.(Amender); ok && err == nil {
		err = amender.AmendChanges(scope, &changes)
	}
	return &changes, err
}

// Desired is the result of Build.
type Desired struct {
	// Main names the central object. It is the zero ID if Build cannot tell yet which objects there are.
	Main    object.ID
	Objects []engine.Object
	// Ignore lists the fields that the operator takes over once an object exists.
	Ignore []engine.Ignore
	// CoManager is nil unless the type has rules of its own for keeping and adopting objects.
	CoManager engine.CoManager
}

// IgnoreFields leaves some fields of an object to other managers once the object exists.
func (d *Desired) IgnoreFields(id object.ID, paths ...string) {
	for _, path := range paths {
		d.Ignore = append(d.Ignore, engine.Ignore{Object: &id, Path: object.MustParsePath(path)})
	}
}

// Plan builds the objects and compares them with the scope's inventory. The plan is nil if Build cannot
// tell yet which objects there are.
func Plan[F, S any](r Reconciler[F, S], scope *Scope, facts F) (_ *engine.Plan, main object.ID, _ error) {
	if validator, ok := r.(Validator); ok {
		if err := validator.Validate(scope); err != nil {
			return nil, main, err
		}
	}
	desired, err := r.Build(facts)
	if err != nil || desired.Main == (object.ID{}) {
		return nil, main, err
	}
	declaration := engine.Declaration{
		Policy:  scope.Policy,
		Objects: desired.Objects,
		Ignore:  slices.Concat(scope.Ignore, desired.Ignore),
	}
	declaration.CoManager = desired.CoManager
	declaration.Wait = false // PostApply does the waiting instead of the engine.
	plan, err := engine.NewPlan(declaration, scope.Prior)
	return plan, desired.Main, err
}

// Applied is the outcome of Apply, whether or not it succeeded.
type Applied[Status any] struct {
	engine.Result
	// Plan is nil if the apply failed before the engine started.
	Plan *engine.Plan
	Main object.ID
	// Status is the zero value after a failure.
	Status Status
}

// Apply runs the reconciler's steps in order.
func Apply[F, S any](ctx context.Context, r Reconciler[F, S], scope *Scope) (applied Applied[S], err error) {
	var facts F
	err = scope.RetryNotYet(ctx, func() (err error) {
		facts, err = r.Preflight(ctx, scope)
		return err
	})
	if err != nil {
		return applied, err
	}
	plan, main, err := Plan(r, scope, facts)
	if err != nil {
		return applied, err
	}
	applied = Applied[S]{Plan: plan, Main: main}
	op, ctx := scope.StartApply(ctx, plan)
	err = write(ctx, r, scope, facts, op)
	if err == nil { // A create is not finished until its status is known.
		applied.Status, err = ReadStatus(ctx, r, scope, main)
	}
	if pruner, ok := r.(PrePruner); ok && err == nil {
		if obsolete := op.Deletable(); len(obsolete) > 0 {
			err = pruner.PrePrune(ctx, scope, obsolete)
		}
	}
	applied.Result, err = op.Finish(ctx, err)
	scope.RecordObservations(applied.Inventory)
	scope.Inventory = applied.Inventory
	return applied, err
}

func write[F, S any](ctx context.Context, r Reconciler[F, S], scope *Scope, facts F, op *engine.Operation) error {
	if err := op.Prepare(ctx); err != nil {
		return err
	}
	if preApplier, ok := r.(PreApplier[F]); ok {
		if err := preApplier.PreApply(ctx, scope, facts, op.Progress().Live); err != nil {
			return err
		}
		if err := op.Reread(ctx); err != nil {
			return err
		}
	}
	if err := op.Write(ctx); err != nil {
		return err
	}
	written := op.Progress()
	scope.Inventory = written.Inventory
	return r.PostApply(ctx, scope, facts, written.Live)
}

// ReadStatus reads the main object and observes it. If the read fails, the status is that of a missing object.
func ReadStatus[F, S any](ctx context.Context, r Reconciler[F, S], scope *Scope, main object.ID) (S, error) {
	live, readErr := scope.Get(ctx, main)
	status, _, err := r.Observe(ctx, scope, live)
	return status, cmp.Or(readErr, err)
}
