// Package deletion is the one gate that every deletion passes. It asks the cluster what a deletion
// would take with it, and then allows, spares or refuses. No other package sends a DELETE.
package deletion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Gate judges the deletions of one operation on one resource.
type Gate struct {
	Client        *kube.Client
	Intent        Intent
	AllowDataLoss bool

	GracePeriodSeconds *int64
	// Propagation is Background if empty: the server's default would orphan a Job's pods.
	Propagation metav1.DeletionPropagation

	// Owns, unless nil, reports whether another object is the resource's own. It may be given only metadata.
	Owns func(*unstructured.Unstructured) bool
	// Staying are objects that the resource still declares or uses.
	Staying []object.ID
	// Templates are those of StatefulSets that go, or have gone, in the same run. Their PVCs count as ours.
	Templates []ClaimTemplate
}

// Review is the verdict on one object. Only a review can delete.
type Review struct {
	Cascade
	id      object.ID
	uid     types.UID
	verdict Verdict
	gate    Gate
}

// Review judges objects that are to be deleted together. It writes nothing.
func (g Gate) Review(ctx context.Context, objects ...*unstructured.Unstructured) (map[types.UID]Review, error) {
	cascades, err := newSearch(g, objects).run(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding out what a deletion would take with it: %w", err)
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

// Err says why the object is not deleted, or is nil if it may be. The verb is such as "delete" or "recreate".
func (r Review) Err(verb string) error {
	switch {
	case r.verdict == Allow:
		return nil
	case len(r.Kept) > 0:
		return fmt.Errorf("cannot %s %s, as that would delete what is to be kept: %s", verb, r.id, object.Enumerate(r.Kept))
	}
	others := r.Cascade
	others.Data = slices.DeleteFunc(slices.Clone(r.Data), func(id object.ID) bool { return id == r.id })
	refusal := &DataLossError{Change: verb, Objects: []object.ID{r.id}}
	if len(others.Data)+len(others.Foreign) > 0 || others.Unlisted {
		refusal.Along = others.String()
	}
	return refusal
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

// Pass reviews one object and deletes it, whatever its status has become meanwhile.
func (g Gate) Pass(ctx context.Context, ref kube.Ref, live *unstructured.Unstructured) error {
	review, err := g.ReviewOne(ctx, live)
	if err != nil {
		return err
	}
	_, err = review.Execute(ctx, ref, "")
	return err
}

// DataLossError refuses a change that would cost data.
type DataLossError struct {
	// Change completes "this would", such as "delete".
	Change  string
	Objects []object.ID
	// Along, unless empty, names what would go with them.
	Along  string
	Advice string
}

func (e *DataLossError) Error() string {
	loss := "and the data in it would be lost"
	if e.Along != "" {
		loss = "and with it " + e.Along
	}
	text := fmt.Sprintf("this would %s %s, %s. If that is meant, set allow_data_loss = true.",
		e.Change, object.Enumerate(e.Objects), loss)
	if e.Advice != "" {
		text += " " + e.Advice
	}
	return text
}
