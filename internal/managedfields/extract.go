package managedfields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Applied returns the part of the object that the manager has applied. If the manager owns part of a list, the
// result has the whole list. The result shares its values with the object.
func Applied(u *unstructured.Unstructured, manager string) map[string]any {
	return extract(ApplyEntry(u, manager).Fields(), u.Object)
}

// Written is like Applied, but covers the applies and updates of all field managers except the given managers.
// It returns the whole object if the object has no managed fields.
func Written(u *unstructured.Unstructured, except ...string) map[string]any {
	entries := Entries(u)
	if len(entries) == 0 {
		return u.Object
	}
	part := map[string]any{}
	for _, entry := range entries {
		if entry.subresource() == "" && !slices.Contains(except, entry.Manager()) {
			object.Merge(part, extract(entry.Fields(), u.Object))
		}
	}
	return part
}

func extract(fields *fieldpath.Set, content map[string]any) map[string]any {
	part := map[string]any{}
	for _, element := range Children(fields) {
		if element.FieldName == nil {
			continue
		}
		name := *element.FieldName
		nestedFields := fields.WithPrefix(element)
		nested, isMap := content[name].(map[string]any)
		if isMap && !nestedFields.Empty() {
			part[name] = extract(nestedFields, nested)
		} else {
			part[name] = content[name]
		}
	}
	return part
}
