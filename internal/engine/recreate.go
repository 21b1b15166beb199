package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

var immutability = regexp.MustCompile(`immutable|(may not|cannot) (be )?change|updates to .* forbidden`)

// fieldsForcingRecreation returns the changed immutable fields if the server refused an update of
// our own object for immutability. The table and the server must agree before anything is deleted.
func (r *run) fieldsForcingRecreation(t *task, rejection error) []string {
	immutable := slices.ContainsFunc(causesOf(rejection), func(c metav1.StatusCause) bool { return immutability.MatchString(c.Message) })
	if !immutable || t.common || (t.action != actionUpdate && t.action != actionResume) {
		return nil
	}
	if fields := t.editedImmutables(r.inventory.Owner); len(fields) > 0 {
		return fields
	}
	return t.differingImmutables()
}

// causesOf returns what a server found invalid.
func causesOf(rejection error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](rejection); ok && apierrors.IsInvalid(status) && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}

func (r *run) guardRecreation(t *task, fields []string) error {
	if r.isMoved(t) {
		return fmt.Errorf("%s is being moved from another provider, which must recreate nothing, but this is immutable and differs: %s. "+
			"Declare it as the object has it, or list it in ignore_fields", t.id, strings.Join(fields, ", "))
	}
	if r.isKeptByPartner(t.declared) || (t.live != nil && r.isKeptByPartner(t.live)) {
		return fmt.Errorf("%s is never deleted, so it cannot be recreated, but this is immutable and differs: %s", t.id, strings.Join(fields, ", "))
	}
	if precious := HoldsData(t.declared) || (t.live != nil && HoldsData(t.live)); !precious || r.AllowDataLoss {
		return nil
	}
	return &DataLossError{"recreate", []object.ID{t.id}, "It cannot be updated, as this is immutable: " + strings.Join(fields, ", ")}
}

func (r *run) recreate(ctx context.Context, t *task, fields []string) error {
	if err := r.guardRecreation(t, fields); err != nil {
		return err
	}
	content := r.unconditionalContent(t)
	if err := r.rehearseCreate(ctx, t); err != nil {
		return err
	}
	gone, err := r.client.Delete(ctx, t.ref, r.deleteOptions(t))
	if err == nil && !gone {
		err = r.awaitGone(ctx, []*task{t})
	}
	if err != nil {
		return err
	}
	if !gone && t.live != nil {
		return errors.New("it was deleted to be recreated, but something else has created it again")
	}
	t.live, t.action = nil, actionCreate
	return r.send(ctx, t, content)
}

// unconditionalContent is for a write that does not depend on the version that we saw.
func (r *run) unconditionalContent(t *task) *unstructured.Unstructured {
	content := r.content(t)
	content.SetResourceVersion("")
	return content
}

// rehearseCreate makes sure that the new object is valid before the old one goes. The server
// looks for a namesake last, after validation and admission.
func (r *run) rehearseCreate(ctx context.Context, t *task) error {
	content := r.unconditionalContent(t)
	if t.id.GroupKind().String() == "Service" {
		dropHeldAllocations(object.Map(content.Object, "spec"), t.live)
	}
	_, err := r.client.Create(ctx, t.ref, content.Object, kube.WriteOptions{Manager: FieldManager, DryRun: true})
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
