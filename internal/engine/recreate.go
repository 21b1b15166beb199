package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

var immutability = regexp.MustCompile(`immutable|(may not|cannot) (be )?change|updates to .* forbidden`)

// fieldsForcingRecreation returns the changed immutable fields if the server refused an update of
// our own object for immutability. The table and the server must agree before anything is deleted.
func (r *run) fieldsForcingRecreation(t *task, rejection error) []string {
	var blamed []string
	for _, cause := range causesOf(rejection) {
		if immutability.MatchString(cause.Message) {
			blamed = append(blamed, "."+cause.Field)
		}
	}
	if len(blamed) == 0 || t.common || (t.action != ownership.Update && t.action != ownership.Resume) {
		return nil
	}
	if fields := t.editedImmutables(r.inventory.Owner); len(fields) > 0 {
		return fields
	}
	if fields := t.differingImmutables(); len(fields) > 0 {
		return fields
	}
	return t.blamedImmutables(blamed)
}

// causesOf returns what a server found invalid.
func causesOf(rejection error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](rejection); ok && apierrors.IsInvalid(status) && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}

// guardRecreation needs no cluster.
func (r *run) guardRecreation(t *task, fields []string) error {
	changed := strings.Join(fields, ", ")
	if r.isMoved(t) {
		return fmt.Errorf("%s is being moved from another provider, which must recreate nothing, but this is immutable and differs: %s. "+
			"Declare it as the object has it, or list it in ignore_fields", t.id, changed)
	}
	if r.isKeptByPartner(t.declared) || (t.live != nil && r.isKeptByPartner(t.live)) {
		return fmt.Errorf("%s is never deleted, so it cannot be recreated, but this is immutable and differs: %s", t.id, changed)
	}
	if r.AllowDataLoss {
		return nil
	}
	if err := t.guardClaimTemplates(); err != nil {
		return err
	}
	holdsData := deletion.HoldsData(t.declared) || (t.live != nil && deletion.HoldsData(t.live))
	if !holdsData || t.keepsPods(fields) {
		return nil
	}
	advice := "It cannot be updated, as this is immutable: " + changed
	return &deletion.DataLossError{Change: "recreate", Objects: []object.ID{t.id}, Advice: advice}
}

// recreation is the replacement of one object, after every check that can be made beforehand.
type recreation struct {
	review deletion.Review
	old    *unstructured.Unstructured
	// content is what we declare, and whole has others' fields too.
	content, whole *unstructured.Unstructured
	// others are the managed fields for those.
	others []map[string]any
	growth []claimGrowth
}

// prepareRecreation writes nothing.
func (r *run) prepareRecreation(ctx context.Context, t *task, fields []string) (*recreation, error) {
	if err := r.guardRecreation(t, fields); err != nil {
		return nil, err
	}
	gate := r.gate(deletion.Prune)
	if t.keepsPods(fields) {
		gate.Propagation = metav1.DeletePropagationOrphan
	}
	review, err := gate.ReviewOne(ctx, t.live)
	if err != nil {
		return nil, err
	}
	if err := review.Err("recreate"); err != nil {
		return nil, err
	}
	c := &recreation{review: review, old: t.live, content: r.unconditionalContent(t)}
	c.whole, c.others = r.withOthersFields(t, c.content)
	if c.growth, err = r.planClaimGrowth(ctx, t); err != nil {
		return nil, err
	}
	return c, r.rehearseCreate(ctx, t, c.whole)
}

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

func (r *run) recreate(ctx context.Context, t *task, fields []string) error {
	c, err := r.prepareRecreation(ctx, t, fields)
	if err != nil {
		return err
	}
	if err := r.growClaims(ctx, c.growth); err != nil {
		return err
	}
	ctx, cancel := withOvertime(ctx) // Ctrl-C must not end it between the delete and the create.
	defer cancel()
	if err := r.deleteForRecreation(ctx, t, c); err != nil {
		return err
	}
	t.live = nil
	t.action = ownership.Create
	if err := r.createWhole(ctx, t, c); err != nil {
		return r.putBack(ctx, t, c.old, err)
	}
	return nil
}

func (r *run) deleteForRecreation(ctx context.Context, t *task, c *recreation) error {
	gone, err := c.review.Execute(ctx, t.ref, t.live.GetResourceVersion())
	if apierrors.IsConflict(err) { // A delete whose reply was lost conflicts with its own repetition.
		if current, getErr := r.client.Get(ctx, t.ref); getErr == nil && (current == nil || current.GetDeletionTimestamp() != nil) {
			gone, err = current == nil, nil
		}
	}
	if err != nil || gone {
		return err
	}
	if err := r.awaitGone(ctx, []*task{t}); err != nil {
		return err
	}
	if t.live != nil {
		return errors.New("it was deleted to be recreated, but something else has created it again")
	}
	return nil
}

// withOvertime returns a context that ends a little later than ctx.
func withOvertime(ctx context.Context) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(10*time.Second, cancel) })
	return extended, func() {
		stop()
		cancel()
	}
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

// unconditionalContent is for a write that does not depend on the version that we saw.
func (r *run) unconditionalContent(t *task) *unstructured.Unstructured {
	content := r.content(t)
	content.SetResourceVersion("")
	return content
}

// rehearseCreate makes sure that the new object is valid before the old one goes. The server
// looks for a namesake last, after validation and admission.
func (r *run) rehearseCreate(ctx context.Context, t *task, content *unstructured.Unstructured) error {
	content = content.DeepCopy()
	if t.id.GroupKind().String() == "Service" {
		dropHeldAllocations(object.Map(content.Object, "spec"), t.live)
	}
	_, err := r.client.Create(ctx, t.ref, content.Object, kube.WriteOptions{Manager: ownership.FieldManager, DryRun: true})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// dropHeldAllocations leaves out the address and ports that the old Service will give up.
func dropHeldAllocations(spec map[string]any, old *unstructured.Unstructured) {
	if address := object.Text(old.Object, "spec", "clusterIP"); address != "None" && spec["clusterIP"] == address {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
	for _, port := range object.Maps(spec, "ports") {
		for _, held := range object.Maps(old.Object, "spec", "ports") {
			if port["nodePort"] == held["nodePort"] {
				delete(port, "nodePort")
			}
		}
	}
}
