// Package journal is what an apply records on the cluster so that its objects can be found if the process
// is killed before Terraform saves state.
//
// An update lists the objects that it is about to add in an annotation on an existing object. A create has no existing
// object, so it writes one object first, the anchor. The anchor carries the list, a heartbeat and the unfinished label.
// Another create may resume the objects (take them over) only if it finds that label.
package journal

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Journal is the content of ownership.JournalAnnotation.
type Journal struct {
	// Objects lists the objects that the apply writes. An entry's name and namespace may be Wildcard.
	Objects []object.ID `json:"objects,omitempty"`
	// Resumed are the owners of the unfinished creates that this create has taken over.
	Resumed []string `json:"resumed,omitempty"`
	// Keep is true if the create adopted objects or must keep its objects. A later create that resumes this create then
	// prunes nothing.
	Keep bool `json:"keep,omitempty"`
	// Nonce is random, so that an update's journal differs from an earlier journal with the same entries.
	Nonce string `json:"nonce,omitempty"`
}

const (
	// Wildcard matches any name or namespace.
	Wildcard = "*"
	// maxEntries keeps the annotation small. Entries without a wildcard can be found without permission to list.
	maxEntries = 100
)

// Read returns the object's journal. It is empty if the annotation is missing or malformed.
func Read(live *unstructured.Unstructured) (j Journal) {
	_ = json.Unmarshal([]byte(ownership.AnnotationOf(live, ownership.JournalAnnotation)), &j)
	return j
}

// String returns the value of the annotation.
func (j Journal) String() string {
	encoded, _ := json.Marshal(j) // Strings and names always encode.
	return string(encoded)
}

// IsEmpty reports whether there is nothing to record.
func (j Journal) IsEmpty() bool { return len(j.Objects) == 0 && len(j.Resumed) == 0 && !j.Keep }

// Add adds objects. If there are too many, their names become wildcards, and then their namespaces too.
func (j *Journal) Add(ids ...object.ID) {
	j.Objects = sortedSet(append(j.Objects, ids...))
	if len(j.Objects) > maxEntries {
		for i := range j.Objects {
			j.Objects[i].Name = Wildcard
		}
		j.Objects = sortedSet(j.Objects)
	}
	if len(j.Objects) > maxEntries {
		for i := range j.Objects {
			j.Objects[i].Namespace = Wildcard
		}
		j.Objects = sortedSet(j.Objects)
	}
}

func sortedSet(ids []object.ID) []object.ID {
	slices.SortFunc(ids, object.ID.Compare)
	return slices.Compact(ids)
}

// Resume adds the objects and the owners of a stopped create, given its anchor.
func (j *Journal) Resume(anchor *unstructured.Unstructured) {
	earlier := Read(anchor)
	j.Add(Declared(anchor)...)
	j.Keep = j.Keep || earlier.Keep
	for _, owner := range append(earlier.Resumed, ownership.OwnerOf(anchor)) {
		if ownership.IsResource(owner) && !slices.Contains(j.Resumed, owner) {
			j.Resumed = append(j.Resumed, owner)
		}
	}
}

// MatchesAny reports whether a journal's entry stands for any of the objects.
func MatchesAny(entry object.ID, ids []object.ID) bool {
	return slices.ContainsFunc(ids, func(id object.ID) bool {
		return entry.GroupKind() == id.GroupKind() &&
			(entry.Name == Wildcard || entry.Name == id.Name) &&
			(entry.Namespace == Wildcard || entry.Namespace == id.Namespace || id.Namespace == "")
	})
}

// WrittenBy reports whether one of the owners wrote the object, and it is not being deleted. The owner
// label alone does not show that, because controllers copy labels to the objects that they create.
func WrittenBy(live *unstructured.Unstructured, owners ...string) bool {
	return slices.Contains(owners, ownership.OwnerOf(live)) && !object.IsTerminating(live) &&
		slices.Contains(managedfields.Managers(live), ownership.FieldManager)
}
