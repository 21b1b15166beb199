package standin

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const (
	childPoolLabel  = "apps.openyurt.io/pool-name"
	revisionLabel   = "apps.openyurt.io/controller-revision-hash"
	patchAnnotation = "apps.openyurt.io/patch"
)

// templateOf returns the template in the part of a parent's spec that has the field workloadTemplate.
func templateOf(spec fields) (resource, fields) {
	if template := object.Map(spec, "workloadTemplate", "statefulSetTemplate"); template != nil {
		return statefulSets, template
	}
	return deployments, object.Map(spec, "workloadTemplate", "deploymentTemplate")
}

func goTypeOf(kind resource) any {
	if kind == statefulSets {
		return &appsv1.StatefulSet{}
	}
	return &appsv1.Deployment{}
}

// newChild returns a pool's Deployment or StatefulSet, without the pool's own settings.
func newChild(kind resource, template fields, pool, revision string) fields {
	child := typed.ToFields(template)
	podLabels := fields{childPoolLabel: pool}
	object.Merge(child, typed.ToFields(fields{
		"apiVersion": "apps/v1",
		"kind":       map[resource]string{deployments: "Deployment", statefulSets: "StatefulSet"}[kind],
		"metadata":   fields{"labels": fields{childPoolLabel: pool, revisionLabel: revision}},
		"spec": fields{
			"selector": fields{"matchLabels": podLabels},
			"template": fields{"metadata": fields{"labels": podLabels}},
		},
	}))
	return child
}

func podOf(child fields) fields { return object.Map(child, "spec", "template", "spec") }

// syncChildren creates, updates and deletes children to match the wanted children, which are keyed by pool.
// It returns the children as they were before.
func (y yurtController) syncChildren(parent *live, kind resource, wanted map[string]fields) []*live {
	children := slices.DeleteFunc(y.list(kind, parent.GetNamespace(), childPoolLabel), func(child *live) bool {
		return !metav1.IsControlledBy(child, parent)
	})
	missing := maps.Clone(wanted)
	for _, child := range children {
		pool := child.GetLabels()[childPoolLabel]
		delete(missing, pool)
		switch {
		case wanted[pool] == nil:
			y.remove(kind, child)
		case y.needsUpdate(child.Object, wanted[pool]):
			updated := child.DeepCopy()
			y.edit(kind, updated, func() {
				object.Merge(updated.Object, fields{"metadata": wanted[pool]["metadata"]})
				updated.Object["spec"] = wanted[pool]["spec"]
			})
		}
	}
	for pool, child := range missing {
		object.Map(child, "metadata")["generateName"] = parent.GetName() + "-" + pool + "-"
		y.create(kind, parent, child)
	}
	return children
}

// needsUpdate compares only the revision label. yurt-app-manager also compares the replicas and the patch.
func (y yurtController) needsUpdate(child, wanted fields) bool {
	differs := func(path ...string) bool {
		return hashOf(object.Field(child, path...)) != hashOf(object.Field(wanted, path...))
	}
	if differs("metadata", "labels", revisionLabel) {
		return true
	}
	return y.isAppManager() && (differs("spec", "replicas") || differs("metadata", "annotations", patchAnnotation))
}
