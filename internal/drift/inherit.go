package drift

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Inherit returns the object's managed fields as they would be if our manager alone had applied
// those of a baseline, or nil if no other has any of them. Our next apply then removes those that it leaves out.
func (t Tracker) Inherit(baseline *Baseline, live *unstructured.Unstructured) []any {
	ours := fieldSet{}
	var entries []any
	inherits := false
	for _, entry := range object.Maps(live.DeepCopy().Object, "metadata", "managedFields") {
		o := ownerIn(entry)
		if o.applies(t.Manager) {
			object.Merge(ours, o.fields)
			continue
		}
		if taken := t.within(o.fields, baseline); o.subresource == "" && o.fields.subtract(taken) {
			object.Merge(ours, taken)
			inherits = true
		}
		if len(o.fields) > 0 {
			entries = append(entries, entry)
		}
	}
	if !inherits {
		return nil
	}
	return append(entries, map[string]any{
		"manager": t.Manager, "operation": "Apply", "apiVersion": live.GetAPIVersion(), "fieldsType": "FieldsV1", "fieldsV1": map[string]any(ours),
	})
}

// within returns those of the fields that the baseline has.
func (t Tracker) within(fields fieldSet, baseline *Baseline) map[string]any {
	part := map[string]any{}
	for key, below := range fields.children() {
		switch known := baseline.Fields[t.stepFor(key)]; {
		case known == nil:
		case !below.hasChildren():
			part[key] = map[string]any{}
		default:
			nested := t.within(below, known)
			if below["."] != nil && !strings.HasPrefix(key, "f:") { // A list item goes as a whole.
				nested["."] = map[string]any{}
			}
			if len(nested) > 0 {
				part[key] = nested
			}
		}
	}
	return part
}
