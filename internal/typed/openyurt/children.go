package openyurt

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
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

func childrenOf(ctx context.Context, scope *typed.Scope, parent *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	workloads, err := scope.List(ctx, templateIn(parent).Kind, kube.Query{Namespace: parent.GetNamespace(), LabelSelector: childPoolLabel})
	return slices.DeleteFunc(workloads, func(child *unstructured.Unstructured) bool { return !metav1.IsControlledBy(child, parent) }), err
}

// Observe implements typed.Reconciler.
func (w *Workload) Observe(ctx context.Context, scope *typed.Scope, main *unstructured.Unstructured) (status WorkloadStatus, findings []drift.Finding, err error) {
	status = WorkloadStatus{Kind: w.Kind, Children: map[string]string{}}
	if main == nil {
		return status, nil, nil
	}
	status.Kind = main.GetKind()
	children, err := childrenOf(ctx, scope, main)
	for _, child := range children {
		status.Children[poolOf(child)] = child.GetName()
		status.ReadyReplicas += object.Integer(child.Object, "status", "readyReplicas")
		if !scope.Shares(main) {
			findings = append(findings, w.editsOf(child)...)
		}
	}
	return status, findings, err
}

// Destroy implements typed.Reconciler. It waits for the children, as their pools may be next to go.
func (w *Workload) Destroy(ctx context.Context, scope *typed.Scope) error {
	var parent *unstructured.Unstructured
	for id := range scope.Inventory.Records {
		if live, err := scope.Get(ctx, id); err != nil {
			return err
		} else if scope.WillDelete(live) {
			parent = live
		}
	}
	if err := scope.Remove(ctx); err != nil || parent == nil || !scope.Wait || scope.DeleteOptions.Propagation == metav1.DeletePropagationOrphan {
		return err
	}
	children, err := childrenOf(ctx, scope, parent) // Only now can the controller make no more.
	if err != nil {
		return err
	}
	return scope.AwaitGone(ctx, typed.IDsOf(children)...)
}
