package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// controlPlane manages the fields that tie an object to what it had, such as a PVC's volume.
var controlPlane = []string{"kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet"}

// withOthersFields adds what others have set and we do not declare, such as an autoscaler's replicas.
func (r *run) withOthersFields(t *task, content *unstructured.Unstructured) (*unstructured.Unstructured, []map[string]any) {
	old := t.live.DeepCopy()
	old.SetFinalizers(nil)
	dropMarks(old)
	object.Normalize(old)
	for _, path := range immutablePathsOf(old, false) { // These are what is to change.
		path.Remove(old.Object)
	}
	entries := drift.EntriesOfOthers(t.live, slices.Concat(controlPlane, r.formerManagers(t), []string{ownership.FieldManager})...)
	whole := content.DeepCopy()
	drift.Fill(whole, old, entries)
	if text := annotationOf(t.live, journalAnnotation); text != "" && !r.creating {
		setMark(whole, "annotations", journalAnnotation, text)
	}
	return whole, entries
}

// createWhole makes the object with others' fields in one write, and then gives those back to their managers.
func (r *run) createWhole(ctx context.Context, t *task, c *recreation) error {
	if reflect.DeepEqual(c.whole, c.content) {
		c.content.SetResourceVersion(noSuchVersion)
		return r.unlessCreated(ctx, t, c.content, r.send(ctx, t, c.content))
	}
	if err := r.post(ctx, t, c.whole); err != nil {
		return err
	}
	if err := r.send(ctx, t, c.content); err != nil {
		return err
	}
	t.patchedOutsideApply = true
	if len(c.others) == 0 {
		return nil
	}
	return r.onCurrent(ctx, t, func() error {
		if t.live == nil {
			return errors.New("it was recreated, but something else has deleted it again")
		}
		entries := slices.DeleteFunc(object.Maps(t.live.Object, "metadata", "managedFields"), func(entry map[string]any) bool {
			return entry["manager"] == ownership.FieldManager && entry["operation"] != "Apply"
		})
		return r.editMetadata(ctx, t, map[string]any{"managedFields": slices.Concat(c.others, entries)})
	})
}

// post creates the object, and fails if there is a namesake.
func (r *run) post(ctx context.Context, t *task, content *unstructured.Unstructured) error {
	reply, err := r.client.Create(ctx, t.ref, content.Object, kube.WriteOptions{Manager: ownership.FieldManager})
	t.live = reply.Object
	return r.unlessCreated(ctx, t, content, err)
}

// unlessCreated returns the error of a create, unless only the reply to an earlier attempt was lost.
func (r *run) unlessCreated(ctx context.Context, t *task, content *unstructured.Unstructured, err error) error {
	if !kube.IsRejection(err) {
		return err
	}
	live, _ := r.client.Get(ctx, t.ref) // If this fails too, the first error stands.
	if live == nil || ownership.OwnerOf(live) != ownership.OwnerOf(content) {
		return err
	}
	t.live = live
	return nil
}

// putBack creates the old object again after the new one was refused, which no dry run can rule out.
// It leaves out a Job or a Pod, which would run again, and a PVC, whose volume has gone.
func (r *run) putBack(ctx context.Context, t *task, old *unstructured.Unstructured, refusal error) error {
	if t.live != nil || slices.Contains([]schema.GroupKind{object.Job, object.Pod, object.Claim}, t.id.GroupKind()) {
		return refusal
	}
	ctx, cancel := tidyUp(ctx)
	defer cancel()
	content := old.DeepCopy()
	content.SetResourceVersion("")
	content.SetUID("")
	delete(content.Object, "status")
	forAMoment := func(error) time.Duration { return 5 * time.Second } // A Service's address may not be free yet.
	err := kube.Retry(ctx, forAMoment, func() error { return r.post(ctx, t, content) })
	if err == nil {
		err = r.onCurrent(ctx, t, func() error {
			if t.live == nil {
				return errors.New("something else has deleted it again")
			}
			return r.editMetadata(ctx, t, map[string]any{"managedFields": old.GetManagedFields()})
		})
	}
	if err != nil {
		return &waitError{fmt.Errorf("%w\n\nThe old object could not be put back: %w", r.failure(t, refusal), r.failure(t, err))}
	}
	if record, recorded := r.recall(t.id); recorded {
		record.UID = string(t.live.GetUID())
		r.remember(t.id, record)
	}
	return &waitError{fmt.Errorf("%w\n\nThe old object was put back", r.failure(t, refusal))}
}
