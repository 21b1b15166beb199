package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
)

// siblings is what the resources of one Terraform command know of each other.
type siblings struct {
	mutex sync.Mutex
	// destroying counts the destroys that are at work, and destroyed those that have ended.
	destroying, destroyed int
	// templates are those of the StatefulSets that they have deleted, whose PVCs stay.
	templates []deletion.ClaimTemplate
	// doomed are the owners that the plan destroys, and wanted names an object that a new resource declares of each.
	doomed map[string]bool
	wanted map[string]string
}

func (s *siblings) locked(work func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	work()
}

// BeginDestroy tells the engine of a resource's destroy, which lasts until end is called.
func (e *Engine) BeginDestroy() (end func()) {
	s := &e.siblings
	s.locked(func() { s.destroying++ })
	return func() {
		s.locked(func() {
			s.destroying--
			s.destroyed++
		})
	}
}

// progress returns how many destroys have ended, and the claim templates that went so far.
func (s *siblings) progress() (destroyed int, templates []deletion.ClaimTemplate) {
	s.locked(func() { destroyed, templates = s.destroyed, slices.Clone(s.templates) })
	return destroyed, templates
}

// startLag is how long Terraform may take to start the next destroy.
const startLag = 2 * time.Second

// awaitAnother reports whether more destroys than these have ended. It waits while any is at work,
// but leaves the caller half of its time.
func (s *siblings) awaitAnother(ctx context.Context, destroyed int) bool {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	s.locked(func() { s.destroying-- }) // Two that wait must not wait for each other.
	defer s.locked(func() { s.destroying++ })
	for busy := time.Now(); time.Since(busy) < startLag && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		var ended bool
		s.locked(func() {
			ended = s.destroyed > destroyed
			if s.destroying > 0 {
				busy = time.Now()
			}
		})
		if ended {
			return true
		}
	}
	return false
}

// PlanDestroy and PlanTakeover refuse a plan that destroys a resource and creates another with its
// objects. Terraform would do both at once, and whichever came first, the objects would be deleted.
func (e *Engine) PlanDestroy(owner string) (err error) {
	s := &e.siblings
	s.locked(func() {
		s.doomed[owner] = true
		err = s.renameError(owner)
	})
	return err
}

// PlanTakeover says that a new resource declares something that the owner has. See PlanDestroy.
func (e *Engine) PlanTakeover(owner, what string) (err error) {
	s := &e.siblings
	s.locked(func() {
		s.wanted[owner] = what
		err = s.renameError(owner)
	})
	return err
}

func (s *siblings) renameError(owner string) error {
	if !s.doomed[owner] || s.wanted[owner] == "" {
		return nil
	}
	return fmt.Errorf("this plan destroys the resource with id %s, and creates another that declares %s too. "+
		"If you renamed the resource or its for_each key, add a moved block. "+
		"To start afresh, remove the old one in an apply of its own. "+
		"To destroy everything, run terraform destroy -refresh=false", owner, s.wanted[owner])
}
