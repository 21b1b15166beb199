package drift

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
)

// Inherit returns a new value for metadata.managedFields that moves the baseline's fields from other field managers to
// t.Manager. It returns nil if no other manager owns any of those fields. After the move, an apply by t.Manager removes
// the fields that its manifest omits.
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
