package openyurt

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// staleRevision has the controller write a workload anew. It goes by that label alone, and so
// never notices an edit.
const staleRevision = "stale"

// editsOf returns a line for each image, and for the replicas, that somebody has changed in a pool's workload.
func (w *Workload) editsOf(child *unstructured.Unstructured) (lines []drift.Finding) {
	pool := poolOf(child)
	patch, _ := w.Template.patchFor(w.Pools[pool])
	meant, _ := w.Template.patched(patch)
	if len(w.Template.Spec) == 0 || meant == nil { // It was imported.
		return nil
	}
	controllers := managedfields.OwnersAt(child, fieldpath.MakePathOrDie("spec", "selector"))
	compare := func(path diff.Path, differs bool, field ...any) {
		editors := slices.DeleteFunc(managedfields.OwnersAt(child, fieldpath.MakePathOrDie(field...)), func(manager string) bool {
			return slices.Contains(controllers, manager) || manager == "kube-controller-manager" // That is an autoscaler.
		})
		if differs && len(editors) > 0 {
			lines = append(lines, drift.Finding{Object: object.IDOf(child), Field: &diff.Change{Path: path, Managers: editors}})
		}
	}
	compare(diff.NewPath("spec", "replicas"), object.Integer(child.Object, "spec", "replicas") != w.replicasIn(pool), "spec", "replicas")
	for _, container := range object.Maps(child.Object, "spec", "template", "spec", "containers") {
		name := object.Text(container, "name")
		differs := slices.ContainsFunc(object.Maps(meant, "spec", "template", "spec", "containers"), func(other typed.Fields) bool {
			return other["name"] == name && other["image"] != container["image"]
		})
		compare(diff.NewPath("spec", "template", "spec", "containers").Named(name).Child("image"), differs,
			"spec", "template", "spec", "containers", fieldpath.KeyByFields("name", name), "image")
	}
	return lines
}

func (w *Workload) undoEdits(ctx context.Context, scope *typed.Scope, parent *unstructured.Unstructured) error {
	children, err := childrenOf(ctx, scope, parent)
	if err != nil {
		return err
	}
	edited := slices.DeleteFunc(children, func(child *unstructured.Unstructured) bool { return len(w.editsOf(child)) == 0 })
	return parallel.Each(typed.IDsOf(edited), func(id object.ID) error {
		return scope.Edit(ctx, id, func(*unstructured.Unstructured) typed.Fields {
			return typed.Fields{"metadata": typed.Fields{"labels": typed.Fields{revisionLabel: staleRevision}}}
		})
	})
}
