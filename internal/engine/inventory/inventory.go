// Package inventory is what a resource stores about its objects between runs. An inventory lives in
// Terraform's private state. It holds names, UIDs and salted hashes, and only those values that a plan may show.
package inventory

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Inventory lists a resource's objects. The zero value is for a resource that does not exist yet.
type Inventory struct {
	// Owner is the resource's id. It is the value of the owner label, and the salt of the hashes.
	Owner   string               `json:"-"`
	Records map[object.ID]Record `json:"records"`
	// Predecessor is the owner that the objects had when they were imported. The next apply relabels them.
	Predecessor string `json:"predecessor,omitempty"`
	// Unfinished is true if the last apply failed, so the next plan must not be empty.
	Unfinished bool `json:"unfinished,omitempty"`
	// Importing is true if the first apply after an import failed, so state still lacks the arguments.
	Importing bool `json:"importing,omitempty"`
	// Move is set when a moved block brings the state from another provider. It stays until an apply succeeds.
	Move *Move `json:"move,omitempty"`
	// Unverified is true if the last refresh was skipped because the cluster's settings were unknown.
	Unverified bool `json:"unverified,omitempty"`
	// Cluster is where the objects are. It is nil if that has not been recorded yet.
	Cluster *connection.Identity `json:"cluster,omitempty"`
	// Drifted lists the objects in which the last refresh found drift.
	Drifted []object.ID `json:"drifted,omitempty"`
	// Unplanned is what an apply refused to do because its plan did not list it. It stays until an apply succeeds.
	Unplanned Unplanned `json:"unplanned,omitzero"`
	// Chart is what the plan of a Helm release needs besides the records. The package helm defines its content.
	Chart json.RawMessage `json:"chart,omitempty"`
	// FromFailedCreate is true during an apply that resumes the objects of another resource's failed create.
	FromFailedCreate bool `json:"-"`
}

// Unplanned lists deletions and recreations.
type Unplanned struct {
	Deleted []object.ID `json:"deleted,omitempty"`
	// Recreated holds the fields that force each recreation.
	Recreated map[object.ID][]string `json:"recreated,omitempty"`
}

// Mode is how a resource relates to an object.
type Mode string

// The values of Mode.
const (
	// Owned objects are applied and deleted.
	Owned Mode = ""
	// Patched objects belong to someone else. The resource owns only the fields that it declares.
	Patched Mode = "patched"
	// Used objects are only read.
	Used Mode = "used"
	// Shared objects are applied by any number of resources, and never deleted.
	Shared Mode = "common"
)

// Record is what an inventory stores about one object.
type Record struct {
	Mode            Mode   `json:"mode,omitempty"`
	Version         string `json:"version,omitempty"`
	Namespaced      bool   `json:"namespaced,omitempty"`
	UID             string `json:"uid,omitempty"`
	ResourceVersion string `json:"resourceVersion,omitempty"`

	// Digest is a salted hash of the manifest that was applied. It is empty if no apply was confirmed.
	Digest string `json:"digest,omitempty"`
	// Exact is a salted hash of the manifest with its nulls and repeated keys. It differs from Digest only if that is
	// the hash of a FormerManifest. It is empty if it is not known yet that the object is exactly as declared.
	Exact string `json:"exact,omitempty"`
	// UndoneRemovals are the paths of the fields that the server put back after an apply had removed them. A refresh
	// looks for them only while Exact is empty.
	UndoneRemovals []string `json:"undoneRemovals,omitempty"`
	// Planned is the salted hash of the manifest that the plan showed, if a different manifest was applied.
	Planned  string `json:"planned,omitempty"`
	Revision int    `json:"revision,omitempty"`
	// Sensitive is true if the object is treated like a Secret.
	Sensitive bool `json:"confidential,omitempty"`

	Baseline *drift.Baseline `json:"baseline,omitempty"`
	Ignored  []object.Path   `json:"ignored,omitempty"`
	// DeclaredIgnores are the paths in Ignored that hide a part of the manifest.
	DeclaredIgnores []object.Path `json:"declaredIgnores,omitempty"`
	// HookFields are the undeclared fields that a Helm hook has added with kubectl, so they were not added by hand.
	HookFields []object.Path `json:"hookFields,omitempty"`
	// Immutable holds a salted hash of each immutable field that was declared.
	Immutable map[string]string `json:"immutable,omitempty"`

	// Manifest is the fieldtree of the manifest that was applied. It stays encoded until a plan needs it. It is nil if
	// it is not known yet.
	Manifest json.RawMessage `json:"manifest,omitempty"`
	// Found is Manifest with the live values that the last refresh found instead. It is nil if there were none.
	Found json.RawMessage `json:"found,omitempty"`
	// Missing is true if the last refresh did not find the object, and Foreign if it found it to be someone else's.
	Missing bool `json:"missing,omitempty"`
	Foreign bool `json:"foreign,omitempty"`
	// Observation is what the plan of a typed resource needs to know about the live object, if anything. The
	// resource's reconciler defines its content.
	Observation string `json:"observation,omitempty"`
	// Kept is true if the object's own labels or annotations stop it from being pruned.
	Kept bool `json:"kept,omitempty"`
	// HasOthersFields is true if other managers own the fields of an imported object, so that an apply removes none.
	HasOthersFields bool `json:"othersFields,omitempty"`

	// FormerOwner is the owner label that the object had when this resource resumed it. An apply clears the field.
	FormerOwner string `json:"formerOwner,omitempty"`
	// Release is the Helm release in the object's annotations at the last apply. It is nil if that is not known.
	Release *string `json:"release,omitempty"`
	// Journal is the hash of the object's journal annotation when its entries were last looked up.
	Journal string `json:"journal,omitempty"`

	HoldsData bool `json:"holdsData,omitempty"`
	// PVCTemplates are the names of a StatefulSet's volumeClaimTemplates.
	PVCTemplates []string `json:"claimTemplates,omitempty"`
	// Imported is true if the object has not been applied since it was imported or moved.
	Imported bool `json:"imported,omitempty"`
	// Expires is true for a Job that has completed, and that the TTL controller will delete.
	Expires bool `json:"expires,omitempty"`
}

