// Package engine keeps a declared set of objects on a cluster, with server-side apply.
//
// NewPlan compares a Declaration with the inventory from the last run, and needs no cluster. Engine.Apply
// carries out the plan and returns the next inventory, even if it fails. Engine.Refresh and Engine.Destroy
// need only the inventory.
//
// This package sends the requests. The decisions are in the packages below it:
//
//   - ownership: whose an object is, and what a resource may do with it
//   - deletion: what a deletion would take with it, and whether it is allowed
//   - immutable: which changes need an object to be recreated
//   - stage: the order of writes and deletes
//   - contention: which objects must be pruned early, because they are in the way of declared ones
//   - journal: how the objects of a killed apply are found and resumed
//   - ssa and applier: what to send so that server-side apply has the expected result
//   - inventory, wait, explain and siblings: stored state, readiness, errors, and other resources in the same run
package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/siblings"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/wait"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// Engine works on one cluster, for any number of resources at once.
//
// A plan must work without a cluster, so the methods that only serve a plan accept a nil Engine.
type Engine struct {
	client    *kube.Client
	operators Operators
	siblings  siblings.Registry
	// labelSearches caches the results of searchByLabel.
	labelSearches sync.Map
	// updatedCRDs holds the kinds whose CRD this process has updated.
	updatedCRDs sync.Map
	// applying is set by the first apply. After that, Terraform only repeats plans just before it applies them, and no
	// user reviews those plans.
	applying atomic.Bool
}

// Operators describes the Kubernetes operators that may run on a cluster.
type Operators struct {
	DataKinds deletion.DataKinds
	Injectors []Injector
}

// Injector describes an operator that appends to the values of fields that a manifest declares. Its
// additions are not drift, and an apply keeps them.
type Injector interface {
	// Without returns the live object without the additions. It does not modify its argument.
	Without(live *unstructured.Unstructured) *unstructured.Unstructured
	// Carry copies the live object's additions into the content that a field manager is about to apply.
	Carry(live, content *unstructured.Unstructured, manager string)
}

// New returns an engine for the client's cluster.
func New(client *kube.Client, operators Operators) *Engine {
	return &Engine{client: client, operators: operators}
}

// Client returns the engine's client. Objects that are written through it get no owner and no record.
func (e *Engine) Client() *kube.Client { return e.client }

// Siblings returns what the resources of this Terraform command know about each other.
func (e *Engine) Siblings() *siblings.Registry { return &e.siblings }

// DataKinds returns the kinds that hold data. A nil engine knows only the built-in kinds.
func (e *Engine) DataKinds() deletion.DataKinds {
	if e == nil {
		return deletion.DataKinds{}
	}
	return e.operators.DataKinds
}

// Waiter returns a waiter for objects that need not be in any inventory. Unless showValues is true, its
// errors hide the objects' values.
func (e *Engine) Waiter(showValues bool) wait.Waiter {
	return wait.New(e.client, &explain.Redactor{ShowValues: showValues})
}

// IsReachable reports whether there is a cluster and it answers.
func (e *Engine) IsReachable(ctx context.Context) bool { return e != nil && e.client.Reachable(ctx) }

// CanPreview reports whether a plan should query the cluster: the cluster is reachable, and no apply has begun, so a
// user will see the plan's warnings.
func (e *Engine) CanPreview(ctx context.Context) bool {
	return e != nil && !e.applying.Load() && e.client.Reachable(ctx)
}

func (e *Engine) withoutInjected(live *unstructured.Unstructured) *unstructured.Unstructured {
	for _, injector := range e.operators.Injectors {
		live = injector.Without(live)
	}
	return live
}

// PreviewContext returns the context for a plan's optional requests. It has a short timeout and disables retries.
func PreviewContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(kube.WithRetryPolicy(ctx, kube.NoRetry), 15*time.Second)
}

// cleanupContext returns the context for requests that must be sent even after a timeout or Ctrl-C.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := kube.CleanupContext(ctx, 30*time.Second)
	return kube.WithRetryPolicy(ctx, kube.ShortRetry), cancel
}
