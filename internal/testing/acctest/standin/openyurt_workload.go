package standin

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const (
	childPoolLabel = "apps.openyurt.io/pool-name"
	revisionLabel  = "apps.openyurt.io/controller-revision-hash"
)

func templateOf(holder fields) (resource, fields) {
	if template := object.Map(holder, "workloadTemplate", "statefulSetTemplate"); template != nil {
		return statefulSets, template
	}
	return deployments, object.Map(holder, "workloadTemplate", "deploymentTemplate")
}

func goTypeOf(r resource) any {
	if r == statefulSets {
		return &appsv1.StatefulSet{}
	}
	return &appsv1.Deployment{}
}

// childFor returns a pool's workload before any placement.
func childFor(r resource, template fields, pool, revision string) fields {
	child, marks := typed.Plain(template), fields{childPoolLabel: pool}
	object.Merge(child, typed.Plain(fields{
		"apiVersion": "apps/v1", "kind": map[resource]string{deployments: "Deployment", statefulSets: "StatefulSet"}[r],
		"metadata": fields{"labels": fields{childPoolLabel: pool, revisionLabel: revision}},
		"spec":     fields{"selector": fields{"matchLabels": marks}, "template": fields{"metadata": fields{"labels": marks}}},
	}))
	return child
}

func podOf(child fields) fields { return object.Map(child, "spec", "template", "spec") }

// dispatch makes the children as wanted, by pool. It rewrites one only for another revision or, in the
// legacy release, count or patch. It returns them as they were before.
func (r yurtRelease) dispatch(parent *live, kind resource, wanted map[string]fields) []*live {
	children := slices.DeleteFunc(r.list(kind, parent.GetNamespace(), childPoolLabel), func(child *live) bool { return !metav1.IsControlledBy(child, parent) })
	missing := maps.Clone(wanted)
	for _, child := range children {
		pool := child.GetLabels()[childPoolLabel]
		delete(missing, pool)
		if wanted[pool] == nil {
			r.remove(kind, child)
			continue
		}
		inputs := func(u fields) string {
			if !r.isLegacy() {
				return object.Text(u, "metadata", "labels", revisionLabel)
			}
			return hashOf([]any{
				object.Field(u, "metadata", "labels", revisionLabel), object.Field(u, "spec", "replicas"), object.Field(u, "metadata", "annotations", patchAnnotation),
			})
		}
		if next := child.DeepCopy(); inputs(child.Object) != inputs(wanted[pool]) {
			r.edit(kind, next, func() {
				object.Merge(next.Object, fields{"metadata": wanted[pool]["metadata"]})
				next.Object["spec"] = wanted[pool]["spec"]
			})
		}
	}
	for pool, child := range missing {
		object.Map(child, "metadata")["generateName"] = parent.GetName() + "-" + pool + "-"
		r.create(kind, parent, child)
	}
	return children
}

const patchAnnotation = "apps.openyurt.io/patch"

func (r yurtRelease) reconcileTopology(parents resource, parent *live) {
	spec := object.Map(parent.Object, "spec")
	kind, template := templateOf(spec)
	wanted := map[string]fields{}
	for _, pool := range object.Maps(spec, "topology", "pools") {
		name := object.Text(pool, "name")
		child := childFor(kind, template, name, hashOf(template))
		object.Merge(child, typed.Plain(fields{
			"metadata": fields{"annotations": fields{patchAnnotation: string(encode(pool["patch"]))}}, "spec": fields{"replicas": object.Integer(pool, "replicas")},
		}))
		object.Merge(podOf(child), typed.Plain(fields{
			"tolerations": append(object.Maps(podOf(child), "tolerations"), object.Maps(pool, "tolerations")...),
			"affinity":    fields{"nodeAffinity": fields{"requiredDuringSchedulingIgnoredDuringExecution": fields{"nodeSelectorTerms": []any{pool["nodeSelectorTerm"]}}}},
		}))
		wanted[name] = must(strategicpatch.StrategicMergeMapPatch(child, typed.Plain(pool["patch"]), goTypeOf(kind)))
	}
	var children []*live
	condition := fields{"type": "PoolProvisioned", "status": "True"}
	if err := r.try(func() { children = r.dispatch(parent, kind, wanted) }); err != nil {
		condition["status"], condition["message"] = "False", err.Error()
	}
	var replicas, ready int64
	for _, child := range children {
		replicas, ready = replicas+object.Integer(child.Object, "spec", "replicas"), ready+object.Integer(child.Object, "status", "readyReplicas")
	}
	r.setStatus(parents, parent, fields{
		"observedGeneration": parent.GetGeneration(), "replicas": replicas, "readyReplicas": ready, "conditions": []fields{condition},
		"templateType": "Deployment", "currentRevision": cmp.Or(object.Text(parent.Object, "status", "currentRevision"), hashOf(template)),
	})
}

