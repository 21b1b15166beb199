package applier

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// emptyingPatch returns the merge patch that must precede the apply of a custom object, or nil if none is needed. It
// empties the maps and lists that the manifest now declares empty. If an apply removes the last key of a map, the
// server makes the map null, and then either stores that or rejects it.
func (r *Request) emptyingPatch() map[string]any {
	if r.Live == nil || object.IsBuiltInGroup(r.Ref.Group) {
		return nil
	}
	paths := managedfields.Emptied(r.Live, r.Content, r.Options.FieldManager)
	if len(paths) == 0 {
		return nil
	}
	emptied := r.Live.DeepCopy()
	for _, path := range paths {
		if parent := managedfields.Parent(emptied.Object, path); parent != nil {
			parent[*path[len(path)-1].FieldName], _ = managedfields.Lookup(r.Content.Object, path)
		}
	}
	patch := &unstructured.Unstructured{Object: ssa.MergePatch(r.Live, emptied)}
	if len(patch.Object) == 0 {
		return nil
	}
	patch.SetResourceVersion(r.Content.GetResourceVersion())
	return patch.Object
}
