package journal

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// State is the value of ownership.UnfinishedLabel.
type State string

// The values of State.
const (
	// Finished is the state of any object without the label, even an object that was never an anchor.
	Finished State = ""
	// Running is the state of a create that is in progress, or was killed.
	Running State = "running"
	// Failed is the state of a create that returned an error. A tainted resource may have its objects in state.
	Failed State = "failed"
	// Replaced is the state of a failed create whose tainted resource has left the objects to its replacement.
	Replaced State = "replaced"
)

// StateOf returns the state of the create that the object is the anchor of.
func StateOf(live *unstructured.Unstructured) State {
	return State(ownership.LabelOf(live, ownership.UnfinishedLabel))
}

// AnchorOf names the anchor of the create that wrote the object. It returns "" if there is none.
func AnchorOf(live *unstructured.Unstructured) string {
	if StateOf(live) != Finished {
		return object.IDOf(live).String()
	}
	return ownership.AnnotationOf(live, ownership.AnchorAnnotation)
}

// IsAnchorOf reports whether an object, which may be nil, is the anchor of the owner's unfinished create.
func IsAnchorOf(live *unstructured.Unstructured, owner string) bool {
	if live == nil || StateOf(live) == Finished {
		return false
	}
	return ownership.OwnerOf(live) == owner || slices.Contains(Read(live).Resumed, owner)
}

// Declared returns the objects that the anchor's create declared.
func Declared(anchor *unstructured.Unstructured) []object.ID {
	return append(Read(anchor).Objects, object.IDOf(anchor))
}

// IsTracked reports whether a tainted resource still has the objects of the anchor's create in its state.
func IsTracked(anchor *unstructured.Unstructured) bool {
	return StateOf(anchor) == Failed && ownership.IsResource(ownership.OwnerOf(anchor))
}

// HasStopped reports whether the anchor itself shows that its create has ended. Otherwise only a missing
// heartbeat can show it.
func HasStopped(anchor *unstructured.Unstructured) bool {
	return StateOf(anchor) != Running || ownership.OwnerOf(anchor) == ownership.Nobody
}

// NeedsRequest reports whether the anchor gets no heartbeat until someone asks for one. That is so for a custom object:
// if it changed every few seconds, an operator that takes longer to reconcile it could never write its status.
func NeedsRequest(anchor *unstructured.Unstructured) bool {
	return !object.IsBuiltInGroup(anchor.GroupVersionKind().Group) &&
		ownership.AnnotationOf(anchor, heartbeat.RequestAnnotation) == ""
}

// Activity returns a text that changes whenever any create writes to the anchor.
func Activity(anchor *unstructured.Unstructured) string {
	beat := ownership.AnnotationOf(anchor, heartbeat.Annotation)
	return ownership.OwnerOf(anchor) + " " + string(StateOf(anchor)) + " " + beat
}

// Overlap is how many objects a new create shares with an unfinished create. Nothing on the cluster says which
// Terraform resource ran the unfinished create, so the overlap decides which objects may be resumed.
type Overlap int

// The values of Overlap.
const (
	// Unrelated creates share at most a Namespace or a CRD, so nothing is resumed.
	Unrelated Overlap = iota
	// Partial overlap may come from two different resources, so only the declared objects are resumed.
	Partial
	// SameResource means that the new create retries the earlier create, so it also prunes undeclared objects.
	SameResource
)

// OverlapWith returns the overlap between the anchor's create and a new create that declares the given objects.
func OverlapWith(anchor *unstructured.Unstructured, declared []object.ID) Overlap {
	if StateOf(anchor) == Replaced {
		return SameResource
	}
	overlap := overlapOf(Declared(anchor), declared)
	if IsTracked(anchor) { // The other state will delete the objects that we do not declare.
		return min(overlap, Partial)
	}
	return overlap
}

// overlapOf treats two creates as the same resource if at least half of the earlier objects are still declared.
func overlapOf(earlier, declared []object.ID) Overlap {
	var all, shared int
	for _, entry := range earlier {
		if deletion.IsContainer(entry.GroupKind()) {
			continue
		}
		all++
		if MatchesAny(entry, declared) {
			shared++
		}
	}
	switch {
	case all > 0 && shared == 0:
		return Unrelated
	case 2*shared < all:
		return Partial
	default:
		return SameResource
	}
}
