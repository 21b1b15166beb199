package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// journal says where an apply is about to write. It is put on the cluster first, so that the
// objects can be found if the process is killed before it saves state.
type journal struct {
	// Objects may have the wildcard as name, or as name and namespace.
	Objects []object.ID `json:"objects,omitempty"`
	// Resumed are the owners of unfinished creates that this create has taken over.
	Resumed []string `json:"resumed,omitempty"`
	// Keep says that the create has adopted objects or keeps them, so that whoever resumes it prunes nothing.
	Keep bool `json:"keep,omitempty"`
	// Nonce tells an update's journal from an earlier one with the same entries.
	Nonce string `json:"nonce,omitempty"`
}

const (
	wildcard = "*"
	// maxJournalEntries keeps the annotation small. Up to here, finding the objects needs no right to list.
	maxJournalEntries = 100
)

// journalOn returns an empty journal if the object has none that can be read.
func journalOn(live *unstructured.Unstructured) (j journal) {
	_ = json.Unmarshal([]byte(annotationOf(live, journalAnnotation)), &j)
	return j
}

func (j journal) String() string { return string(canonicalJSON(j)) }

func (j journal) isEmpty() bool { return len(j.Objects) == 0 && len(j.Resumed) == 0 && !j.Keep }

// add goes over to wildcards when there are too many names.
func (j *journal) add(ids ...object.ID) {
	j.Objects = append(j.Objects, ids...)
	for _, widen := range []func(*object.ID){
		func(id *object.ID) { id.Name = wildcard },
		func(id *object.ID) { id.Namespace = wildcard },
		nil,
	} {
		slices.SortFunc(j.Objects, object.ID.Compare)
		j.Objects = slices.Compact(j.Objects)
		if len(j.Objects) <= maxJournalEntries || widen == nil {
			return
		}
		for i := range j.Objects {
			widen(&j.Objects[i])
		}
	}
}

func covers(entry, id object.ID) bool {
	return entry.GroupKind() == id.GroupKind() &&
		(entry.Name == wildcard || entry.Name == id.Name) &&
		(entry.Namespace == wildcard || entry.Namespace == id.Namespace || id.Namespace == "")
}

// lookUp returns the objects that some entries of a journal stand for, as far as we may read them.
func (r *run) lookUp(ctx context.Context, entries []object.ID) (found []*unstructured.Unstructured, _ error) {
	var mutex sync.Mutex
	err := parallel.Each(entries, func(entry object.ID) error {
		objects, err := r.lookUpOne(ctx, entry)
		if err != nil && !kube.IsNotServed(err) && !apierrors.IsForbidden(err) {
			return fmt.Errorf("looking for %s, which an earlier apply may have left: %w", entry, err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		found = append(found, objects...)
		return nil
	})
	return found, err
}

func (r *run) lookUpOne(ctx context.Context, entry object.ID) ([]*unstructured.Unstructured, error) {
	resource, err := r.client.ResolveAnyVersion(ctx, entry.GroupKind().WithVersion(""))
	if err != nil {
		return nil, err
	}
	if entry.Name != wildcard {
		live, err := r.client.Get(ctx, resource.At(entry.Namespace, entry.Name))
		if live == nil {
			return nil, err
		}
		return []*unstructured.Unstructured{live}, nil
	}
	query := kube.Query{LabelSelector: ownership.Label}
	if entry.Namespace != wildcard {
		query.Namespace = entry.Namespace
	}
	list, err := r.client.List(ctx, resource, query)
	return list.Items, err
}

// isWrittenBy tells one of the owners' objects from one to which a controller has copied the label.
func isWrittenBy(live *unstructured.Unstructured, owners ...string) bool {
	return slices.Contains(owners, ownership.OwnerOf(live)) && live.GetDeletionTimestamp() == nil &&
		slices.Contains(drift.Managers(live), ownership.FieldManager)
}

// bestCarrier returns the object on which marks are most likely to last, and least likely to disturb.
func bestCarrier(tasks []*task, salt string) *task {
	cost := func(t *task) int {
		switch kind := t.id.GroupKind(); {
		case kind == object.Job || kind == object.Pod || len(t.editedImmutables(salt)) > 0:
			return int(stageCount)
		default:
			return int(stageOf(kind))
		}
	}
	if len(tasks) == 0 {
		return nil
	}
	return slices.MinFunc(tasks, func(a, b *task) int { return cost(a) - cost(b) })
}
