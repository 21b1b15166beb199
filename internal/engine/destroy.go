package engine

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/stage"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Destroy deletes or disowns the objects that the resource owns, and removes its patches. It decides from
// the labels on the objects, so an inventory with only their names is enough.
func (e *Engine) Destroy(ctx context.Context, inv inventory.Inventory, policy Policy) (Result, error) {
	r := e.newRun(inv, policy)
	ctx = kube.WithRetryPolicy(ctx, kube.LongRetry)
	err := r.remove(ctx, r.recordedTasks(inv.IDs()), r.deletionIntent(deletion.Destroy))
	return r.result(), err
}

// Gate returns the deletion gate for a caller that deletes one of a resource's objects so that the apply recreates it.
func (e *Engine) Gate(inv inventory.Inventory, policy Policy) deletion.Gate {
	return e.newRun(inv, policy).gate(deletion.Prune)
}

// gate returns a gate that protects the declared objects from the deletion of their Namespace or CRD.
func (r *run) gate(intent deletion.Intent) deletion.Gate {
	return deletion.Gate{
		Client:        r.client,
		Kinds:         r.DataKinds(),
		Intent:        intent,
		AllowDataLoss: r.AllowDataLoss,
		Options:       r.DeleteOptions,
		Owns:          r.ownsObject,
		Staying:       idsOf(r.tasks),
	}
}

// checkPrune reads the objects that would be pruned, and returns the gate's refusals. It writes nothing.
func (r *run) checkPrune(ctx context.Context, pruned []*task, verb string) error {
	err := r.read(ctx, pruned)
	if err != nil || r.AllowDataLoss || r.SpareData {
		return err
	}
	m := r.newRemoval(pruned, deletion.Prune)
	if err := m.review(ctx, pruned); err != nil {
		return err
	}
	return m.refusals(pruned, verb)
}

// remove takes objects out of the resource, last stage first. Namespaces and CRDs are reviewed only after
// the other objects are gone, because the verdict depends on what is left in them. A PersistentVolume
// that is still bound goes last of all, because its PVC may go with a Namespace.
func (r *run) remove(ctx context.Context, tasks []*task, intent deletion.Intent) error {
	if err := r.read(ctx, tasks); err != nil {
		return err
	}
	m := r.newRemoval(tasks, intent)
	stages := byStage(tasks)
	containers := stages[stage.Containers]
	contents := stages[stage.Containers+1:]
	if err := m.reviewContents(ctx, slices.Concat(contents...)); err != nil {
		return err
	}
	var bound []*task
	for _, tasks := range slices.Backward(contents) {
		claims, err := m.stayingClaims(ctx, tasks)
		if err != nil {
			return err
		}
		bound = append(bound, filter(tasks, func(t *task) bool { return claims[t] != nil })...)
		if err := m.removeStage(ctx, filter(tasks, func(t *task) bool { return claims[t] == nil })); err != nil {
			return err
		}
	}
	if err := m.reviewContainers(ctx, containers); err != nil {
		return err
	}
	if err := m.removeStage(ctx, containers); err != nil {
		return err
	}
	return m.removeBoundVolumes(ctx, bound)
}

// removal is the deletion of some of a resource's objects.
type removal struct {
	*run
	gate    deletion.Gate
	reviews map[types.UID]deletion.Review
	// stillDeclared are the objects that this apply has written or read, perhaps under another name.
	stillDeclared map[types.UID]bool
	// claims holds the PVC of each PersistentVolume that is spared because that PVC stays.
	claims map[*task]*unstructured.Unstructured
}

// newRemoval prepares the removal of the tasks' objects. The caller must have read those objects.
func (r *run) newRemoval(tasks []*task, intent deletion.Intent) *removal {
	m := &removal{run: r, gate: r.gate(intent), stillDeclared: map[types.UID]bool{}}
	for _, t := range r.tasks {
		if t.live != nil {
			m.stillDeclared[t.live.GetUID()] = true
		}
	}
	for _, t := range tasks {
		if t.live != nil && !t.isTerminating() && !m.wantsDeleted(t) {
			m.gate.Staying = append(m.gate.Staying, t.ref.ID())
		}
	}
	return m
}

// wantsDeleted reports whether the object is deleted if the gate allows it.
func (m *removal) wantsDeleted(t *task) bool {
	return m.owns(t) && !t.isTerminating() && !m.stillDeclared[t.live.GetUID()] && !m.keeps(t.live)
}

func (m *removal) review(ctx context.Context, tasks []*task) (err error) {
	var objects []*unstructured.Unstructured
	for _, t := range filter(tasks, m.wantsDeleted) {
		objects = append(objects, t.live)
	}
	m.reviews, err = m.gate.Review(ctx, objects...)
	return err
}

func (m *removal) reviewOf(t *task) deletion.Review { return m.reviews[t.live.GetUID()] }

// refusals returns an error for each reviewed object that the gate refuses to delete.
func (m *removal) refusals(tasks []*task, verb string) error {
	var errs []error
	for _, t := range filter(tasks, m.wantsDeleted) {
		if review := m.reviewOf(t); review.Verdict() == deletion.Refuse {
			errs = append(errs, review.Err(verb))
		}
	}
	return errors.Join(errs...)
}

// reviewContents reviews the objects other than Namespaces and CRDs. For the later review of Namespaces and CRDs, it
// tells the gate which objects stay and which StatefulSets are deleted.
func (m *removal) reviewContents(ctx context.Context, tasks []*task) error {
	if err := m.review(ctx, tasks); err != nil {
		return err
	}
	if err := m.refusals(tasks, "delete"); err != nil {
		return err
	}
	for _, t := range tasks {
		switch {
		case m.wantsDeleted(t) && m.reviewOf(t).Verdict() == deletion.Spare:
			m.gate.Staying = append(m.gate.Staying, t.ref.ID())
		case m.wantsDeleted(t) || t.live == nil || t.isTerminating():
			m.addPVCTemplates(t)
		}
	}
	return nil
}

