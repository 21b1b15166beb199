package object

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// SchemaLosses returns the versions and fields of a CRD that another edition of it lacks. Live
// objects would lose those fields, as the server prunes what the schema does not have.
func SchemaLosses(current, next *unstructured.Unstructured) (losses []string) {
	for _, version := range Maps(current.Object, "spec", "versions") {
		name := Text(version, "name")
		successor := Named(Maps(next.Object, "spec", "versions"), name)
		if successor == nil || (version["served"] == true && successor["served"] != true) {
			losses = append(losses, "version "+name)
			continue
		}
		before := Map(version, "schema", "openAPIV3Schema")
		after := Map(successor, "schema", "openAPIV3Schema")
		for _, path := range lostFields("", before, after) {
			losses = append(losses, path+" in "+name)
		}
	}
	return losses
}

const keepsUnknown = "x-kubernetes-preserve-unknown-fields"

func lostFields(path string, before, after map[string]any) (lost []string) {
	if before == nil {
		return nil
	}
	if after == nil || (before["type"] != nil && after["type"] != nil && !holdsType(after["type"], before["type"])) {
		return []string{path}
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
