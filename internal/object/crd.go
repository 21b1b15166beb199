package object

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
)

// CRDInfo describes the kind that a CRD adds.
type CRDInfo struct {
	Kind       schema.GroupKind
	Namespaced bool
	// Served lists the API versions that are served.
	Served []string
}

// ParseCRD reads a CRD. It returns false for an object of any other kind.
func ParseCRD(u *unstructured.Unstructured) (CRDInfo, bool) {
	if u.GroupVersionKind().GroupKind() != CRD {
		return CRDInfo{}, false
	}
	spec := Map(u.Object, "spec")
	crd := CRDInfo{
		Kind:       schema.GroupKind{Group: String(spec, "group"), Kind: String(spec, "names", "kind")},
		Namespaced: String(spec, "scope") == "Namespaced",
	}
	for _, version := range Maps(spec, "versions") {
		if version["served"] == true {
			crd.Served = append(crd.Served, String(version, "name"))
		}
	}
	return crd, true
}

// BreakingChanges describes the API versions, fields and enum values that the current CRD has and the next CRD lacks.
// Removing a field loses data, because the server prunes fields that the schema lacks.
func BreakingChanges(current, next *unstructured.Unstructured) []string {
	isUpgrade := len(downgrades(next, current)) > 0
	diff := schemaDiff{allowNarrowerEnums: isUpgrade} // An upgrade may deliberately tighten validation.

	var changes []string
	for _, before := range Maps(current.Object, "spec", "versions") {
		name := String(before, "name")
		after := FindByName(Maps(next.Object, "spec", "versions"), name)
		if after == nil || (before["served"] == true && after["served"] != true) {
			changes = append(changes, "version "+name)
			continue
		}
		for _, path := range diff.removed("", openAPISchema(before), openAPISchema(after)) {
			changes = append(changes, path+" in "+name)
		}
	}
	return append(changes, downgrades(current, next)...)
}

func openAPISchema(crdVersion map[string]any) map[string]any {
	return Map(crdVersion, "schema", "openAPIV3Schema")
}

// downgrades compares version labels and annotations, such as gateway.networking.k8s.io/bundle-version.
// They reveal an older CRD that has the same fields and only accepts fewer values.
func downgrades(current, next *unstructured.Unstructured) []string {
	before := labels.Merge(current.GetLabels(), current.GetAnnotations())
	after := labels.Merge(next.GetLabels(), next.GetAnnotations())
	var changes []string
	for _, key := range slices.Sorted(maps.Keys(before)) {
		// The version of controller-gen says nothing about the API.
		isVersionKey := strings.HasSuffix(key, "version") && !strings.HasPrefix(key, "controller-gen.")
		if isVersionKey && isOlderVersion(after[key], before[key]) {
			changes = append(changes, "the schema of version "+before[key])
		}
	}
	return changes
}

// isOlderVersion reports whether a is an older semantic version than b.
// A development build, such as v0.0.0-dev, is never older.
func isOlderVersion(a, b string) bool {
	versionA, errA := version.ParseSemantic(a)
	versionB, errB := version.ParseSemantic(b)
	return errA == nil && errB == nil && !strings.Contains(a, "0.0.0-") && versionA.LessThan(versionB)
}

const preserveUnknownFields = "x-kubernetes-preserve-unknown-fields"

// schemaDiff compares two OpenAPI schemas.
type schemaDiff struct {
	allowNarrowerEnums bool
}

// removed returns the paths, at or below path, that the first schema accepts and the second does not.
func (d schemaDiff) removed(path string, before, after map[string]any) []string {
	if before == nil {
		return nil
	}
	if after == nil || !isCompatibleType(before["type"], after["type"]) {
		return []string{path}
	}
	var paths []string
	if !d.allowNarrowerEnums && narrowsEnum(before, after) {
		paths = append(paths, "values of "+path)
	}
	keepsUnknown := after[preserveUnknownFields] == true || after["additionalProperties"] == true
	if before[preserveUnknownFields] == true && !keepsUnknown {
		paths = append(paths, path+".*")
	}
	compareChild := func(step string, before, after map[string]any) {
		if after != nil || !keepsUnknown {
			paths = append(paths, d.removed(path+step, before, after)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(Map(before, "properties"))) {
		isNeverPruned := path == "" && (name == "apiVersion" || name == "kind" || name == "metadata")
		if !isNeverPruned {
			compareChild(KeyPath(name), propertySchema(before, name), propertySchema(after, name))
		}
	}
	compareChild(".*", Map(before, "additionalProperties"), Map(after, "additionalProperties"))
	compareChild("[*]", Map(before, "items"), Map(after, "items"))
	return paths
}

func propertySchema(parent map[string]any, name string) map[string]any {
	if property := Map(parent, "properties", name); property != nil {
		return property
	}
	return Map(parent, "additionalProperties")
}

func isCompatibleType(before, after any) bool {
	return before == nil || after == nil || before == after || (before == "integer" && after == "number")
}

// narrowsEnum reports whether the second schema adds an enum or removes a value from it.
func narrowsEnum(before, after map[string]any) bool {
	oldValues, _ := before["enum"].([]any)
	newValues, hasEnum := after["enum"].([]any)
	isRemoved := func(value any) bool {
		return !slices.ContainsFunc(newValues, func(other any) bool { return reflect.DeepEqual(value, other) })
	}
	return hasEnum && (oldValues == nil || slices.ContainsFunc(oldValues, isRemoved))
}
