package drift

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// A manifest often has an empty value where the cluster will put the real one, such as a PVC's volumeName or a
// certificate in a Secret. Such a field has been filled, and has not drifted.

// mayFill reports whether a manager that replaces an empty value with this one is filling it. An empty list or map can
// be a statement, such as a NetworkPolicy that allows nothing, so only a known controller may fill one.
func mayFill(entry managedfields.Entry, value any) bool {
	if isScalar(value) {
		return !managedfields.IsTool(entry.Manager())
	}
	_, isBool := value.(bool) // The server omits false as it omits an empty value.
	return !isBool && !object.IsEmpty(value) && entry.IsController()
}

// isScalar reports whether a value is a number, or a text that is not empty.
func isScalar(value any) bool {
	switch value.(type) {
	case string, int64, float64:
		return value != ""
	default:
		return false
	}
}

func (t Tracker) wasEmpty(leaf *Baseline) bool {
	empties := []any{nil, "", []any{}, map[string]any{}}
	return slices.ContainsFunc(empties, func(empty any) bool { return Hash(t.Salt, empty) == leaf.Hash })
}

func (t Tracker) isFilled(leaf *Baseline, value any, path diff.Path, owners []owner) bool {
	isAbove := func(immutable object.Path) bool { return object.IsWithin(path.String(), immutable.String()) }
	isSetOnce := isScalar(value) && slices.ContainsFunc(t.Immutable, isAbove)
	isFiller := func(o owner) bool { return mayFill(o.entry, value) }
	return t.wasEmpty(leaf) && (isSetOnce || slices.ContainsFunc(owners, isFiller))
}

// OmitFilled removes from the content the empty values that others have filled in the live object, so that an apply
// does not empty them again. The baseline is nil if the object has not been applied before.
func (t Tracker) OmitFilled(baseline *Baseline, live, content *unstructured.Unstructured) {
	for _, entry := range managedfields.Entries(live) {
		// What an unknown manager wrote before our first apply, or over a real value, is not a filling.
		if managedfields.IsTool(entry.Manager()) || (baseline == nil && !entry.IsController()) {
			continue
		}
		for path := range entry.Fields().Leaves().All() {
			name := path[len(path)-1].FieldName
			fields := managedfields.Parent(content.Object, path)
			if name == nil || !object.IsEmpty(fields[*name]) {
				continue
			}
			leaf := t.at(baseline, path)
			value, _ := managedfields.Lookup(live.Object, path)
			if mayFill(entry, value) && (leaf == nil || t.wasEmpty(leaf) || entry.IsController()) {
				delete(fields, *name)
			}
		}
	}
}

// at returns the node for a path, or nil if the field was not applied.
func (t Tracker) at(baseline *Baseline, path fieldpath.Path) *Baseline {
	for _, element := range path {
		if baseline == nil {
			return nil
		}
		baseline = baseline.Fields[t.stepKey(element)]
	}
	return baseline
}
