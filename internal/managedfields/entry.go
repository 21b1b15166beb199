// Package managedfields reads and edits metadata.managedFields, where the API server records which field manager
// owns each field of an object. It needs neither a cluster nor a schema.
package managedfields

import (
	"bytes"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Entry is an item of metadata.managedFields. It shares its storage with the object.
type Entry map[string]any

// Entries returns the object's entries without copying them or parsing their field sets.
func Entries(u *unstructured.Unstructured) []Entry {
	var entries []Entry
	for _, entry := range object.Maps(u.Object, "metadata", "managedFields") {
		entries = append(entries, entry)
	}
	return entries
}

func newEntry(manager, operation, apiVersion string, fields *fieldpath.Set) Entry {
	entry := Entry{"manager": manager, "operation": operation, "apiVersion": apiVersion, "fieldsType": "FieldsV1"}
	entry.setFields(fields)
	return entry
}

// ApplyEntry returns the entry for the manager's server-side apply of the object, or nil if there is none.
func ApplyEntry(u *unstructured.Unstructured, manager string) Entry {
	for _, entry := range Entries(u) {
		if entry.IsApplyBy(manager) {
			return entry
		}
	}
	return nil
}

// Manager returns the name of the field manager.
func (e Entry) Manager() string { return object.String(e, "manager") }

// APIVersion returns the version in which the manager wrote the object.
func (e Entry) APIVersion() string { return object.String(e, "apiVersion") }

func (e Entry) operation() string   { return object.String(e, "operation") }
func (e Entry) subresource() string { return object.String(e, "subresource") }

// IsApplyBy reports whether the entry records the manager's server-side apply of the object, not of a subresource.
func (e Entry) IsApplyBy(manager string) bool {
	return e.Manager() == manager && e.operation() == "Apply" && e.subresource() == ""
}

func (e Entry) isUpdateBy(manager string) bool {
	return e.Manager() == manager && e.operation() == "Update" && e.subresource() == ""
}

// Fields parses the set of fields that the entry owns. A nil entry owns no fields, and neither does a malformed
// entry, which the API server would not have stored.
func (e Entry) Fields() *fieldpath.Set {
	fields := fieldpath.NewSet()
	encoded, err := json.Marshal(e["fieldsV1"])
	if err != nil || fields.FromJSON(bytes.NewReader(encoded)) != nil {
		return fieldpath.NewSet()
	}
	return fields
}

func (e Entry) hasFields() bool { return len(object.Map(e, "fieldsV1")) > 0 }

func (e Entry) setFields(fields *fieldpath.Set) {
	// Neither call can fail, because every path in the set was parsed from JSON.
	encoded, _ := fields.ToJSON()
	var tree map[string]any
	_ = json.Unmarshal(encoded, &tree)
	e["fieldsV1"] = tree
}
