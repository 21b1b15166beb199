package object

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"
)

// SchemaLosses returns the versions and fields of a CRD that another edition of it lacks. Live
// objects would lose those fields, as the server prunes what the schema does not have.
func SchemaLosses(current, next *unstructured.Unstructured) (losses []string) {
	for _, served := range Maps(current.Object, "spec", "versions") {
		name := Text(served, "name")
		successor := Named(Maps(next.Object, "spec", "versions"), name)
		if successor == nil || (served["served"] == true && successor["served"] != true) {
			losses = append(losses, "version "+name)
			continue
		}
		before := Map(served, "schema", "openAPIV3Schema")
		after := Map(successor, "schema", "openAPIV3Schema")
		for _, path := range lostFields("", before, after) {
			losses = append(losses, path+" in "+name)
		}
	}
	if len(downgrades(next, current)) > 0 { // A later release may well validate more strictly.
		losses = slices.DeleteFunc(losses, func(loss string) bool { return strings.HasPrefix(loss, lostValues) })
	}
	return append(losses, downgrades(current, next)...)
}

const lostValues = "values of "

// downgrades goes by marks such as gateway.networking.k8s.io/bundle-version, as an older edition may
// have the same fields and only refuse more values. That of the generator says nothing of the API.
func downgrades(current, next *unstructured.Unstructured) (losses []string) {
	before := labels.Merge(current.GetLabels(), current.GetAnnotations())
	after := labels.Merge(next.GetLabels(), next.GetAnnotations())
	for _, key := range slices.Sorted(maps.Keys(before)) {
		has, hasErr := version.ParseSemantic(before[key])
		gets, getsErr := version.ParseSemantic(after[key])
		isRelease := strings.HasSuffix(key, "version") && !strings.HasPrefix(key, "controller-gen.")
		isUnreleased := strings.Contains(after[key], "0.0.0-")
		if isRelease && !isUnreleased && hasErr == nil && getsErr == nil && gets.LessThan(has) {
			losses = append(losses, "its release "+before[key])
		}
	}
	return losses
}

// losesValues reports whether an enum is new, or lacks a value that it had.
func losesValues(before, after map[string]any) bool {
	had, _ := before["enum"].([]any)
	has, isLimited := after["enum"].([]any)
	isLost := func(value any) bool {
		return !slices.ContainsFunc(has, func(other any) bool { return reflect.DeepEqual(value, other) })
	}
	return isLimited && (had == nil || slices.ContainsFunc(had, isLost))
}

const keepsUnknown = "x-kubernetes-preserve-unknown-fields"

func lostFields(path string, before, after map[string]any) (lost []string) {
	if before == nil {
		return nil
	}
	if after == nil || (before["type"] != nil && after["type"] != nil && !holdsType(after["type"], before["type"])) {
		return []string{path}
	}
	if losesValues(before, after) {
		lost = append(lost, lostValues+path)
	}
	isOpen := after[keepsUnknown] == true || after["additionalProperties"] == true
	if before[keepsUnknown] == true && !isOpen {
		lost = append(lost, path+".*")
	}
	below := func(step string, old, next map[string]any) {
		if next != nil || !isOpen {
			lost = append(lost, lostFields(path+step, old, next)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(Map(before, "properties"))) {
		if path == "" && (name == "apiVersion" || name == "kind" || name == "metadata") { // Never pruned.
			continue
		}
		next := Map(after, "properties", name)
		if next == nil {
			next = Map(after, "additionalProperties")
		}
		below(KeyPath(name), Map(before, "properties", name), next)
	}
	below(".*", Map(before, "additionalProperties"), Map(after, "additionalProperties"))
	below("[*]", Map(before, "items"), Map(after, "items"))
	return lost
}

func holdsType(wider, narrower any) bool {
	return wider == narrower || (wider == "number" && narrower == "integer")
}
