package drift

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
)

// Change forwards to diff.Change until its callers have moved.
type Change = diff.Change

// These names forward to package managedfields until their callers have moved.
var (
	Manages         = managedfields.Manages
	Managers        = managedfields.Managers
	Applied         = managedfields.Applied
	Written         = managedfields.Written
	NarrowUpdates   = managedfields.NarrowUpdates
	SoleOwnership   = managedfields.SoleOwnership
	EntriesOfOthers = managedfields.EntriesOfOthers
	Fill            = managedfields.Fill
	Twins           = managedfields.ManagersWithSameFields
)

// Owns forwards to managedfields.Owns, with a path of FieldsV1 keys.
func Owns(u *unstructured.Unstructured, manager string, keys ...string) bool {
	return managedfields.Owns(u, manager, parseKeys(keys))
}

// OwnersAt forwards to managedfields.OwnersAt, with a path of FieldsV1 keys.
func OwnersAt(u *unstructured.Unstructured, keys ...string) []string {
	return managedfields.OwnersAt(u, parseKeys(keys))
}

// ItemNamed returns the FieldsV1 key of the list item with this name. Use fieldpath.KeyByFields instead.
func ItemNamed(name string) string { return fmt.Sprintf(`k:{"name":%q}`, name) }

func parseKeys(keys []string) fieldpath.Path {
	path := make(fieldpath.Path, len(keys))
	for i, key := range keys {
		path[i], _ = fieldpath.DeserializePathElement(key) // An invalid key matches no field.
	}
	return path
}
