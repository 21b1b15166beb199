package engine

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Inventory is all that a resource remembers of its objects. It holds no declared values.
type Inventory struct {
	// Owner is the resource's id. It marks the objects and salts the hashes.
	Owner   string               `json:"-"`
	Records map[object.ID]Record `json:"records"`
	// Predecessor is the owner from which an import took over, until the next apply marks the objects.
	Predecessor string `json:"predecessor,omitempty"`
	// Unfinished says that the last apply failed, so the next plan must not be empty.
	Unfinished bool `json:"unfinished,omitempty"`
	// Importing says that the first apply after an import failed, so state still lacks the arguments.
	Importing bool `json:"importing,omitempty"`
	// Move is nil unless state came from another provider, and no apply has succeeded since.
	Move *Move `json:"move,omitempty"`
	// Unverified says that the last refresh could not know which cluster to ask.
	Unverified bool `json:"unverified,omitempty"`
	// Cluster is where the objects are, or nil if that has not been recorded yet.
	Cluster *connection.Identity `json:"cluster,omitempty"`
}

// Mode is a resource's relation to an object.
type Mode string

// The values of Mode.
const (
	Owned   Mode = ""
	Patched Mode = "patched"
	Used    Mode = "used"
	Common  Mode = "common"
)

// Record is what is remembered of one object.
type Record struct {
	Mode            Mode   `json:"mode,omitempty"`
	Version         string `json:"version,omitempty"`
	Namespaced      bool   `json:"namespaced,omitempty"`
	UID             string `json:"uid,omitempty"`
	ResourceVersion string `json:"resourceVersion,omitempty"`

	// Digest is a salted hash of the declaration that was applied, and empty if that is not known.
	Digest string `json:"digest,omitempty"`
	// Planned is the same of the declaration that the plan showed, if that was another.
	Planned      string `json:"planned,omitempty"`
	Revision     int    `json:"revision,omitempty"`
	Confidential bool   `json:"confidential,omitempty"`

	Baseline *drift.Baseline `json:"baseline,omitempty"`
	Ignored  []object.Path   `json:"ignored,omitempty"`
	// Immutable holds a salted hash of each immutable field that was declared.
	Immutable map[string]string `json:"immutable,omitempty"`

	// FormerOwner is the owner label of an object that was taken over, until we have written it.
	FormerOwner string `json:"formerOwner,omitempty"`
	// Release is the Helm release that its annotations named when we last wrote it, and nil if that is not known.
	Release *string `json:"release,omitempty"`
	// Journal is a hash of the journal on the object, whose entries are all accounted for.
	Journal string `json:"journal,omitempty"`

	HoldsData bool `json:"holdsData,omitempty"`
	// ClaimTemplates are the names of a StatefulSet's.
	ClaimTemplates []string `json:"claimTemplates,omitempty"`
	// Imported says that the object has not been written since it was imported or moved.
	Imported bool `json:"imported,omitempty"`
	// Expires says that the object has done its work, and that the cluster will delete it.
	Expires bool `json:"expires,omitempty"`
}

// InventoryOf rebuilds an inventory from the objects' names alone, which is enough to delete by.
func InventoryOf(owner string, ids []object.ID) Inventory {
	inventory := Inventory{Owner: owner, Records: map[object.ID]Record{}}
	for _, id := range ids {
		inventory.Records[id] = Record{Namespaced: id.Namespace != "", HoldsData: deletion.KindHoldsData(id.GroupKind())}
	}
	return inventory
}

// IDs returns the names of the objects in order.
func (i Inventory) IDs() []object.ID {
	return slices.SortedFunc(maps.Keys(i.Records), object.ID.Compare)
}

// IsImported reports whether the resource has had no successful apply since it was imported.
func (i Inventory) IsImported() bool {
	return i.Importing || slices.ContainsFunc(i.IDs(), func(id object.ID) bool { return i.Records[id].Imported })
}

// IsConfirmed reports whether each object is the one that was last applied, drift aside.
func (i Inventory) IsConfirmed() bool {
	return !slices.ContainsFunc(i.IDs(), func(id object.ID) bool { return i.Records[id].Digest == "" })
}

const inventoryFormat = 1

// envelope is the stored form. Compression matters: the baselines repeat the same field names.
type envelope struct {
	Format int    `json:"format"`
	Gzip   []byte `json:"gzip"`
}

// Encode returns the inventory as JSON for private state.
func (i Inventory) Encode() ([]byte, error) {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	if err := json.NewEncoder(writer).Encode(i); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return json.Marshal(envelope{Format: inventoryFormat, Gzip: compressed.Bytes()})
}

// DecodeInventory reads what Encode wrote.
func DecodeInventory(owner string, data []byte) (Inventory, error) {
	var stored envelope
	if err := json.Unmarshal(data, &stored); err != nil {
		return Inventory{}, err
	}
	if stored.Format != inventoryFormat {
		return Inventory{}, fmt.Errorf("it has format %d, from a newer release of the provider: upgrade", stored.Format)
	}
	reader, err := gzip.NewReader(bytes.NewReader(stored.Gzip))
	if err != nil {
		return Inventory{}, err
	}
	inventory := Inventory{Owner: owner}
	err = json.NewDecoder(reader).Decode(&inventory)
	return inventory, err
}
