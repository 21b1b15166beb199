// Package siblings lets the resources of one Terraform command coordinate. Terraform tells a provider about
// one resource at a time, but all of them are served by the same process.
package siblings

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Registry is what the resources on one cluster know about each other. The zero value is ready to use.
type Registry struct {
	// reservations maps an object.ID to the id of the resource that declared it first.
	reservations sync.Map

	mutex sync.Mutex
	// destroying counts the destroys that are in progress, and destroyed counts the destroys that have ended.
	destroying, destroyed int
	// templates are the volumeClaimTemplates of the StatefulSets that the destroys have deleted. Their PVCs remain.
	templates []deletion.PVCTemplate
	// plans is keyed by the id of an existing resource.
	plans map[string]*plan
}

// plan is what the current Terraform plan does to an existing resource.
type plan struct {
	destroy bool
	// takeover names an object of the existing resource that a new resource declares too.
	takeover string
}

// Reserve reports whether the owner is the first resource in this command to declare the object.
func (r *Registry) Reserve(id object.ID, owner string) bool {
	first, _ := r.reservations.LoadOrStore(id, owner)
	return first == owner
}

// Unreserve lets the next resource that declares the object have it.
func (r *Registry) Unreserve(id object.ID, owner string) { r.reservations.CompareAndDelete(id, owner) }

// IsReservedByOther reports whether a resource other than the owner has declared the object.
func (r *Registry) IsReservedByOther(id object.ID, owner string) bool {
	first, reserved := r.reservations.Load(id)
	return reserved && first != owner
}

// PlanDestroy records that the plan destroys a resource. It fails if the plan also creates a resource with
// the same objects. Terraform would run both at once, and in either order the objects would be deleted.
func (r *Registry) PlanDestroy(owner string) error {
	return r.updatePlan(owner, func(p *plan) { p.destroy = true })
}

// PlanTakeover records that a new resource declares an object of the owner. It fails if the plan also destroys the
// owner.
func (r *Registry) PlanTakeover(owner, name string) error {
	return r.updatePlan(owner, func(p *plan) { p.takeover = name })
}

func (r *Registry) updatePlan(owner string, update func(*plan)) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.plans == nil {
		r.plans = map[string]*plan{}
	}
	p := cmp.Or(r.plans[owner], &plan{})
	r.plans[owner] = p
	update(p)
	if !p.destroy || p.takeover == "" {
		return nil
	}
	return fmt.Errorf("this plan destroys the resource with id %s, and creates another that declares %s too. "+
		"If you renamed the resource or its for_each key, add a moved block. "+
		"To start from scratch, remove the old resource in an apply of its own. "+
		"To destroy everything, run terraform destroy -refresh=false", owner, p.takeover)
}

// BeginDestroy records that a destroy is in progress until end is called.
func (r *Registry) BeginDestroy() (end func()) {
	r.count(+1, 0)
	return func() { r.count(-1, +1) }
}

// count adds to the two counters, and returns their new values.
func (r *Registry) count(destroying, destroyed int) (int, int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.destroying += destroying
	r.destroyed += destroyed
	return r.destroying, r.destroyed
}

// AddPVCTemplate records that a destroy has deleted the template's StatefulSet.
func (r *Registry) AddPVCTemplate(template deletion.PVCTemplate) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.templates = append(r.templates, template)
}

// Progress returns how many destroys have ended, and the templates from AddPVCTemplate.
func (r *Registry) Progress() (destroyed int, templates []deletion.PVCTemplate) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.destroyed, slices.Clone(r.templates)
}

const (
	// startLag is how long Terraform may take to start the next destroy.
	startLag     = 2 * time.Second
	pollInterval = 50 * time.Millisecond
)

// AwaitAnotherDestroy is called during a destroy, and waits while other destroys are in progress. It reports true as
// soon as the count of ended destroys exceeds destroyed. It uses at most half of the caller's remaining time.
func (r *Registry) AwaitAnotherDestroy(ctx context.Context, destroyed int) bool {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	r.count(-1, 0) // Two destroys that are waiting must not wait for each other.
	defer r.count(+1, 0)
	lastBusy := time.Now()
	for time.Since(lastBusy) < startLag && ctx.Err() == nil {
		inProgress, ended := r.count(0, 0)
		if ended > destroyed {
			return true
		}
		if inProgress > 0 {
			lastBusy = time.Now()
		}
		time.Sleep(pollInterval)
	}
	return false
}
