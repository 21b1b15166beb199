package openyurt

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// applyPatch returns the workload that results from a strategic merge patch. It passes the result through
// the workload's Go type, as the controller does.
func (t Template) applyPatch(patch typed.Fields) (typed.Fields, error) {
	original := typed.ToFields(typed.Fields{"spec": t.Spec})
	merged, err := strategicpatch.StrategicMergeMapPatch(original, typed.ToFields(patch), t.newWorkload())
	if err != nil { // The library's error is not shown, because it may quote sensitive values.
		return nil, errors.New("patch does not fit the workload. " +
			"Check its field names, and that each list item has its name")
	}
	workload, err := t.decode(merged)
	if err != nil {
		return nil, fmt.Errorf("patch: %w", err)
	}
	return typed.ToFields(workload), nil
}

// imagePatch returns a strategic merge patch that sets the images. It lists the containers in the
// template's order, because a patch also reorders the items that it names.
func (t Template) imagePatch(images map[string]string) (typed.Fields, error) {
	pod := typed.Fields{}
	unmatched := maps.Clone(images)
	for _, list := range []string{"containers", "initContainers"} {
		var containers []any
		for _, container := range object.Maps(t.Spec, "template", "spec", list) {
			name := object.String(container, "name")
			if images[name] != "" {
				containers = append(containers, typed.Fields{"name": name, "image": images[name]})
				delete(unmatched, name)
			}
		}
		if containers != nil {
			pod[list] = containers
		}
	}
	if len(unmatched) > 0 {
		return nil, fmt.Errorf("images: the template has no container %q. Use a container's name as the key",
			slices.Min(slices.Collect(maps.Keys(unmatched))))
	}
	return typed.Fields{"spec": typed.Fields{"template": typed.Fields{"spec": pod}}}, nil
}

// patchFor returns one validated strategic merge patch for a pool's images and patch, or nil if it has neither.
func (t Template) patchFor(placement Placement) (typed.Fields, error) {
	patch := placement.Patch
	if object.Field(patch, "spec", "replicas") != nil || object.Field(patch, "spec", "selector") != nil {
		return nil, errors.New("patch cannot set the replicas or the selector. Use the arguments of those names")
	}
	if len(placement.Images) > 0 {
		var err error
		if patch, err = t.addImages(patch, placement.Images); err != nil {
			return nil, err
		}
	}
	if len(patch) == 0 {
		return nil, nil
	}
	patched, err := t.applyPatch(patch)
	if err != nil {
		return nil, err
	}
	for _, container := range containersOf(patched) {
		if container["image"] == nil {
			return nil, fmt.Errorf("patch: the template has no container %q. "+
				"Check the name, or give the new container an image", container["name"])
		}
	}
	return patch, nil
}

// addImages returns a patch that sets the images, and then does what the given patch does.
func (t Template) addImages(patch typed.Fields, images map[string]string) (typed.Fields, error) {
	imagePatch, err := t.imagePatch(images)
	if err != nil {
		return nil, err
	}
	// An invalid patch gets a more precise error here than from the merge.
	if _, err := t.applyPatch(patch); err != nil {
		return nil, err
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(t.newWorkload())
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.MergeStrategicMergeMapPatchUsingLookupPatchMeta(
		meta,
		imagePatch,
		typed.ToFields(patch),
	)
	if err != nil {
		return nil, errors.New("images conflicts with patch. Remove images, and set the images in the patch")
	}
	return merged, nil
}
