package engine

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// recordOf describes a task's object as the server has just returned it.
func (r *run) recordOf(t *task) Record {
	record := r.unconfirmedRecordOf(t)
	record.Digest = drift.Hash(r.inventory.Owner, t.digest)
	record.Revision = t.revision()
	if record.Mode == Used {
		return record
	}
	record.UID = string(t.live.GetUID())
	record.ResourceVersion = t.live.GetResourceVersion()
	record.Release = new(ownership.ReleaseOf(t.live))
	record.Ignored = t.ignored
	record.Immutable = immutableHashes(r.inventory.Owner, t.tracked)
	record.Baseline = r.tracker(record).Record(r.withoutInjected(t.live))
	record.HoldsData = r.wouldLoseData(t.live)
	if current, _ := r.recall(t.id); annotationOf(t.live, journalAnnotation) != "" {
		record.Journal = current.Journal
	}
	return record
}

// unconfirmedRecordOf is enough to find an object again if our write did reach it.
func (r *run) unconfirmedRecordOf(t *task) Record {
	return Record{
		Mode:           r.modeOf(t),
		Version:        t.ref.Version,
		Namespaced:     t.ref.Namespaced,
		Confidential:   t.confidential,
		HoldsData:      r.wouldLoseData(t.declared),
		ClaimTemplates: deletion.TemplateNames(t.declared),
	}
}

// foundRecordOf describes an object that is ours, although no apply has recorded it.
func (r *run) foundRecordOf(live *unstructured.Unstructured) Record {
	record := Record{
		Version:        live.GroupVersionKind().Version,
		Namespaced:     live.GetNamespace() != "",
		UID:            string(live.GetUID()),
		Confidential:   live.GroupVersionKind().GroupKind() == object.Secret,
		HoldsData:      r.wouldLoseData(live),
		ClaimTemplates: deletion.TemplateNames(live),
	}
	if owner := ownership.OwnerOf(live); owner != r.inventory.Owner {
		record.FormerOwner = owner
	}
	return record
}
