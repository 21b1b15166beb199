package openyurt

import (
	"context"
	"encoding/json"
	"fmt"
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

var workloadKinds = []schema.GroupKind{{Group: group, Kind: YurtAppSet}, {Group: group, Kind: UnitedDeployment}, {Group: group, Kind: YurtAppDaemon}}

// These find existing pools and workloads.
var (
	Pools     = typed.Importer[*Pool]{Kinds: []schema.GroupKind{poolKind}, ClusterScoped: true, Import: importPool}
	Workloads = typed.Importer[*Workload]{Kinds: workloadKinds, Import: importWorkload}
)

func importPool(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Pool, inventory.Inventory, error) {
	p := &Pool{Meta: meta}
	if _, err := eraOf(ctx, scope); err != nil {
		return nil, inventory.Inventory{}, err
	}
	live, err := scope.Existing(ctx, p.Main())
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	p.Type, p.Heritage = object.Text(live.Object, "spec", "type"), heritageOf(live)
	p.Nodes, _, err = unstructured.NestedStringSlice(live.Object, "status", "nodes")
	if _, set := p.Heritage.Labels[edgeWorkerLabel]; set {
		p.LabelEdgeWorkers = true
		delete(p.Heritage.Labels, edgeWorkerLabel)
	}
	return p, scope.Import(live), err
}

func importWorkload(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Workload, inventory.Inventory, error) {
	for _, kind := range workloadKinds {
		live, err := scope.Get(ctx, meta.ID(kind, meta.Name))
		if err != nil {
			return nil, inventory.Inventory{}, err
		} else if live != nil {
			return workloadIn(meta, live), scope.Import(live), nil
		}
	}
	return nil, inventory.Inventory{}, fmt.Errorf("there is no UnitedDeployment, YurtAppSet or YurtAppDaemon %s/%s", meta.Namespace, meta.Name)
}

// liveSpec has the fields of both shapes, but for the template.
type liveSpec struct {
	RevisionHistoryLimit *int64
	NodepoolSelector     struct{ MatchLabels map[string]string }
	Topology             struct {
		Pools []struct {
			Name             string
			Replicas         *int64
			Tolerations      []corev1.Toleration
			NodeSelectorTerm corev1.NodeSelectorTerm
			Patch            typed.Fields
		}
	}
	Pools    []string
	Workload struct {
		WorkloadTweaks []struct {
			Pools  []string
			Tweaks struct {
				Replicas        *int64
				ContainerImages []struct{ Name, TargetImage string }
				Patches         []tweak
			}
		}
	}
}

// workloadIn is the inverse of document, as far as there is one.
func workloadIn(meta typed.Meta, live *unstructured.Unstructured) *Workload {
	plain := live.DeepCopy()
	object.Normalize(plain)
	var spec liveSpec
	_ = json.Unmarshal(encode(plain.Object["spec"]), &spec) // The server has checked it.
	w := &Workload{
		Meta: meta, Kind: live.GetKind(), Template: templateIn(plain),
		PoolSelector: spec.NodepoolSelector.MatchLabels, RevisionHistoryLimit: spec.RevisionHistoryLimit,
	}
	w.Selector, _, _ = unstructured.NestedStringMap(w.Template.Spec, "selector", "matchLabels")
	if delete(w.Template.Spec, "selector"); w.PoolSelector != nil {
		return w
	}
	w.Pools = map[string]Placement{}
	for _, pool := range spec.Topology.Pools {
		placement := Placement{Replicas: pool.Replicas, Tolerations: pool.Tolerations, Patch: pool.Patch}
		if term := pool.NodeSelectorTerm.MatchExpressions; !slices.Equal(encode(term), encode(membersOf(pool.Name))) {
			placement.Term = term
		}
		w.Pools[pool.Name] = placement
	}
	for _, name := range spec.Pools {
		w.Pools[name] = spec.tweaked(name, w.Template)
	}
	return w
}

func (s liveSpec) tweaked(pool string, template Template) Placement {
	placement := Placement{Images: map[string]string{}}
	var operations []typed.Fields
	for _, entry := range s.Workload.WorkloadTweaks {
		if !slices.Contains(entry.Pools, pool) {
			continue
		}
		placement.Replicas = entry.Tweaks.Replicas
		for _, image := range entry.Tweaks.ContainerImages {
			placement.Images[image.Name] = image.TargetImage
		}
		for _, patch := range entry.Tweaks.Patches {
			operations = append(operations, typed.Fields{"op": patch.Operation, "path": patch.Path, "value": patch.Value})
		}
	}
	// Tweaks that do not come back as a strategic merge patch end up in the overrides.
	images, _ := template.imagePatch(placement.Images)
	before, _ := template.patched(images)
	patch, _ := jsonpatch.DecodePatch(encode(operations))
	if after, err := patch.Apply(encode(before)); err == nil {
		strategic, _ := strategicpatch.CreateTwoWayMergePatch(encode(before), after, template.newWorkload())
		_ = json.Unmarshal(strategic, &placement.Patch)
	}
	return placement
}

// encode is for values that came from JSON.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}
