package openyurt

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var parentKinds = []schema.GroupKind{
	{Group: group, Kind: YurtAppSet},
	{Group: group, Kind: UnitedDeployment},
	{Group: group, Kind: YurtAppDaemon},
}

// WorkloadImporter finds and imports existing parents of all three kinds.
var WorkloadImporter = typed.Importer[*Workload]{Kinds: parentKinds, Import: importWorkload}

func importWorkload(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Workload, inventory.Inventory, error) {
	for _, kind := range parentKinds {
		live, err := scope.Get(ctx, meta.ID(kind, meta.Name))
		if err != nil {
			return nil, inventory.Inventory{}, err
		}
		if live != nil {
			return workloadFrom(meta, live), scope.Import(live), nil
		}
	}
	return nil, inventory.Inventory{}, fmt.Errorf("there is no UnitedDeployment, YurtAppSet or YurtAppDaemon %s/%s. "+
		"Check the namespace and the name in the import ID", meta.Namespace, meta.Name)
}

// parentSpec has the fields of every kind and version of parent, except for the template.
type parentSpec struct {
	RevisionHistoryLimit *int64
	NodepoolSelector     struct{ MatchLabels map[string]string }
	// Topology is only in v1alpha1.
	Topology struct{ Pools []topologyPool }
	// Pools and Workload are only in v1beta1.
	Pools    []string
	Workload struct{ WorkloadTweaks []workloadTweak }
}

type topologyPool struct {
	Name             string
	Replicas         *int64
	Tolerations      []corev1.Toleration
	NodeSelectorTerm corev1.NodeSelectorTerm
	Patch            typed.Fields
}

type workloadTweak struct {
	Pools  []string
	Tweaks struct {
		Replicas        *int64
		ContainerImages []imageTweak
		Patches         []patchTweak
	}
}

// workloadFrom is the inverse of Workload.Build. The caller puts any fields that a Workload cannot express in
// overrides.
func workloadFrom(meta typed.Meta, live *unstructured.Unstructured) *Workload {
	parent := object.WithoutNulls(live)
	object.Normalize(parent)
	var spec parentSpec
	_ = json.Unmarshal(encode(parent.Object["spec"]), &spec) // The API server has validated it.
	w := &Workload{
		Meta:                 meta,
		Kind:                 parent.GetKind(),
		Template:             templateOf(parent),
		PoolSelector:         spec.NodepoolSelector.MatchLabels,
		RevisionHistoryLimit: spec.RevisionHistoryLimit,
	}
	w.Selector, _, _ = unstructured.NestedStringMap(w.Template.Spec, "selector", "matchLabels")
	delete(w.Template.Spec, "selector")
	if w.PoolSelector != nil {
		return w
	}
	w.Pools = map[string]Placement{}
	for _, pool := range spec.Topology.Pools {
		w.Pools[pool.Name] = pool.placement()
	}
	for _, name := range spec.Pools {
		w.Pools[name] = placementFromTweaks(w.Template, name, spec.Workload.WorkloadTweaks)
	}
	return w
}

func (p topologyPool) placement() Placement {
	placement := Placement{Replicas: p.Replicas, Tolerations: p.Tolerations, Patch: p.Patch}
	if term := p.NodeSelectorTerm.MatchExpressions; !reflect.DeepEqual(term, defaultNodeSelectorTerm(p.Name)) {
		placement.NodeSelectorTerm = term
	}
	return placement
}

func placementFromTweaks(template Template, pool string, entries []workloadTweak) Placement {
	placement := Placement{Images: map[string]string{}}
	var patches []patchTweak
	for _, entry := range entries {
		if !slices.Contains(entry.Pools, pool) {
			continue
		}
		placement.Replicas = entry.Tweaks.Replicas
		for _, image := range entry.Tweaks.ContainerImages {
			placement.Images[image.Name] = image.TargetImage
		}
		patches = append(patches, entry.Tweaks.Patches...)
	}
	placement.Patch = template.strategicPatchFrom(placement.Images, patches)
	return placement
}

// strategicPatchFrom converts a pool's JSON patch to a strategic merge patch. It returns nil if it cannot,
// and the tweaks then end up in overrides.
func (t Template) strategicPatchFrom(images map[string]string, tweaks []patchTweak) (patch typed.Fields) {
	var operations []typed.Fields
	for _, tweak := range tweaks {
		operations = append(operations, typed.Fields{"op": tweak.Operation, "path": tweak.Path, "value": tweak.Value})
	}
	imagePatch, _ := t.imagePatch(images)
	before, _ := t.applyPatch(imagePatch)
	jsonPatch, _ := jsonpatch.DecodePatch(encode(operations))
	after, err := jsonPatch.Apply(encode(before))
	if err != nil {
		return nil
	}
	strategic, _ := strategicpatch.CreateTwoWayMergePatch(encode(before), after, t.newWorkload())
	_ = json.Unmarshal(strategic, &patch)
	return patch
}
