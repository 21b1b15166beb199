// Package deletion is the gate that every deletion passes. It asks the cluster which other objects a deletion would
// delete. It then allows the deletion, skips it ("spares" the object), or fails. No other package sends a DELETE.
package deletion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Options are sent with each DELETE.
type Options struct {
	GracePeriodSeconds *int64
	// Propagation defaults to Background. The server's own default would orphan a Job's pods.
	Propagation metav1.DeletionPropagation
}

// Gate reviews the deletions of one operation on one resource.
type Gate struct {
	Options
	Client        *kube.Client
	Kinds         DataKinds
	Intent        Intent
	AllowDataLoss bool

	// Owns, if set, reports whether the resource owns an object. The object may have only its metadata.
	Owns func(*unstructured.Unstructured) bool
	// Staying are the objects that the resource still declares or uses.
	Staying []object.ID
	// Templates are the volumeClaimTemplates of the StatefulSets that the same run deletes. The PVCs made from these
	// templates count as the resource's own.
	Templates []PVCTemplate
}

// Review is the verdict on one object. An object can be deleted only through its review.
type Review struct {
	Cascade
	id      object.ID
	uid     types.UID
	verdict Verdict
	gate    Gate
}

// Review decides on objects that are to be deleted together. It writes nothing.
func (g Gate) Review(ctx context.Context, objects ...*unstructured.Unstructured) (map[types.UID]Review, error) {
	cascades, err := newSearch(g, objects).run(ctx)
	if err != nil {
		return nil, fmt.Errorf("checking what else a deletion would delete: %w", err)
	}
	reviews := make(map[types.UID]Review, len(objects))
	for _, live := range objects {
		cascade := *cascades[live.GetUID()]
		reviews[live.GetUID()] = Review{
			Cascade: cascade,
			id:      object.IDOf(live),
			uid:     live.GetUID(),
			verdict: cascade.Judge(g.Intent, g.AllowDataLoss),
			gate:    g,
		}
	}
	return reviews, nil
}

// ReviewOne is Review for a single object.
func (g Gate) ReviewOne(ctx context.Context, live *unstructured.Unstructured) (Review, error) {
	reviews, err := g.Review(ctx, live)
	return reviews[live.GetUID()], err
}

// Verdict returns the gate's answer.
func (r Review) Verdict() Verdict { return r.verdict }

// Err says why the object may not be deleted, or returns nil if it may. The verb is "delete" or "recreate".
func (r Review) Err(verb string) error {
	switch {
	case r.verdict == Allow:
		return nil
	case len(r.Kept) > 0:
		return fmt.Errorf("cannot %s %s, because that would delete objects that must be kept: %s",
			verb, r.id, object.JoinIDs(r.Kept))
	}
	others := r.Cascade
	others.Data = slices.DeleteFunc(slices.Clone(r.Data), func(id object.ID) bool { return id == r.id })
	refusal := &DataLossError{Change: verb, Objects: []object.ID{r.id}}
	if len(others.Data)+len(others.Foreign) > 0 || others.isIncomplete() {
		refusal.Along = others.String()
	}
	if len(r.Denied) > 0 {
		refusal.Advice = "To let the provider check what it owns, grant " + strings.Join(r.Denied, ", ") + "."
	}
	return refusal
}

// WhySpared explains the verdict Spare to the user. It names the data or objects that the deletion would destroy.
func (r Review) WhySpared() string {
	cascade := r.Cascade
	if r.gate.Intent == CleanUp {
		if slices.Contains(cascade.Data, r.id) {
			return r.id.String() + " holds data"
		}
		if len(cascade.Denied) > 0 {
			return r.id.String() + " may own data. To let the provider check, grant " + strings.Join(r.Denied, ", ")
		}
		return r.id.String() + " holds " + cascade.String()
	}
	cascade.Data = nil // The resource's own data does not stop a destroy.
	text := r.id.String() + " holds " + cascade.String()
	if len(cascade.Kept) == 0 {
		text += ". To delete it anyway, apply allow_data_loss = true before the destroy"
	}
	return text
}

// Execute deletes the reviewed object if the verdict allows it, and reports whether it is gone already.
// Given a resource version, it fails with a conflict if the object has changed since.
func (r Review) Execute(ctx context.Context, ref kube.Ref, resourceVersion string) (gone bool, err error) {
	if r.gate.Client == nil {
		return false, errors.New("its deletion was not reviewed")
	}
	if err := r.Err("delete"); err != nil {
		return false, err
	}
	options := metav1.DeleteOptions{
		Preconditions:      &metav1.Preconditions{UID: &r.uid},
		PropagationPolicy:  new(cmp.Or(r.gate.Propagation, metav1.DeletePropagationBackground)),
		GracePeriodSeconds: r.gate.GracePeriodSeconds,
	}
	if resourceVersion != "" {
		options.Preconditions.ResourceVersion = &resourceVersion
	}
	return r.gate.Client.Delete(ctx, ref, options)
}

// ReviewAndExecute reviews one object and deletes it, even if it has been updated since it was read.
func (g Gate) ReviewAndExecute(ctx context.Context, ref kube.Ref, live *unstructured.Unstructured) error {
	review, err := g.ReviewOne(ctx, live)
	if err != nil {
		return err
	}
	_, err = review.Execute(ctx, ref, "")
	return err
}

// DataLossError refuses a change that would lose data.
type DataLossError struct {
	// Change is the verb that follows "this would", such as "delete".
	Change  string
	Objects []object.ID
	// Along, if set, names what else would be deleted with the objects.
	Along  string
	Advice string
}

func (e *DataLossError) Error() string {
	loss := "and the data in it would be lost"
	if e.Along != "" {
		loss = "and with it " + e.Along
	}
	text := fmt.Sprintf("this would %s %s, %s. If that is intended, set allow_data_loss = true.",
		e.Change, object.JoinIDs(e.Objects), loss)
	if e.Advice != "" {
		text += " " + e.Advice
	}
	return text
}
