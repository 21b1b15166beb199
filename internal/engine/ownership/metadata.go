package ownership

import (
	"crypto/rand"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// The field managers, labels and annotations that the provider puts on objects. They are a stored
// format: later versions of the provider must be able to read them.
const (
	// FieldManager is the field manager for the objects that a resource owns.
	FieldManager = "kubewright"
	// SharedFieldManager is the field manager for shared objects. It differs from FieldManager so that
	// applying a shared object does not remove the labels of a resource that owns it.
	SharedFieldManager = "kubewright.io/common"

	// Label holds the id of the resource that owns the object.
	Label = "kubewright.io/owner"
	// Nobody is the value of Label on an object that no state tracks. Any resource that declares it may resume it.
	Nobody = "none"
	// KeepLabel is on objects that outlive their resource. It also protects their Namespace and CRD.
	KeepLabel = "kubewright.io/keep"
	// UnfinishedLabel is on the first object of a create, its anchor, until the create has succeeded.
	UnfinishedLabel = "kubewright.io/unfinished"

	// NamesAnnotation holds a hash of the object names that the owner declared when it last applied.
	NamesAnnotation = "kubewright.io/identities"
	// LastWriterAnnotation is on a shared object, and holds the id of the resource that applied it last.
	LastWriterAnnotation = "kubewright.io/last-writer"
	// AnchorAnnotation names the anchor of the create that wrote the object.
	AnchorAnnotation = "kubewright.io/anchor"
	// JournalAnnotation lists the objects that an apply is about to create.
	JournalAnnotation = "kubewright.io/journal"
)

// The annotations that Helm puts on a release's objects.
const (
	ReleaseNameAnnotation      = "meta.helm.sh/release-name"
	ReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// trackingKeys are the provider's own keys under metadata.labels and metadata.annotations.
var trackingKeys = map[string][]string{
	"labels": {Label, KeepLabel, UnfinishedLabel},
	"annotations": {
		NamesAnnotation, LastWriterAnnotation, AnchorAnnotation, JournalAnnotation,
		heartbeat.Annotation, heartbeat.RequestAnnotation,
	},
}

// TrackingPaths are the paths of the provider's own labels and annotations.
var TrackingPaths = func() (paths []object.Path) {
	for field, keys := range trackingKeys {
		for _, key := range keys {
			paths = append(paths, object.MustParsePath(".metadata."+field+object.KeyPath(key)))
		}
	}
	return paths
}()

// IsTrackingAnnotation reports whether an annotation is one of the provider's own.
func IsTrackingAnnotation(key string) bool { return slices.Contains(trackingKeys["annotations"], key) }

// RemoveTracking removes the provider's own labels and annotations, so that an object that was
// exported from a cluster can be declared again.
func RemoveTracking(u *unstructured.Unstructured) {
	for field, keys := range trackingKeys {
		for _, key := range keys {
			delete(object.Map(u.Object, "metadata", field), key)
		}
	}
}

// KeepPatch returns the merge patch for metadata that disowns an object and labels it as kept.
// To own it again, a resource needs if_exists = "adopt".
func KeepPatch() map[string]any {
	metadata := map[string]any{}
	for field, keys := range trackingKeys {
		removals := map[string]any{}
		for _, key := range keys {
			removals[key] = nil
		}
		metadata[field] = removals
	}
	object.Map(metadata, "labels")[KeepLabel] = "true"
	return metadata
}

// PatchFieldManager returns the field manager for a resource's patches. It differs for each resource,
// because several resources may patch the same object.
func PatchFieldManager(owner string) string { return FieldManager + "-" + owner }

// IsPatchFieldManager reports whether a field manager came from PatchFieldManager.
func IsPatchFieldManager(manager string) bool { return strings.HasPrefix(manager, FieldManager+"-") }

// WriterOf returns the id of the resource that wrote an object as one of the provider's own field managers. The id is
// empty if the object no longer says.
func WriterOf(u *unstructured.Unstructured, manager string) (id string, isOurs bool) {
	if id, isPatch := strings.CutPrefix(manager, FieldManager+"-"); isPatch {
		return id, true
	}
	if manager == SharedFieldManager {
		return AnnotationOf(u, LastWriterAnnotation), true
	}
	return OwnerOf(u), manager == FieldManager || strings.HasPrefix(manager, "kubewright.io/")
}

const idLength = 20

// NewID returns the id of a new resource.
func NewID() string { return strings.ToLower(rand.Text()[:idLength]) }

// IsID reports whether a text has the form of a resource's id.
func IsID(text string) bool { return len(text) == idLength }

// IsResource reports whether the value of an owner label names a resource.
func IsResource(owner string) bool { return owner != "" && owner != Nobody }

// OwnerOf returns the object's owner label.
func OwnerOf(u *unstructured.Unstructured) string { return LabelOf(u, Label) }

// IsKept reports whether the object is labelled to outlive its resource.
func IsKept(u *unstructured.Unstructured) bool { return LabelOf(u, KeepLabel) != "" }

// WasApplied reports whether any resource, past or present, has applied the object as its owner.
func WasApplied(u *unstructured.Unstructured) bool { return managedfields.Manages(u, FieldManager) }

// ReleaseOf returns the Helm release that the object's annotations name, as namespace/name, or "".
func ReleaseOf(u *unstructured.Unstructured) string {
	name := AnnotationOf(u, ReleaseNameAnnotation)
	if name == "" {
		return ""
	}
	return AnnotationOf(u, ReleaseNamespaceAnnotation) + "/" + name
}

// LabelOf returns one label. Unlike GetLabels, it does not copy the map.
func LabelOf(u *unstructured.Unstructured, key string) string {
	return object.String(u.Object, "metadata", "labels", key)
}

// AnnotationOf returns one annotation. Unlike GetAnnotations, it does not copy the map.
func AnnotationOf(u *unstructured.Unstructured, key string) string {
	return object.String(u.Object, "metadata", "annotations", key)
}

// SetLabel sets one label. The package manifest has already checked that labels is a map.
func SetLabel(u *unstructured.Unstructured, key, value string) {
	_ = unstructured.SetNestedField(u.Object, value, "metadata", "labels", key)
}

// SetAnnotation sets one annotation. The package manifest has already checked that annotations is a map.
func SetAnnotation(u *unstructured.Unstructured, key, value string) {
	_ = unstructured.SetNestedField(u.Object, value, "metadata", "annotations", key)
}
