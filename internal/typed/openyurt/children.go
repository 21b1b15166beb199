package openyurt

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// The labels that the controller puts on each child: the Deployment or StatefulSet that it creates in a pool from
// the parent, which is a UnitedDeployment, YurtAppSet or YurtAppDaemon.
const (
	childPoolLabel = "apps.openyurt.io/pool-name"
	revisionLabel  = "apps.openyurt.io/controller-revision-hash"
	// appSetLabel is only on the children of a v1beta1 YurtAppSet.
	appSetLabel = "apps.openyurt.io/ref-yurtappset"
)

func poolOf(child *unstructured.Unstructured) string { return child.GetLabels()[childPoolLabel] }

// listChildren returns the Deployments or StatefulSets whose controller owner reference names the parent.
func listChildren(
	ctx context.Context, scope *typed.Scope, parent *unstructured.Unstructured,
) ([]*unstructured.Unstructured, error) {
	query := kube.ListOptions{Namespace: parent.GetNamespace(), LabelSelector: childPoolLabel}
	workloads, err := scope.List(ctx, templateOf(parent).Kind, query)
	isChild := func(workload *unstructured.Unstructured) bool { return metav1.IsControlledBy(workload, parent) }
	return filter(workloads, isChild), err
}

// Observe finds the children and counts their ready pods. It reports direct edits of a child as drift.
func (w *Workload) Observe(
	ctx context.Context, scope *typed.Scope, parent *unstructured.Unstructured,
) (WorkloadStatus, []drift.Finding, error) {
	status := WorkloadStatus{Kind: w.Kind, Children: map[string]string{}}
	if parent == nil {
		for id := range scope.Inventory.Records { // After a failed create, only the inventory has the chosen kind.
			status.Kind = cmp.Or(status.Kind, id.Kind)
		}
		return status, nil, nil
	}
	status.Kind = parent.GetKind()
	children, err := listChildren(ctx, scope, parent)
	var findings []drift.Finding
	for _, child := range children {
		status.Children[poolOf(child)] = child.GetName()
		status.ReadyReplicas += object.Int64(child.Object, "status", "readyReplicas")
		if !scope.IsBorrowed(parent) {
			findings = append(findings, w.findEdits(child)...)
		}
	}
	return status, findings, err
}

// Destroy deletes the parent. It waits until the children are gone, because their pools may be destroyed next.
func (w *Workload) Destroy(ctx context.Context, scope *typed.Scope) error {
	var parent *unstructured.Unstructured
	for id := range scope.Inventory.Records {
		live, err := scope.Get(ctx, id)
		if err != nil {
			return err
		}
		if scope.WillDelete(live) {
			parent = live
		}
	}
	if err := scope.Remove(ctx); err != nil {
		return err
	}
	if parent == nil || !scope.Wait || scope.LeavesDependents() {
		return nil
	}
	// The children are listed after the deletion, when the controller can create no more of them.
	children, err := listChildren(ctx, scope, parent)
	if err != nil {
		return err
	}
	return scope.AwaitGone(ctx, typed.IDsOf(children)...)
}
