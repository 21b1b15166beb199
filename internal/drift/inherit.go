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
		return t.at(baseline, path) != nil
	})
}

// ReclaimDropped returns a new value for metadata.managedFields that gives t.Manager back the fields that were edited
// by hand, if they are in the baseline but no longer in the content. An apply of the content then removes them. It
// returns nil if there are no such fields.
func (t Tracker) ReclaimDropped(baseline *Baseline, live, content *unstructured.Unstructured) []any {
	tracked := t.withoutIgnored(live)
	return managedfields.Reclaim(live, t.Manager, func(path fieldpath.Path) bool {
		_, isDeclared := managedfields.Lookup(content.Object, path)
		_, isTracked := managedfields.Lookup(tracked, path)
		return !isDeclared && isTracked && t.at(baseline, path) != nil
	})
}
