// Package engine keeps a declared set of objects on a cluster. It plans without the cluster,
// applies in stages, finds drift, and deletes only what the set owns.
//
// A Declaration and the Inventory from the last run make a Plan. Engine.Apply carries a plan out
// and returns the next inventory, even when it fails. Engine.Refresh and Engine.Destroy need the
// inventory alone.
package engine

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Engine works on one cluster, for any number of resources at once.
type Engine struct {
	client    *kube.Client
	injectors []Injector
	// claims maps an object to the resource that declared it in this process.
	claims   sync.Map
	siblings siblings
	// searches holds the results of searchByLabel.
	searches sync.Map
	// redefined holds the kinds whose CRD this process has changed.
	redefined sync.Map
	// applying is set by the first apply. The plans after it are Terraform's second, which nobody reviews.
	applying atomic.Bool
}

// New returns an engine for the client's cluster.
func New(client *kube.Client, injectors ...Injector) *Engine {
	return &Engine{
		client:    client,
		injectors: injectors,
		siblings:  siblings{doomed: map[string]bool{}, wanted: map[string]string{}},
	}
}

// Client returns the engine's client. What is written through it has no owner, and no record.
func (e *Engine) Client() *kube.Client { return e.client }

// Reserve reports whether the owner is the first resource in this process to want the object.
func (e *Engine) Reserve(id object.ID, owner string) bool {
	first, _ := e.claims.LoadOrStore(id, owner)
	return first == owner
}

// Snapshot holds live objects under the names that the inventory gives them.
type Snapshot map[object.ID]*unstructured.Unstructured

// Result is what an operation leaves behind, whether or not it succeeded.
type Result struct {
	Inventory Inventory
	Live      Snapshot
	Warnings  []Warning
	// Precious says that an apply made or took over what no failure may cost.
	Precious bool
}

// run is the state of one operation on one resource.
type run struct {
	*Engine
	Policy
	// creating is set for a resource's first apply, which alone may resume another's objects.
	creating   bool
	creation   creation
	commonOnce bool
	writeOnly  bool
	holdsData  bool
	identities string
	tasks      []*task
	// madeNamespaces are new in this run, so whatever appears in them is no one else's.
	madeNamespaces map[string]bool
	secrets        func() *redact.Redactor
	// byAddress finds a declared object by its name in the plan, or by where it lives.
	byAddress func() map[object.ID]*task

	mutex     sync.Mutex
	inventory Inventory
	warnings  warnings
}

func (e *Engine) newRun(inventory Inventory, policy Policy) *run {
	records := make(map[object.ID]Record, len(inventory.Records))
	maps.Copy(records, inventory.Records)
	inventory.Records = records
	r := &run{Engine: e, Policy: policy, inventory: inventory, madeNamespaces: map[string]bool{}}
	r.creation.inherited = map[types.UID]object.ID{}
	r.creation.beating = map[object.ID]kube.Ref{}
	r.secrets = sync.OnceValue(r.collectSecrets)
	r.byAddress = sync.OnceValue(func() map[object.ID]*task {
		tasks := make(map[object.ID]*task, len(r.tasks))
		for _, t := range r.tasks {
			tasks[t.id], tasks[t.ref.ID()] = t, t
		}
		return tasks
	})
	return r
}

func (r *run) recall(id object.ID) (Record, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	record, ok := r.inventory.Records[id]
	return record, ok
}

func (r *run) remember(id object.ID, record Record) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.inventory.Records[id] = record
}

func (r *run) forget(id object.ID) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.inventory.Records, id)
}

func (r *run) warn(summary, line string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.warnings.add(summary, line)
}

func (r *run) result() Result {
	live := Snapshot{}
	for _, t := range r.tasks {
		if t.live != nil {
			live[t.id] = t.live
		}
	}
	return Result{Inventory: r.inventory, Live: live, Warnings: r.warnings.list()}
}

// stopReason says why a context ended, in the user's terms.
func stopReason(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "timed out"
	}
	return "interrupted"
}
