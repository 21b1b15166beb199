package ssa

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// StickyField is a field that the API server puts back when an update omits it, although a create would not have set
// it. No schema marks such fields: the behaviour is in the server's code for each kind.
//
// An allocated address or port is put back too, but is not sticky, because a create might have been given that value.
type StickyField struct {
	parent []string
	// names are the field's name and that of its alias. The server fills in either from the other.
	names []string
	// unset is the value that undoes the field. It is nil if only a new object can be without the field.
	unset any
}

// Path returns the field's path.
func (f StickyField) Path() string { return "." + strings.Join(f.parent, ".") + "." + f.names[0] }

// NeedsRecreation reports whether no update can remove the field.
func (f StickyField) NeedsRecreation() bool { return f.unset == nil }

// Unset makes an apply of the content remove the field, unless that needs a recreation.
func (f StickyField) Unset(content *unstructured.Unstructured) {
	parent := object.Map(content.Object, f.parent...)
	if parent == nil || f.NeedsRecreation() {
		return
	}
	for _, name := range f.names {
		parent[name] = f.unset
	}
}

// IsDeclaredIn reports whether the manifest has a value for the field or its alias.
func (f StickyField) IsDeclaredIn(manifest *unstructured.Unstructured) bool {
	return slices.ContainsFunc(f.names, func(name string) bool {
		return !object.IsEmpty(object.Map(manifest.Object, f.parent...)[name])
	})
}

// Owners returns the field's managers or, if it has none, those of its alias.
func (f StickyField) Owners(live *unstructured.Unstructured) []string {
	for _, name := range f.names {
		var path fieldpath.Path
		for _, step := range slices.Concat(f.parent, []string{name}) {
			path = append(path, fieldpath.FieldNameElement(step))
		}
		if owners := managedfields.OwnersAt(live, path); len(owners) > 0 {
			return owners
		}
	}
	return nil
}

// StickyFields returns the sticky fields that a live object has.
func StickyFields(live *unstructured.Unstructured) []StickyField {
	kind := live.GroupVersionKind().GroupKind()
	if kind == object.Service {
		return stickyServiceFields(object.Map(live.Object, "spec"))
	}
	if !object.IsBuiltInGroup(kind.Group) {
		return nil
	}
	for _, parent := range podSpecPaths {
		account := object.String(object.Map(live.Object, parent...), "serviceAccountName")
		if account != "" && (account != "default" || kind != object.Pod) { // Admission gives a Pod its default.
			return []StickyField{{parent: parent, names: []string{"serviceAccountName", "serviceAccount"}, unset: ""}}
		}
	}
	return nil
}

var podSpecPaths = [][]string{
	{"spec"},
	{"template", "spec"},
	{"spec", "template", "spec"},
	{"spec", "jobTemplate", "spec", "template", "spec"},
}

func stickyServiceFields(spec map[string]any) (fields []StickyField) {
	parent := []string{"spec"}
	if spec["clusterIP"] == corev1.ClusterIPNone {
		fields = append(fields, StickyField{parent: parent, names: []string{"clusterIP", "clusterIPs"}})
		if object.IsEmpty(spec["selector"]) { // Such a Service has every IP family by default.
			return fields
		}
	}
	const singleStack = string(corev1.IPFamilyPolicySingleStack)
	if policy := object.String(spec, "ipFamilyPolicy"); policy != "" && policy != singleStack {
		fields = append(fields, StickyField{parent: parent, names: []string{"ipFamilyPolicy"}, unset: singleStack})
	}
	return fields
}

// DroppedStickyFields returns the live object's sticky fields that the manifest lacks, and that an update would keep.
func DroppedStickyFields(live, manifest *unstructured.Unstructured) []StickyField {
	if object.Field(manifest.Object, "spec", "type") == string(corev1.ServiceTypeExternalName) {
		return nil // The server itself clears the fields that such a Service cannot have.
	}
	return slices.DeleteFunc(StickyFields(live), func(f StickyField) bool { return f.IsDeclaredIn(manifest) })
}

// IsAlias reports whether the path is that of serviceAccount, in a manifest that lacks serviceAccountName.
func IsAlias(manifest *unstructured.Unstructured, path string) bool {
	parent := parentOfAlias(manifest)
	return parent != nil && path == "."+strings.Join(parent, ".")+".serviceAccount"
}

// EnforceAlias makes a change of the deprecated serviceAccount take effect. The server would overwrite it with the live
// serviceAccountName, and the pods would keep their old rights.
func EnforceAlias(live, content *unstructured.Unstructured) {
	parent := parentOfAlias(content)
	if parent == nil {
		return
	}
	spec := object.Map(content.Object, parent...)
	if spec["serviceAccount"] != object.Map(live.Object, parent...)["serviceAccountName"] {
		spec["serviceAccountName"] = spec["serviceAccount"]
	}
}

// parentOfAlias returns the path of a pod spec that has only the deprecated serviceAccount, or nil.
func parentOfAlias(manifest *unstructured.Unstructured) []string {
	if !object.IsBuiltInGroup(manifest.GroupVersionKind().Group) {
		return nil
	}
	for _, parent := range podSpecPaths {
		spec := object.Map(manifest.Object, parent...)
		if object.String(spec, "serviceAccount") != "" && object.String(spec, "serviceAccountName") == "" {
			return parent
		}
	}
	return nil
}
