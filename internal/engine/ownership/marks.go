package ownership

import (
	"crypto/rand"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// The marks on cluster objects. Later releases must be able to read them.
const (
	// FieldManager is the name under which we write.
	FieldManager = "kubewright"
	// Label holds the id of the resource that owns the object.
	Label = "kubewright.io/owner"
	// Nobody is the owner of what we made but no state tracks. Whoever declares it may resume it.
	Nobody = "none"
	// KeepLabel is on objects that outlive their resource, so that their Namespace and CRD do too.
	KeepLabel = "kubewright.io/keep"
)

// Helm's marks on a release's objects.
const (
	ReleaseNameAnnotation      = "meta.helm.sh/release-name"
	ReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

const idLength = 20

// NewID returns the id of a new resource.
func NewID() string { return strings.ToLower(rand.Text()[:idLength]) }

// IsID reports whether a text has the form of a resource's id.
func IsID(text string) bool { return len(text) == idLength }

// IsResource reports whether the value of an owner label names a resource.
func IsResource(owner string) bool { return owner != "" && owner != Nobody }

// OwnerOf returns the object's owner label.
func OwnerOf(u *unstructured.Unstructured) string {
	return object.Text(u.Object, "metadata", "labels", Label)
}

// IsKept reports whether the object is marked to outlive its resource.
func IsKept(u *unstructured.Unstructured) bool {
	return object.Text(u.Object, "metadata", "labels", KeepLabel) != ""
}

// ReleaseOf returns the Helm release that the object's annotations name, as namespace/name, or "".
func ReleaseOf(u *unstructured.Unstructured) string {
	annotations := object.Map(u.Object, "metadata", "annotations")
	name := object.Text(annotations, ReleaseNameAnnotation)
	if name == "" {
		return ""
	}
	return object.Text(annotations, ReleaseNamespaceAnnotation) + "/" + name
}
