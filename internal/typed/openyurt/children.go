package openyurt

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// The labels on each pool's workload.
const (
	childPoolLabel = "apps.openyurt.io/pool-name"
	revisionLabel  = "apps.openyurt.io/controller-revision-hash"
)

func poolOf(child *unstructured.Unstructured) string { return child.GetLabels()[childPoolLabel] }

// templateIn returns the template of a live object of either shape.
func templateIn(parent *unstructured.Unstructured) Template {
	holder := object.Map(parent.Object, "spec", "workloadTemplate")
	if holder == nil {
		holder = object.Map(parent.Object, "spec", "workload", "workloadTemplate")
	}
	template := Template{Kind: object.StatefulSet}
	if holder[template.field()] == nil {
		template.Kind = object.Deployment
	}
	template.Spec = object.Map(holder, template.field(), "spec")
	return template
}

func childrenOf(ctx context.Context, site *typed.Site, parent *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	workloads, err := site.List(ctx, templateIn(parent).Kind, kube.Query{Namespace: parent.GetNamespace(), LabelSelector: childPoolLabel})
	return slices.DeleteFunc(workloads, func(child *unstructured.Unstructured) bool { return !metav1.IsControlledBy(child, parent) }), err
}

// Inspect implements typed.Design.
func (w *Workload) Inspect(ctx context.Context, site *typed.Site, main *unstructured.Unstructured) (drift []string, err error) {
	if w.Children = map[string]string{}; main == nil {
		return nil, nil
	}
	children, err := childrenOf(ctx, site, main)
	for _, child := range children {
		w.Children[poolOf(child)] = child.GetName()
		w.ReadyReplicas += object.Integer(child.Object, "status", "readyReplicas")
		if !site.Shares(main) {
			drift = append(drift, w.editsOf(child)...)
		}
	}
	return drift, err
}

// Destroy implements typed.Design. It waits for the children, as their pools may be next to go.
func (w *Workload) Destroy(ctx context.Context, site *typed.Site) error {
	var parent *unstructured.Unstructured
	for id := range site.Inventory.Records {
		if live, err := site.Get(ctx, id); err != nil {
			return err
		} else if site.WillDelete(live) {
			parent = live
		}
	}
	if err := site.Remove(ctx); err != nil || parent == nil || !site.Wait || site.Propagation == metav1.DeletePropagationOrphan {
		return err
	}
	children, err := childrenOf(ctx, site, parent) // Only now can the controller make no more.
	if err != nil {
		return err
	}
	return site.AwaitGone(ctx, typed.IDsOf(children)...)
}
