package rollout

import (
	"fmt"
	"maps"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
)

// This file compares and merges kubeadm's documents.

// changedPaths returns the path of each value that differs. A list is one value, and an empty map is none.
func changedPaths(path string, before, after any) (paths []string) {
	beforeFields, wasMap := before.(map[string]any)
	afterFields, isMap := after.(map[string]any)
	if (!wasMap && before != nil) || (!isMap && after != nil) {
		if isSameValue(before, after) {
			return nil
		}
		return []string{path}
	}
	for _, name := range sets.List(sets.KeySet(beforeFields).Union(sets.KeySet(afterFields))) {
		paths = append(paths, changedPaths(path+"."+name, beforeFields[name], afterFields[name])...)
	}
	return paths
}

// isSameValue allows for kubeadm's spelling of a duration, such as 5m0s for 5m.
func isSameValue(a, b any) bool {
	aDuration, aErr := time.ParseDuration(fmt.Sprint(a))
	bDuration, bErr := time.ParseDuration(fmt.Sprint(b))
	return reflect.DeepEqual(a, b) || (aErr == nil && bErr == nil && aDuration == bDuration)
}

func changedInDocuments(before, after kubeadm.Documents) (paths []string) {
	for _, kind := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		paths = append(paths, changedPaths(kind, before[kind], after[kind])...)
	}
	return paths
}

// withChanges returns the live documents with the differences between two others. What someone has changed by hand, or
// an upgrade has, stays.
func withChanges(live, before, after kubeadm.Documents) kubeadm.Documents {
	changed := kubeadm.Documents{}
	for kind, document := range live {
		changed[kind] = mergeChanges(document, before[kind], after[kind])
	}
	return changed
}

func mergeChanges(live, before, after map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, live)
	for name := range sets.KeySet(before).Union(sets.KeySet(after)) {
		liveFields, _ := live[name].(map[string]any)
		beforeFields, wasMap := before[name].(map[string]any)
		afterFields, isMap := after[name].(map[string]any)
		switch {
		case reflect.DeepEqual(before[name], after[name]):
		case isMap || (wasMap && after[name] == nil):
			fields := mergeChanges(liveFields, beforeFields, afterFields)
			merged[name] = fields
			if len(fields) == 0 { // kubeadm then uses its default.
				delete(merged, name)
			}
		case after[name] == nil:
			delete(merged, name)
		default:
			merged[name] = after[name]
		}
	}
	return merged
}
