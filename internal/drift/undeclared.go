package drift

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// neverUndeclared are the fields that people set as an operation, not as configuration. Removing them would restart
// pods, scale a workload down, or let an object be deleted.
var neverUndeclared = []object.Path{
	object.MustParsePath(".metadata.annotations" + object.KeyPath(object.LastAppliedAnnotation)),
	object.MustParsePath(".metadata.finalizers"),
	object.MustParsePath(".metadata.ownerReferences"),
	object.MustParsePath(".spec.replicas"),
	object.MustParsePath(".spec.template.metadata.annotations" + object.KeyPath(object.RestartedAtAnnotation)),
}

// addedByHand leaves out the fields of the baseline, which have drifted instead.
func (t Tracker) addedByHand(baseline *Baseline, live *unstructured.Unstructured) *fieldpath.Set {
	added := fieldpath.NewSet()
	if !managedfields.HasInteractiveWriter(live) {
		return added
	}
	t.Ignored = slices.Concat(t.Ignored, t.Immutable, neverUndeclared)
	for path := range managedfields.AddedByHand(live, t.withoutIgnored(live)).All() {
		if t.at(baseline, path) == nil {
			added.Insert(path)
		}
	}
	return added
}

// Undeclared returns a change for each field or list item that someone has added by hand. The baseline may be nil.
func (t Tracker) Undeclared(baseline *Baseline, live *unstructured.Unstructured) (changes []diff.Change) {
	var visit func(fields *fieldpath.Set, parent fieldpath.Path)
	visit = func(fields *fieldpath.Set, parent fieldpath.Path) {
		for _, element := range managedfields.Children(fields) {
			path := append(slices.Clip(parent), element)
			nested := fields.WithPrefix(element)
			if isWholeItem := element.FieldName == nil && fields.Members.Has(element); !isWholeItem && !nested.Empty() {
				visit(nested, path)
				continue
			}
			managers := managedfields.OwnersAt(live, path)
			changes = append(changes, diff.Change{Path: t.pathTo(live, path), Added: true, Managers: managers})
		}
	}
	visit(t.addedByHand(baseline, live), nil)
	return changes
}

// ReclaimUndeclared returns a new value for metadata.managedFields that gives t.Manager the fields that Undeclared
// finds, so that its next apply removes them. It returns nil if there are none.
func (t Tracker) ReclaimUndeclared(baseline *Baseline, live *unstructured.Unstructured) []any {
	added := t.addedByHand(baseline, live)
	if added.Empty() {
		return nil
	}
	return managedfields.Reclaim(live, t.Manager, added.Has)
}

// Paths returns the path of each value in a set of a live object's fields.
func (t Tracker) Paths(live *unstructured.Unstructured, fields *fieldpath.Set) (paths []diff.Path) {
	for path := range fields.Leaves().All() {
		paths = append(paths, t.pathTo(live, path))
	}
	return paths
}

func (t Tracker) pathTo(live *unstructured.Unstructured, path fieldpath.Path) diff.Path {
	steps := make(diff.Path, len(path))
	var value any = live.Object
	for i, element := range path {
		if fields, ok := value.(map[string]any); ok && element.FieldName != nil {
			value, steps[i] = fields[*element.FieldName], diff.Field(*element.FieldName)
			continue
		}
		value, steps[i] = t.follow(value, t.stepKey(element))
	}
	return steps
}
