package engine

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// State does not know what a killed update has added. So an update first notes its new objects in a journal
// on one that state knows, and a refresh follows each journal that differs from the one on record.
// A release needs none, as Helm's history does the same.

const orphanFinding = "left by an apply that was killed"

// journalAdditions is given the objects that will be pruned, which carry the journal if no other can.
func (r *run) journalAdditions(ctx context.Context, pruned []*task) error {
	added := filter(r.tasks, func(t *task) bool { return t.previous == nil && t.action != ownership.Use })
	if r.creating || r.Release != "" || len(added) == 0 {
		return nil
	}
	canCarry := func(t *task) bool { return t.previous != nil && t.live != nil && !t.isTerminating() && r.owns(t) }
	carriers := filter(r.tasks, canCarry)
	if len(carriers) == 0 {
		carriers = filter(pruned, canCarry)
	}
	carrier := bestCarrier(carriers, r.inventory.Owner)
	if carrier == nil {
		return nil
	}
	return r.each([]*task{carrier}, func(t *task) error {
		return r.onCurrent(ctx, t, func() error {
			if !canCarry(t) {
				return nil
			}
			return r.writeJournal(ctx, t, idsOf(added))
		})
	})
}

func (r *run) writeJournal(ctx context.Context, carrier *task, added []object.ID) error {
	record, _ := r.recall(carrier.id)
	j := journalOn(carrier.live)
	isFollowed := r.journalHash(carrier.live) == record.Journal || j.isEmpty()
	if isFollowed { // What the refresh has found may not be saved yet, so only the entries without an object can go.
		recorded := r.inventory.IDs()
		j.Objects = slices.DeleteFunc(j.Objects, func(entry object.ID) bool {
			return !slices.ContainsFunc(recorded, func(id object.ID) bool { return covers(entry, id) })
		})
	}
	j.add(added...)
	j.Nonce = rand.Text()[:8]
	err := r.editMetadata(ctx, carrier, map[string]any{"annotations": map[string]any{journalAnnotation: j.String()}})
	if err == nil && isFollowed {
		record.Journal = r.journalHash(carrier.live)
		r.remember(carrier.id, record)
	}
	return err
}

func (r *run) journalHash(live *unstructured.Unstructured) string {
	if text := annotationOf(live, journalAnnotation); text != "" {
		return drift.Hash(r.inventory.Owner, text)
	}
	return ""
}

// FindOrphans adds to an inventory what killed applies have left, for a destroy that had no refresh.
func (e *Engine) FindOrphans(ctx context.Context, inventory Inventory) (Inventory, error) {
	ctx = kube.WithPatience(ctx, kube.Long)
	r := e.newRun(inventory, Policy{})
	r.tasks = r.tasksFor(inventory.IDs())
	if err := r.survey(ctx, r.tasks); err != nil {
		return inventory, err
	}
	_, err := r.findOrphans(ctx, true)
	return r.inventory, err
}

// findOrphans records and returns them. If none of our objects is left to carry a journal, it can search every kind.
func (r *run) findOrphans(ctx context.Context, maySearch bool) (orphans []object.ID, err error) {
	owned := filter(r.tasks, func(t *task) bool { return t.live != nil && r.owns(t) })
	owners := []string{r.inventory.Owner}
	var entries []object.ID
	for _, t := range owned {
		if hash := r.journalHash(t.live); hash != t.previous.Journal {
			j := journalOn(t.live)
			entries = append(entries, j.Objects...)
			owners = append(owners, j.Resumed...)
			t.previous.Journal = hash
			r.remember(t.id, *t.previous)
		}
	}
	if len(owned) == 0 && maySearch {
		if entries, err = r.searchByLabel(ctx); err != nil {
			return nil, err
		}
	}
	found, err := r.lookUp(ctx, entries)
	known := map[object.ID]*task{}
	for _, t := range r.tasks {
		known[t.ref.ID()] = t
	}
	for _, live := range found {
		id := object.IDOf(live)
		record := r.foundRecordOf(live)
		switch t := known[id]; {
		case t != nil && t.previous.UID == "" && isWrittenBy(live, owners...): // It is known by name alone.
			*t.previous = record
			r.remember(t.id, record)
			continue
		case t != nil:
			continue
		case drift.Manages(live, r.patchManager()):
			record.Mode, record.FormerOwner = Patched, ""
		case !isWrittenBy(live, owners...):
			continue
		}
		r.remember(id, record)
		orphans = append(orphans, id)
	}
	slices.SortFunc(orphans, object.ID.Compare)
	return slices.Compact(orphans), err
}

// searchByLabel shares its requests between resources: on a rebuilt cluster, all of them search.
func (r *run) searchByLabel(ctx context.Context) (ids []object.ID, _ error) {
	namespaces := []string{metav1.NamespaceAll}
	for _, id := range r.inventory.IDs() {
		namespaces = append(namespaces, id.Namespace) // In case we may not list all at once.
	}
	slices.Sort(namespaces)
	namespaces = slices.Compact(namespaces)
	search := sync.OnceValues(func() ([]*unstructured.Unstructured, error) {
		return r.client.ListEveryKind(ctx, namespaces, kube.Query{LabelSelector: ownership.Label, MetadataOnly: true})
	})
	shared, _ := r.searches.LoadOrStore(strings.Join(namespaces, " "), search)
	labelled, err := shared.(func() ([]*unstructured.Unstructured, error))()
	for _, live := range labelled {
		if ownership.OwnerOf(live) == r.inventory.Owner {
			ids = append(ids, object.IDOf(live))
		}
	}
	return ids, err
}
