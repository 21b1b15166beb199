package drift

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
)

// Inherit returns a new value for metadata.managedFields in which the tracker's manager has taken the baseline's
// fields from their other owners, or nil if they have no other owner. The manager's next apply then removes any of
// these fields that it omits.
func (t Tracker) Inherit(baseline *Baseline, live *unstructured.Unstructured) []any {
	return managedfields.Transfer(live, t.Manager, func(path fieldpath.Path) bool {
		return t.contains(baseline, path)
	})
}

func (t Tracker) contains(baseline *Baseline, path fieldpath.Path) bool {
	for _, element := range path {
		if baseline == nil {
			return false
		}
		baseline = baseline.Fields[t.stepKey(element)]
	}
	return baseline != nil
}
