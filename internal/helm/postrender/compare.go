package postrender

import (
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// CouldRender reports whether the inputs that rendered both a and b could also have rendered the installed revision.
// That is so if it differs from them only where they differ from each other, as in a random password.
func CouldRender(installed, a, b *release.Release) bool {
	var objects [3][]map[string]any
	for i, revision := range []*release.Release{installed, a, b} {
		manifests := []string{revision.Manifest}
		for _, hook := range revision.Hooks {
			manifests = append(manifests, hook.Manifest)
		}
		var err error
		if objects[i], err = rendered.Objects(strings.Join(manifests, "\n---\n")); err != nil {
			return false
		}
	}
	// Objects are matched by their IDs. Those with a random name come last, in the order in which they were rendered.
	inB := map[object.ID]bool{}
	for _, content := range objects[2] {
		inB[idOf(content)] = true
	}
	rank := map[object.ID]int{}
	for i, content := range objects[1] {
		if id := idOf(content); inB[id] {
			rank[id] = i - len(objects[1]) // This is below the zero that any other ID has.
		}
	}
	var sorted [3][]any
	for i := range objects {
		slices.SortStableFunc(objects[i], func(x, y map[string]any) int { return rank[idOf(x)] - rank[idOf(y)] })
		for _, content := range objects[i] {
			sorted[i] = append(sorted[i], content)
		}
	}
	return differsOnlyWhereRandom(sorted[0], sorted[1], sorted[2])
}

func idOf(content map[string]any) object.ID {
	return object.IDOf(&unstructured.Unstructured{Object: content})
}

func differsOnlyWhereRandom(installed, a, b any) bool {
	if reflect.DeepEqual(a, b) {
		return reflect.DeepEqual(installed, a)
	}
	switch a := a.(type) {
	case map[string]any:
		installed, _ := installed.(map[string]any)
		b, _ := b.(map[string]any)
		for _, fields := range []map[string]any{installed, a} {
			for key := range fields {
				if !differsOnlyWhereRandom(installed[key], a[key], b[key]) {
					return false
				}
			}
		}
	case []any:
		installed, _ := installed.([]any)
		b, _ := b.([]any)
		if len(installed) != len(a) || len(b) != len(a) {
			return false
		}
		for i := range a {
			if !differsOnlyWhereRandom(installed[i], a[i], b[i]) {
				return false
			}
		}
	}
	return true
}