// addPVCTemplates lets the PVCs that a StatefulSet leaves behind be deleted with their Namespace. In a
// destroy, that Namespace may belong to another resource.
func (m *removal) addPVCTemplates(t *task) {
	names := t.previous.PVCTemplates
	if t.live != nil {
		names = deletion.PVCTemplateNames(t.live)
	}
	for _, name := range names {
		template := deletion.PVCTemplate{StatefulSet: t.id, Name: name}
		m.gate.Templates = append(m.gate.Templates, template)
		if m.gate.Intent == deletion.Destroy {
			m.siblings.AddPVCTemplate(template)
		}
	}
}

// reviewContainers reviews Namespaces and CRDs. In a destroy, it first gives other resources time to delete their
// objects from them, because the configuration may lack the dependencies that would order the destroys.
func (m *removal) reviewContainers(ctx context.Context, containers []*task) error {
	if m.gate.Intent != deletion.Destroy {
		return m.review(ctx, containers)
	}
	mayBeEmptied := func(t *task) bool {
		review := m.reviewOf(t)
		return review.Verdict() == deletion.Spare && len(review.Kept) == 0 && !review.Unlisted
	}
	for {
		var destroyed int
		destroyed, m.gate.Templates = m.siblings.Progress()
		if err := m.review(ctx, containers); err != nil {
			return err
		}
		if !slices.ContainsFunc(filter(containers, m.wantsDeleted), mayBeEmptied) {
			return nil
		}
		if !m.siblings.AwaitAnotherDestroy(ctx, destroyed) {
			return nil
		}
	}
}

// stayingClaims returns the PVC of each PersistentVolume whose deletion would hang.
func (m *removal) stayingClaims(ctx context.Context, tasks []*task) (map[*task]*unstructured.Unstructured, error) {
	claims := map[*task]*unstructured.Unstructured{}
	for _, t := range filter(tasks, m.wantsDeleted) {
		claim, err := m.gate.StayingClaim(ctx, t.live)
		if err != nil {
			return nil, m.objectError(t, err)
		}
		if claim != nil {
			claims[t] = claim
		}
	}
	return claims, nil
}

// removeBoundVolumes spares the volumes whose PVCs stay. A destroy first gives other resources time to delete those.
func (m *removal) removeBoundVolumes(ctx context.Context, volumes []*task) (err error) {
	for {
		destroyed, _ := m.siblings.Progress()
		if m.claims, err = m.stayingClaims(ctx, volumes); err != nil {
			return err
		}
		mayBeFreed := len(m.claims) > 0 && m.gate.Intent == deletion.Destroy
		if !mayBeFreed || !m.siblings.AwaitAnotherDestroy(ctx, destroyed) {
			return m.removeStage(ctx, volumes)
		}
	}
}

func (m *removal) removeStage(ctx context.Context, tasks []*task) error {
	err := m.each(tasks, func(t *task) error {
		return m.retryOnConflict(ctx, t, func() error {
			done, err := m.removeOne(ctx, t)
			if err == nil && done {
				m.forget(t)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	terminating := filter(tasks, func(t *task) bool { return m.isRecorded(t.id) })
	if err := m.waitUntilGone(ctx, terminating); err != nil {
		return err
	}
	for _, t := range terminating {
		m.forget(t)
	}
	return nil
}

// forget drops an object from the inventory, and frees its name for the next resource that declares it.
func (m *removal) forget(t *task) {
	m.deleteRecord(t.id)
	m.siblings.Unreserve(t.ref.ID(), m.inventory.Owner)
}

// removeOne deletes or disowns an object, or removes our patch from it. If done is false, the object is terminating,
// and the caller must wait until it is gone.
func (m *removal) removeOne(ctx context.Context, t *task) (done bool, err error) {
	switch {
	case t.live == nil || m.stillDeclared[t.live.GetUID()]:
		return true, nil
	case !m.owns(t):
		return true, ignoreNotFound(m.removeUnowned(ctx, t))
	case m.keeps(t.live):
		return true, ignoreNotFound(m.patchMetadata(ctx, t, ownership.KeepPatch()))
	case t.isTerminating():
		return false, nil
	default:
		return m.deleteOrSpare(ctx, t)
	}
}

func (m *removal) removeUnowned(ctx context.Context, t *task) error {
	if managedfields.Manages(t.live, m.patchManager()) && !m.Keep {
		return m.unapply(ctx, t, m.patchManager())
	}
	if t.hadMode(inventory.Owned) && t.previous.UID != "" {
		m.warn(notOwnedSummary, t.id.String())
	}
	return nil
}

// deleteOrSpare deletes the object, or abandons it if the verdict is Spare. The delete has a resourceVersion
// precondition, so it fails if the object has changed since its owner was checked.
func (m *removal) deleteOrSpare(ctx context.Context, t *task) (done bool, err error) {
	review, isReviewed := m.reviews[t.live.GetUID()]
	if !isReviewed { // It has been created again since the review.
		if review, err = m.gate.ReviewOne(ctx, t.live); err != nil {
			return false, err
		}
	}
	var why string
	switch {
	case review.Verdict() == deletion.Spare:
		why = review.WhySpared()
	case m.claims[t] != nil:
		why = t.id.String() + " is bound to " + object.IDOf(m.claims[t]).String() + ", which stays"
	default:
		return review.Execute(ctx, t.ref, t.live.GetResourceVersion())
	}
	if err := m.patchMetadata(ctx, t, abandonPatch()); err != nil {
		return false, err
	}
	m.warn(sparedSummary, why)
	return true, nil
}
