package ssa

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// ConflictPatch is a merge patch that removes undeclared fields that conflict with declared ones.
//
// Server-side apply removes only the fields that we own, so it can fail on a field that we never
// declared: a default rollingUpdate beside our Recreate strategy, or someone's value beside our
// valueFrom. The patch sets the smallest structure around the conflict to exactly its declared value.
type ConflictPatch struct {
	// Paths are the paths of the structures that the patch replaces.
	Paths []string
	Patch map[string]any
}

// tooWide matches the paths that a patch must not replace: paths with map keys, and structures that hold too many
// fields of other managers.
var tooWide = regexp.MustCompile(`(^|\.spec|\.template|\.jobTemplate|[cC]ontainers\[\*\])$|\.metadata|\[[^*]`)

// ConflictPatches returns the patches that might resolve a rejection, smallest first.
func ConflictPatches(rejection error, live, declared *unstructured.Unstructured) (patches []ConflictPatch) {
	for levels := 1; levels <= 2; levels++ {
		var paths []string
		for _, cause := range InvalidFields(rejection) {
			paths = append(paths, enclosing(cause.Field, levels))
		}
		if len(paths) == 0 || slices.ContainsFunc(paths, tooWide.MatchString) {
			break
		}
		slices.Sort(paths)
		if patch, ok := replacing(slices.Compact(paths), live, declared); ok {
			patches = append(patches, patch)
		}
	}
	return patches
}

// enclosing returns the path some levels above a field. It never leaves a list item, because the other
// items may belong to other managers. Indexes become [*], because the server counts in the merged list.
func enclosing(field string, levels int) string {
	path := "." + object.InAnyItem(field)
	for ; levels > 0 && path != "" && !strings.HasSuffix(path, "]"); levels-- {
		path = path[:strings.LastIndex(path, ".")]
	}
	return path
}

// replacing returns the patch that sets the paths to their declared values. It reports false if a path is invalid, or
// if the live object already has those values.
func replacing(paths []string, live, declared *unstructured.Unstructured) (ConflictPatch, bool) {
	replaced := live.DeepCopy()
	for _, text := range paths {
		path, err := object.ParsePath(text)
		if err != nil {
			return ConflictPatch{}, false
		}
		path.CopyLive(declared.Object, declared.Object, replaced.Object)
	}
	patch := MergePatch(live, replaced)
	if len(patch) == 0 {
		return ConflictPatch{}, false
	}
	return ConflictPatch{Paths: paths, Patch: patch}, true
}

// MergePatch returns the JSON merge patch from one version of an object to another.
func MergePatch(from, to *unstructured.Unstructured) (patch map[string]any) {
	// Both objects came from JSON, so none of these calls can fail.
	before, _ := json.Marshal(from.Object)
	after, _ := json.Marshal(to.Object)
	encoded, _ := jsonpatch.CreateMergePatch(before, after)
	_ = json.Unmarshal(encoded, &patch)
	return patch
}