// poolsOf passes over a name that no NodePool has.
func (r yurtRelease) poolsOf(parent *live) []*live {
	selector := as[metav1.LabelSelector](object.Map(parent.Object, "spec", "nodepoolSelector")).MatchLabels
	return slices.DeleteFunc(r.list(r.pools, "", ""), func(pool *live) bool {
		selected := selector != nil && labels.SelectorFromSet(selector).Matches(labels.Set(pool.GetLabels()))
		return !selected && !slices.Contains(textsAt(parent.Object, "spec", "pools"), pool.GetName())
	})
}

func (r yurtRelease) reconcileAppDaemon(parent *live) {
	kind, template := templateOf(object.Map(parent.Object, "spec"))
	wanted := map[string]fields{}
	for _, pool := range r.poolsOf(parent) {
		child := childFor(kind, template, pool.GetName(), hashOf(template))
		var tolerations []fields
		for _, taint := range object.Maps(pool.Object, "spec", "taints") {
			tolerations = append(tolerations, fields{"key": taint["key"], "operator": "Exists"})
		}
		object.Merge(podOf(child), fields{"nodeSelector": fields{poolLabel: pool.GetName()}, "tolerations": tolerations})
		wanted[pool.GetName()] = child
	}
	r.dispatch(parent, kind, wanted)
	r.setStatus(appDaemons, parent, fields{"observedGeneration": parent.GetGeneration(), "currentRevision": hashOf(template), "templateType": "Deployment"})
}

// reconcileAppSet saves no status if it cannot write a child.
func (r yurtRelease) reconcileAppSet(parent *live) {
	workload := object.Map(parent.Object, "spec", "workload")
	kind, template := templateOf(workload)
	wanted := map[string]fields{}
	for _, pool := range r.poolsOf(parent) {
		child := childFor(kind, template, pool.GetName(), hashOf(workload))
		object.Merge(podOf(child), fields{"nodeSelector": fields{poolLabel: pool.GetName()}})
		object.Map(child, "spec")["replicas"] = cmp.Or(object.Field(child, "spec", "replicas"), 1)
		for _, entry := range object.Maps(workload, "workloadTweaks") {
			if slices.Contains(textsAt(entry, "pools"), pool.GetName()) {
				child = tweaked(kind, child, object.Map(entry, "tweaks"))
			}
		}
		wanted[pool.GetName()] = child
	}
	children := r.dispatch(parent, kind, wanted)
	ready := slices.DeleteFunc(slices.Clone(children), func(child *live) bool { return object.Integer(child.Object, "status", "readyReplicas") == 0 })
	r.setStatus(appSets, parent, fields{
		"observedGeneration": parent.GetGeneration(), "currentRevision": hashOf(workload),
		"totalWorkloads": len(children), "readyWorkloads": len(ready), "updatedWorkloads": len(children),
	})
}

// tweaked decodes the patched workload over the unpatched one, as the original does.
func tweaked(kind resource, child, tweaks fields) fields {
	object.Map(child, "spec")["replicas"] = cmp.Or(tweaks["replicas"], object.Field(child, "spec", "replicas"))
	for _, image := range object.Maps(tweaks, "containerImages") {
		for _, container := range slices.Concat(object.Maps(podOf(child), "containers"), object.Maps(podOf(child), "initContainers")) {
			if container["name"] == image["name"] {
				container["image"] = image["targetImage"]
			}
		}
	}
	operations := []fields{}
	for _, patch := range object.Maps(tweaks, "patches") {
		operations = append(operations, fields{"op": patch["operation"], "path": patch["path"], "value": patch["value"]})
	}
	value := goTypeOf(kind)
	must(value, json.Unmarshal(encode(child), value))
	must(value, json.Unmarshal(must(must(jsonpatch.DecodePatch(encode(operations))).Apply(encode(value))), value))
	return typed.Plain(value)
}