// FromNames rebuilds an inventory from the objects' names alone, which is enough to delete them.
func FromNames(owner string, ids []object.ID, kinds deletion.DataKinds) Inventory {
	inv := Inventory{Owner: owner, Records: map[object.ID]Record{}}
	for _, id := range ids {
		inv.Records[id] = Record{Namespaced: id.Namespace != "", HoldsData: kinds.KindHoldsData(id.GroupKind())}
	}
	return inv
}

// Clone returns a copy whose records can be changed independently. Its Records is never nil.
func (i Inventory) Clone() Inventory {
	records := make(map[object.ID]Record, len(i.Records))
	maps.Copy(records, i.Records)
	i.Records = records
	return i
}

// EnsureOwner gives a new resource its id, and reports whether the resource is new.
func (i *Inventory) EnsureOwner() (isNew bool) {
	if i.Owner != "" {
		return false
	}
	i.Owner = ownership.NewID()
	return true
}

// FinishApply records how an apply ended, given the inventory from before the apply.
func (i *Inventory) FinishApply(prior Inventory, err error) {
	failed := err != nil
	i.Unfinished = failed
	i.Importing = failed && prior.IsImported()
	i.Unverified = false
	i.Drifted = nil
	i.Predecessor = ""
	if failed {
		i.Predecessor = prior.Predecessor
	} else {
		i.Unplanned = Unplanned{}
	}
}

// IDs returns the names of the objects in order.
func (i Inventory) IDs() []object.ID {
	return slices.SortedFunc(maps.Keys(i.Records), object.ID.Compare)
}

// HoldingData returns the named objects that the resource owns and that hold data.
func (i Inventory) HoldingData(ids []object.ID) []object.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id object.ID) bool {
		return !i.Records[id].HoldsData || i.Records[id].Mode != Owned
	})
}

// IsImported reports whether the resource has had no successful apply since it was imported.
func (i Inventory) IsImported() bool {
	return i.Importing || slices.ContainsFunc(i.IDs(), func(id object.ID) bool { return i.Records[id].Imported })
}

// IsConfirmed reports whether the last apply of every object is known to have reached the cluster.
func (i Inventory) IsConfirmed() bool {
	return !slices.ContainsFunc(i.IDs(), func(id object.ID) bool { return i.Records[id].Digest == "" })
}

// MayBeOutdated reports whether any object may have been applied as a FormerManifest.
func (i Inventory) MayBeOutdated() bool {
	return slices.ContainsFunc(i.IDs(), func(id object.ID) bool { return i.Records[id].MayBeOutdated() })
}

// MayBeOutdated reports whether the object was applied, but is not known to be exactly as declared.
func (r Record) MayBeOutdated() bool { return r.Digest != "" && r.Exact == "" && r.Mode != Used }

// Owns reports whether a live object is one that the resource would update and delete.
func (i Inventory) Owns(live *unstructured.Unstructured) bool {
	id := object.IDOf(live)
	var facts *ownership.Record
	if record, ok := i.Records[id]; ok {
		facts = record.ForOwnership(i.WasMoved(id))
	}
	self := ownership.Resource{ID: i.Owner, Predecessor: i.Predecessor}
	return self.Owns(ownership.LiveOf(live), facts)
}

// ForOwnership returns the parts of the record that the ownership decision needs.
func (r Record) ForOwnership(moved bool) *ownership.Record {
	return &ownership.Record{
		UID:         r.UID,
		Owned:       r.Mode == Owned,
		Shared:      r.Mode == Shared,
		Imported:    r.Imported,
		Moved:       moved,
		FormerOwner: r.FormerOwner,
		Release:     r.Release,
	}
}

// LastSeen returns the object's fields as of the last apply or refresh, or nil if they are not known.
func (r Record) LastSeen() *fieldtree.Node {
	if r.Found != nil {
		return fieldtree.Decode(r.Found)
	}
	return fieldtree.Decode(r.Manifest)
}
