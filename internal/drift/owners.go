package drift

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// fieldSet is a node of the server's FieldsV1 tree. The key "." stands for the node itself.
type fieldSet map[string]any

func (s fieldSet) children() iter.Seq2[string, fieldSet] {
	return func(yield func(string, fieldSet) bool) {
		for key, value := range s {
			if below, _ := value.(map[string]any); key != "." && !yield(key, below) {
				return
			}
		}
	}
}

func (s fieldSet) hasChildren() bool { return len(s) > 1 || (len(s) == 1 && s["."] == nil) }

// subtract removes the other set's fields from this one, and reports whether there were any.
func (s fieldSet) subtract(other fieldSet) (changed bool) {
	for key, below := range other.children() {
		own, ok := s[key].(map[string]any)
		if !ok {
			continue
		}
		if own["."] != nil && (below["."] != nil || len(below) == 0) {
			delete(own, ".")
			changed = true
		}
		changed = fieldSet(own).subtract(below) || changed
		if len(own) == 0 {
			delete(s, key)
			changed = true
		}
	}
	return changed
}

// owner is one entry of an object's managed fields.
type owner struct {
	manager, operation, subresource string
	fields                          fieldSet
}

func (o owner) applies(manager string) bool {
	return o.manager == manager && o.operation == "Apply" && o.subresource == ""
}

func ownerIn(entry map[string]any) owner {
	return owner{
		manager: object.Text(entry, "manager"), operation: object.Text(entry, "operation"),
		subresource: object.Text(entry, "subresource"), fields: object.Map(entry, "fieldsV1"),
	}
}

func ownersOf(u *unstructured.Unstructured) []owner {
	var owners []owner
	for _, entry := range object.Maps(u.Object, "metadata", "managedFields") {
		owners = append(owners, ownerIn(entry))
	}
	return owners
}

func appliedBy(u *unstructured.Unstructured, manager string) fieldSet {
	for _, o := range ownersOf(u) {
		if o.applies(manager) {
			return o.fields
		}
	}
	return nil
}

// Manages reports whether the manager has applied fields to the object.
func Manages(u *unstructured.Unstructured, manager string) bool { return appliedBy(u, manager) != nil }

// Managers returns those who have written to the object itself, rather than to a subresource.
func Managers(u *unstructured.Unstructured) (managers []string) {
	for _, o := range ownersOf(u) {
		if o.subresource == "" {
			managers = append(managers, o.manager)
		}
	}
	return managers
}

// Applied returns the part of the object that the manager has applied. Lists come whole.
func Applied(u *unstructured.Unstructured, manager string) map[string]any {
	return appliedBy(u, manager).cut(u.Object)
}

// Written returns the part of the object that anybody but these managers has written, or all of an
// object without managed fields. Lists come whole.
func Written(u *unstructured.Unstructured, except ...string) map[string]any {
	owners := ownersOf(u)
	if len(owners) == 0 {
		return u.Object
	}
	part := map[string]any{}
	for _, o := range owners {
		if o.subresource == "" && !slices.Contains(except, o.manager) {
			object.Merge(part, o.fields.cut(u.Object))
		}
	}
	return part
}

// NarrowUpdates leaves a manager, of what it wrote without server-side apply, only these top-level fields.
func NarrowUpdates(u *unstructured.Unstructured, manager string, fields ...string) {
	for _, o := range ownersOf(u) {
		if o.manager == manager && o.operation == "Update" && o.subresource == "" {
			maps.DeleteFunc(o.fields, func(key string, _ any) bool { return !slices.Contains(fields, strings.TrimPrefix(key, "f:")) })
		}
	}
}

func (s fieldSet) cut(content map[string]any) map[string]any {
	part := map[string]any{}
	for key, below := range s.children() {
		name := strings.TrimPrefix(key, "f:")
		if nested, ok := content[name].(map[string]any); ok && below.hasChildren() {
			part[name] = below.cut(nested)
		} else {
			part[name] = content[name]
		}
	}
	return part
}

// Twins returns the other managers that have applied exactly the manager's fields.
func Twins(u *unstructured.Unstructured, manager string) (twins []string) {
	fields := appliedBy(u, manager)
	for _, o := range ownersOf(u) {
		if o.manager != manager && o.applies(o.manager) && reflect.DeepEqual(o.fields, fields) {
			twins = append(twins, o.manager)
		}
	}
	return twins
}

// SoleOwnership returns the object's managed fields as they would be if nobody shared the
// manager's fields, or nil if nobody does. A shared field outlives its removal from the manifest.
func SoleOwnership(u *unstructured.Unstructured, manager string) []any {
	fields := appliedBy(u, manager)
	var entries []any
	changed := false
	for _, entry := range object.Maps(u.DeepCopy().Object, "metadata", "managedFields") {
		o := ownerIn(entry)
		if !o.applies(manager) && o.subresource == "" && o.fields.subtract(fields) {
			changed = true
		}
		if len(o.fields) > 0 {
			entries = append(entries, entry)
		}
	}
	if !changed {
		return nil
	}
	return entries
}

// Owns reports whether the manager has applied the field at a path of the server's own keys.
func Owns(u *unstructured.Unstructured, manager string, keys ...string) bool {
	return object.Map(appliedBy(u, manager), keys...) != nil
}

// OwnersAt returns all who own the field at a path of the server's own keys, however they wrote it.
func OwnersAt(u *unstructured.Unstructured, keys ...string) []string {
	return managers(slices.DeleteFunc(ownersOf(u), func(o owner) bool { return object.Map(o.fields, keys...) == nil }))
}

// ItemNamed returns the server's key for the item of a list that has this name.
func ItemNamed(name string) string { return fmt.Sprintf(`k:{"name":%q}`, name) }
