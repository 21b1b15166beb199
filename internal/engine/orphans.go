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
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/journal"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// An orphan is an object that an update created before it was killed, so state does not list it. To find orphans, an
// update first lists its new objects in a journal on an object that state does list. A refresh then looks up the
// entries of any journal that has changed. A Helm release needs no journal, because its release history lists the
// objects.

func (r *run) usesJournal() bool { return r.helmRelease() == "" }

// journalAdditions lists an update's new objects in a journal annotation. It puts the annotation on a declared object
// that already exists or, if there is none, on an object that is about to be pruned.
func (r *run) journalAdditions(ctx context.Context, pruned []*task) error {
	added := filter(r.tasks, func(t *task) bool { return t.previous == nil && t.action != ownership.Use })
	if r.creating || !r.usesJournal() || len(added) == 0 {
		return nil
	}
	canCarry := func(t *task) bool { return t.previous != nil && r.owns(t) && !t.isTerminating() }
	candidates := filter(r.tasks, canCarry)
	if len(candidates) == 0 {
		candidates = filter(pruned, canCarry)
	}
	carrier := bestJournalCarrier(candidates, r.inventory.Owner)
	if carrier == nil {
		return nil
	}
	r.journalCarrier = carrier
	err := r.retryOnConflict(ctx, carrier, func() error {
		if !canCarry(carrier) {
			return nil
		}
		return r.writeJournal(ctx, carrier, idsOf(added))
	})
	if err != nil {
		return r.objectError(carrier, err)
	}
	return nil
}

func (r *run) writeJournal(ctx context.Context, carrier *task, added []object.ID) error {
	record, _ := r.record(carrier.id)
	j := journal.Read(carrier.live)
	wasLookedUp := r.journalHash(carrier.live) == record.Journal || j.IsEmpty()
	if wasLookedUp {
		// The orphans that the refresh found may not be in saved state yet, so their entries must stay.
		recorded := r.inventory.IDs()
		isObsolete := func(entry object.ID) bool { return !journal.MatchesAny(entry, recorded) }
		j.Objects = slices.DeleteFunc(j.Objects, isObsolete)
	}
	j.Add(added...)
	j.Nonce = rand.Text()[:8]
	annotations := map[string]any{ownership.JournalAnnotation: j.String()}
	err := r.patchMetadata(ctx, carrier, map[string]any{"annotations": annotations})
	if err == nil && wasLookedUp {
		record.Journal = r.journalHash(carrier.live)
		r.setRecord(carrier.id, record)
	}
	return err
}

func (r *run) journalHash(live *unstructured.Unstructured) string {
	text := ownership.AnnotationOf(live, ownership.JournalAnnotation)
	if text == "" {
		return ""
	}
	return drift.Hash(r.inventory.Owner, text)
}

// FindOrphans returns the inventory extended by the objects that killed applies have left on the cluster. A destroy
// calls it because Terraform may destroy without a refresh.
func (e *Engine) FindOrphans(ctx context.Context, inv inventory.Inventory) (inventory.Inventory, error) {
	ctx = kube.WithRetryPolicy(ctx, kube.LongRetry)
	r := e.newRun(inv, Policy{})
	r.tasks = r.recordedTasks(inv.IDs())
	if err := r.read(ctx, r.tasks); err != nil {
		return inv, err
	}
	_, err := r.findOrphans(ctx, true)
	return r.inventory, err
}

// findOrphans records the orphans and returns their names. If no object is left to carry a journal and
// maySearch is true, it searches every kind for the owner label.
func (r *run) findOrphans(ctx context.Context, maySearch bool) (orphans []object.ID, err error) {
	entries, owners := r.readNewJournals()
	if maySearch && !slices.ContainsFunc(r.tasks, r.owns) {
		if entries, err = r.searchByLabel(ctx); err != nil {
			return nil, err
		}
	}
	found, err := journal.Find(ctx, r.client, entries...)
	recorded := map[object.ID]*task{}
	for _, t := range r.tasks {
		recorded[t.ref.ID()] = t
	}
	for _, live := range found {
		id := object.IDOf(live)
		record := r.foundRecord(nil, live)
		switch t := recorded[id]; {
		case t != nil:
			if t.previous.UID == "" && journal.WrittenBy(live, owners...) { // The record had only its name.
				*t.previous = record
				r.setRecord(t.id, record)
			}
			continue
		case managedfields.Manages(live, r.patchManager()):
			record.Mode = inventory.Patched
			record.FormerOwner = ""
		case !journal.WrittenBy(live, owners...):
			continue
		}
		r.setRecord(id, record)
		orphans = append(orphans, id)
	}
	slices.SortFunc(orphans, object.ID.Compare)
	return slices.Compact(orphans), err
}

// readNewJournals returns the entries of the journals that have changed since they were recorded, and the
// owners whose objects belong to this resource. It records those journals as read.
func (r *run) readNewJournals() (entries []object.ID, owners []string) {
	owners = []string{r.inventory.Owner}
	for _, t := range filter(r.tasks, r.owns) {
		hash := r.journalHash(t.live)
		if hash == t.previous.Journal {
			continue
		}
		j := journal.Read(t.live)
		entries = append(entries, j.Objects...)
		owners = append(owners, j.Resumed...)
		t.previous.Journal = hash
		r.setRecord(t.id, *t.previous)
	}
	return entries, owners
}

// searchByLabel finds the objects of any kind that have this resource's owner label. Resources share the list requests,
// because on a rebuilt cluster every resource searches.
func (r *run) searchByLabel(ctx context.Context) (ids []object.ID, _ error) {
	namespaces := []string{metav1.NamespaceAll}
	for _, id := range r.inventory.IDs() {
		namespaces = append(namespaces, id.Namespace) // The credentials may not allow a cluster-wide list.
	}
	slices.Sort(namespaces)
	namespaces = slices.Compact(namespaces)
	search := sync.OnceValues(func() ([]*unstructured.Unstructured, error) {
		return r.client.ListAllKinds(
			ctx,
			namespaces,
			kube.ListOptions{LabelSelector: ownership.Label, MetadataOnly: true},
		)
	})
	shared, _ := r.labelSearches.LoadOrStore(strings.Join(namespaces, " "), search)
	labelled, err := shared.(func() ([]*unstructured.Unstructured, error))()
	for _, live := range labelled {
		if ownership.OwnerOf(live) == r.inventory.Owner {
			ids = append(ids, object.IDOf(live))
		}
	}
	return ids, err
}
