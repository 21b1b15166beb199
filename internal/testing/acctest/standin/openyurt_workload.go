package standin

import (
	"cmp"
	"encoding/json"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// reconcileTopology reconciles a UnitedDeployment or a v1alpha1 YurtAppSet.
func (y yurtController) reconcileTopology(parents resource, parent *live) {
	spec := object.Map(parent.Object, "spec")
	kind, template := templateOf(spec)
	wanted := map[string]fields{}
	for _, pool := range object.Maps(spec, "topology", "pools") {
		wanted[object.String(pool, "name")] = topologyChild(kind, template, pool)
	}
	var children []*live
	condition := fields{"type": "PoolProvisioned", "status": "True"}
	if err := y.try(func() { children = y.syncChildren(parent, kind, wanted) }); err != nil {
		condition["status"] = "False"
		condition["message"] = err.Error()
	}
	var replicas, ready int64
	for _, child := range children {
		replicas += object.Int64(child.Object, "spec", "replicas")
		ready += object.Int64(child.Object, "status", "readyReplicas")
	}
	y.setStatus(parents, parent, fields{
		"observedGeneration": parent.GetGeneration(),
		"replicas":           replicas,
		"readyReplicas":      ready,
		"conditions":         []fields{condition},
		"templateType":       "Deployment",
		"currentRevision":    cmp.Or(object.String(parent.Object, "status", "currentRevision"), hashOf(template)),
	})
}

func topologyChild(kind resource, template, pool fields) fields {
	child := newChild(kind, template, object.String(pool, "name"), hashOf(template))
	object.Merge(child, typed.ToFields(fields{
		"metadata": fields{"annotations": fields{patchAnnotation: string(encode(pool["patch"]))}},
		"spec":     fields{"replicas": object.Int64(pool, "replicas")},
	}))
	required := fields{"nodeSelectorTerms": []any{pool["nodeSelectorTerm"]}}
	object.Merge(podOf(child), typed.ToFields(fields{
		"tolerations": append(object.Maps(podOf(child), "tolerations"), object.Maps(pool, "tolerations")...),
		"affinity":    fields{"nodeAffinity": fields{"requiredDuringSchedulingIgnoredDuringExecution": required}},
	}))
	return must(strategicpatch.StrategicMergeMapPatch(child, typed.ToFields(pool["patch"]), goTypeOf(kind)))
}

// selectedPools returns the pools that a parent names or selects. It silently skips a name that no pool has.
func (y yurtController) selectedPools(parent *live) []*live {
	selector := as[metav1.LabelSelector](object.Map(parent.Object, "spec", "nodepoolSelector")).MatchLabels
	return slices.DeleteFunc(y.list(y.pools, "", ""), func(pool *live) bool {
		selected := selector != nil && labels.SelectorFromSet(selector).Matches(labels.Set(pool.GetLabels()))
		return !selected && !slices.Contains(stringsAt(parent.Object, "spec", "pools"), pool.GetName())
	})
}

func (y yurtController) reconcileAppDaemon(parent *live) {
	kind, template := templateOf(object.Map(parent.Object, "spec"))
	wanted := map[string]fields{}
	for _, pool := range y.selectedPools(parent) {
		child := newChild(kind, template, pool.GetName(), hashOf(template))
		var tolerations []fields
		for _, taint := range object.Maps(pool.Object, "spec", "taints") {
			tolerations = append(tolerations, fields{"key": taint["key"], "operator": "Exists"})
		}
		podOf(child)["tolerations"] = tolerations
		object.Merge(podOf(child), fields{"nodeSelector": fields{poolLabel: pool.GetName()}})
		wanted[pool.GetName()] = child
	}
	y.syncChildren(parent, kind, wanted)
	y.setStatus(appDaemons, parent, fields{
		"observedGeneration": parent.GetGeneration(),
		"currentRevision":    hashOf(template),
		"templateType":       "Deployment",
	})
}

// reconcileAppSet reconciles a v1beta1 YurtAppSet. It saves no status if it cannot write a child.
func (y yurtController) reconcileAppSet(parent *live) {
	workload := object.Map(parent.Object, "spec", "workload")
	kind, template := templateOf(workload)
	wanted := map[string]fields{}
	for _, pool := range y.selectedPools(parent) {
		child := newChild(kind, template, pool.GetName(), hashOf(workload))
		object.Merge(podOf(child), fields{"nodeSelector": fields{poolLabel: pool.GetName()}})
		object.Map(child, "spec")["replicas"] = cmp.Or(object.Field(child, "spec", "replicas"), 1)
		for _, entry := range object.Maps(workload, "workloadTweaks") {
			if slices.Contains(stringsAt(entry, "pools"), pool.GetName()) {
				child = applyTweaks(kind, child, object.Map(entry, "tweaks"))
			}
		}
		wanted[pool.GetName()] = child
	}
	children := y.syncChildren(parent, kind, wanted)
	var ready int
	for _, child := range children {
		if object.Int64(child.Object, "status", "readyReplicas") > 0 {
			ready++
		}
	}
	y.setStatus(appSets, parent, fields{
		"observedGeneration": parent.GetGeneration(),
		"currentRevision":    hashOf(workload),
		"totalWorkloads":     len(children),
		"readyWorkloads":     ready,
		"updatedWorkloads":   len(children),
	})
}

// applyTweaks decodes the patched child into the struct that holds the unpatched child, as the real controller does.
func applyTweaks(kind resource, child, tweaks fields) fields {
	object.Map(child, "spec")["replicas"] = cmp.Or(tweaks["replicas"], object.Field(child, "spec", "replicas"))
	containers := slices.Concat(object.Maps(podOf(child), "containers"), object.Maps(podOf(child), "initContainers"))
	for _, image := range object.Maps(tweaks, "containerImages") {
		for _, container := range containers {
			if container["name"] == image["name"] {
				container["image"] = image["targetImage"]
			}
		}
	}
	operations := []fields{}
	for _, patch := range object.Maps(tweaks, "patches") {
		operations = append(operations, fields{
			"op":    patch["operation"],
			"path":  patch["path"],
			"value": patch["value"],
		})
	}
	workload := goTypeOf(kind)
	must(workload, json.Unmarshal(encode(child), workload))
	patch := must(jsonpatch.DecodePatch(encode(operations)))
	patched := must(patch.Apply(encode(workload)))
	must(workload, json.Unmarshal(patched, workload))
	return typed.ToFields(workload)
}
