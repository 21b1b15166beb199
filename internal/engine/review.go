package engine

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
)

func (p Policy) intent(usual deletion.Intent) deletion.Intent {
	if p.SpareData {
		return deletion.CleanUp
	}
	return usual
}

// gate protects the declared objects from the deletion of their Namespace or CRD.
func (r *run) gate(intent deletion.Intent) deletion.Gate {
	return deletion.Gate{
		Client:             r.client,
		Intent:             intent,
		AllowDataLoss:      r.AllowDataLoss,
		GracePeriodSeconds: r.GracePeriodSeconds,
		Propagation:        r.Propagation,
		Owns:               r.ownsObject,
		Staying:            idsOf(r.tasks),
	}
}

// removal is the deletion of some of a resource's objects.
type removal struct {
	*run
	gate    deletion.Gate
	reviews map[types.UID]deletion.Review
	// declared holds the objects that this apply has written or read, perhaps under another name.
	declared map[types.UID]bool
}

// newRemoval is given tasks whose objects have been read.
func (r *run) newRemoval(tasks []*task, intent deletion.Intent) *removal {
	m := &removal{run: r, gate: r.gate(intent), declared: map[types.UID]bool{}}
	for _, t := range r.tasks {
		if t.live != nil {
			m.declared[t.live.GetUID()] = true
		}
	}
	for _, t := range tasks {
		if t.live != nil && !t.isTerminating() && !m.deletes(t) {
			m.gate.Staying = append(m.gate.Staying, t.ref.ID())
		}
	}
	return m
}

func (m *removal) deletes(t *task) bool {
	return t.live != nil && !t.isTerminating() && !m.declared[t.live.GetUID()] && m.owns(t) && !m.keeps(t.live)
}

func (m *removal) review(ctx context.Context, tasks []*task) (err error) {
	var doomed []*unstructured.Unstructured
	for _, t := range filter(tasks, m.deletes) {
		doomed = append(doomed, t.live)
	}
	m.reviews, err = m.gate.Review(ctx, doomed...)
	return err
}

func (m *removal) verdictOn(t *task) deletion.Verdict { return m.reviews[t.live.GetUID()].Verdict() }

// refusals returns an error for each reviewed object that the gate refuses.
func (m *removal) refusals(tasks []*task, verb string) error {
	var errs []error
	for _, t := range filter(tasks, m.deletes) {
		if m.verdictOn(t) == deletion.Refuse {
			errs = append(errs, m.reviews[t.live.GetUID()].Err(verb))
		}
	}
	return errors.Join(errs...)
}

// noteClaimTemplates lets the PVCs that a StatefulSet leaves go with their Namespace. In a destroy, another resource may declare that.
func (m *removal) noteClaimTemplates(t *task) {
	names := t.previous.ClaimTemplates
	if t.live != nil {
		names = deletion.TemplateNames(t.live)
	}
	for _, name := range names {
		template := deletion.ClaimTemplate{StatefulSet: t.id, Name: name}
		m.gate.Templates = append(m.gate.Templates, template)
		if m.gate.Intent == deletion.Destroy {
			m.siblings.locked(func() { m.siblings.templates = append(m.siblings.templates, template) })
		}
	}
}

// reviewContainers gives the destroys of other resources time to empty them: nothing may have told Terraform the order.
func (m *removal) reviewContainers(ctx context.Context, containers []*task) error {
	for {
		destroyed, templates := m.siblings.progress()
		if m.gate.Intent == deletion.Destroy {
			m.gate.Templates = templates
		}
		if err := m.review(ctx, containers); err != nil {
			return err
		}
		mayEmpty := slices.ContainsFunc(filter(containers, m.deletes), func(t *task) bool {
			review := m.reviews[t.live.GetUID()]
			return review.Verdict() == deletion.Spare && len(review.Kept) == 0 && !review.Unlisted
		})
		if m.gate.Intent != deletion.Destroy || !mayEmpty || !m.siblings.awaitAnother(ctx, destroyed) {
			return nil
		}
	}
}
