package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
