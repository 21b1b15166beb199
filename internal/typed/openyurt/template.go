package openyurt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Template is the spec that every pool's workload starts from.
type Template struct {
	// Kind is object.Deployment or object.StatefulSet.
	Kind schema.GroupKind
	Spec typed.Fields
}

// Argument is the one in which the user writes it.
func (t Template) Argument() string {
	if t.Kind == object.StatefulSet {
		return "statefulset_spec"
	}
	return "deployment_spec"
}

// FixedFields names the fields of a template's spec that cannot change under a parent of this kind.
func FixedFields(kind string, stateful bool) []string {
	switch {
	case stateful && kind == YurtAppSet:
		return []string{"serviceName", "podManagementPolicy", "volumeClaimTemplates"}
	case stateful:
		return []string{"serviceName", "podManagementPolicy", "volumeClaimTemplates", "minReadySeconds", "revisionHistoryLimit"}
	case kind != YurtAppSet:
		return []string{"minReadySeconds", "paused", "progressDeadlineSeconds", "revisionHistoryLimit"}
	default:
		return nil
	}
}

// makesClaims means that a pool's workload holds data: a new one has another name, and so other claims.
func (t Template) makesClaims() bool { return len(object.Maps(t.Spec, "volumeClaimTemplates")) > 0 }

func (t Template) field() string {
	if t.Kind == object.StatefulSet {
		return "statefulSetTemplate"
	}
	return "deploymentTemplate"
}

func (t Template) newWorkload() any {
	if t.Kind == object.StatefulSet {
		return &appsv1.StatefulSet{}
	}
	return &appsv1.Deployment{}
}

func (t Template) replicas() *int64 {
	if count, set := t.Spec["replicas"].(int64); set {
		return &count
	}
	return nil
}

func (t Template) embedded(selector map[string]string) typed.Fields {
	return typed.Fields{t.field(): typed.Fields{"metadata": typed.Fields{"labels": selector}, "spec": t.Spec}}
}

// with returns a checked copy that has the selector and its labels. The CRDs check nothing here.
func (t Template) with(selector map[string]string) (Template, error) {
	t.Spec = typed.Plain(t.Spec)
	if _, err := t.decode(typed.Fields{"spec": t.Spec}); err != nil {
		return t, typed.Invalid(t.Argument(), "%w", err)
	}
	if len(object.Maps(t.Spec, "template", "spec", "containers")) == 0 {
		return t, errors.New("set deployment_spec or statefulset_spec, with template.spec.containers")
	}
	for key, value := range selector {
		if label := object.Field(t.Spec, "template", "metadata", "labels", key); label != nil && label != value {
			return t, typed.Invalid(t.Argument(), "the pods' label %s differs from the one in selector", key)
		}
	}
	t.Spec["selector"] = typed.Plain(typed.Fields{"matchLabels": selector})
	object.Merge(t.Spec, typed.Plain(typed.Fields{"template": typed.Fields{"metadata": typed.Fields{"labels": selector}}}))
	return t, nil
}

// decode reads a workload strictly.
func (t Template) decode(fields typed.Fields) (workload any, err error) {
	workload = t.newWorkload()
	unknown, err := strictjson.UnmarshalStrict(encode(fields), workload)
	if err != nil {
		return workload, errors.New(typeMismatch.ReplaceAllString(err.Error(), "$2 must be of the type $3, not $1"))
	}
	return workload, errors.Join(unknown...)
}

var typeMismatch = regexp.MustCompile(`^json: cannot unmarshal (\w+).* field \w*\.(\S+) of type (\S+)`)

// patched returns the workload that a strategic merge patch makes, spelled as the controller would.
func (t Template) patched(patch typed.Fields) (typed.Fields, error) {
	merged, err := strategicpatch.StrategicMergeMapPatch(typed.Plain(typed.Fields{"spec": t.Spec}), typed.Plain(patch), t.newWorkload())
	if err != nil { // Its text may quote values.
		return nil, errors.New("patch does not fit the workload: check its field names, and that each list item has its name")
	}
	workload, err := t.decode(merged)
	if err != nil {
		return nil, fmt.Errorf("patch: %w", err)
	}
	return typed.Plain(workload), nil
}

// imagePatch keeps to the template's order, as a patch also sets the order of what it names.
func (t Template) imagePatch(images map[string]string) (typed.Fields, error) {
	pod, unknown := typed.Fields{}, maps.Clone(images)
	for _, list := range []string{"containers", "initContainers"} {
		var containers []any
		for _, container := range object.Maps(t.Spec, "template", "spec", list) {
			if name := object.Text(container, "name"); images[name] != "" {
				containers = append(containers, typed.Fields{"name": name, "image": images[name]})
				pod[list] = containers
				delete(unknown, name)
			}
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("images: the template has no container %q", slices.Sorted(maps.Keys(unknown))[0])
	}
	return typed.Fields{"spec": typed.Fields{"template": typed.Fields{"spec": pod}}}, nil
}

// patchFor returns one strategic merge patch for a pool's images and its own patch, or nil.
func (t Template) patchFor(placement Placement) (patch typed.Fields, err error) {
	if object.Field(placement.Patch, "spec", "replicas") != nil || object.Field(placement.Patch, "spec", "selector") != nil {
		return nil, errors.New("patch cannot set the replicas or the selector, which have arguments of their own")
	}
	if patch = placement.Patch; len(placement.Images) > 0 {
		images, imagesErr := t.imagePatch(placement.Images)
		schema, schemaErr := strategicpatch.NewPatchMetaFromStruct(t.newWorkload())
		_, patchErr := t.patched(patch)
		if err := cmp.Or(imagesErr, schemaErr, patchErr); err != nil {
			return nil, err
		}
		if patch, err = strategicpatch.MergeStrategicMergeMapPatchUsingLookupPatchMeta(schema, images, typed.Plain(patch)); err != nil {
			return nil, errors.New("images and patch cannot be combined: set the images in the patch")
		}
	}
	if len(patch) == 0 {
		return nil, nil
	}
	patched, err := t.patched(patch)
	for _, container := range object.Maps(patched, "spec", "template", "spec", "containers") {
		if container["image"] == nil {
			return nil, fmt.Errorf("patch: the template has no container %q, and a new one needs an image", container["name"])
		}
	}
	return patch, err
}
