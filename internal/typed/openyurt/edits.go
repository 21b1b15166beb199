package openyurt

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// staleRevision has the controller write a workload anew. It goes by that label alone, and so
// never notices an edit.
const staleRevision = "stale"

// editsOf returns a line for each image, and for the replicas, that somebody has changed in a pool's workload.
func (w *Workload) editsOf(child *unstructured.Unstructured) (lines []string) {
	pool := poolOf(child)
	patch, _ := w.Template.patchFor(w.Pools[pool])
	meant, _ := w.Template.patched(patch)
	if len(w.Template.Spec) == 0 || meant == nil { // It was imported.
		return nil
	}
	controllers := drift.OwnersAt(child, "f:spec", "f:selector")
	compare := func(path diff.Path, differs bool, field ...string) {
		editors := slices.DeleteFunc(drift.OwnersAt(child, field...), func(manager string) bool {
			return slices.Contains(controllers, manager) || manager == "kube-controller-manager" // That is an autoscaler.
		})
		if differs && len(editors) > 0 {
			lines = append(lines, fmt.Sprintf("%s: %s", object.IDOf(child), drift.Change{Path: path, Managers: editors}))
		}
	}
	compare(diff.NewPath("spec", "replicas"), object.Integer(child.Object, "spec", "replicas") != w.replicasIn(pool), "f:spec", "f:replicas")
	for _, container := range object.Maps(child.Object, "spec", "template", "spec", "containers") {
		name := object.Text(container, "name")
		differs := slices.ContainsFunc(object.Maps(meant, "spec", "template", "spec", "containers"), func(other typed.Fields) bool {
			return other["name"] == name && other["image"] != container["image"]
		})
		compare(diff.NewPath("spec", "template", "spec", "containers").Named(name).Child("image"), differs,
			"f:spec", "f:template", "f:spec", "f:containers", drift.ItemNamed(name), "f:image")
	}
	return lines
}

func (w *Workload) undoEdits(ctx context.Context, site *typed.Site, parent *unstructured.Unstructured) error {
	children, err := childrenOf(ctx, site, parent)
	if err != nil {
		return err
	}
	edited := slices.DeleteFunc(children, func(child *unstructured.Unstructured) bool { return len(w.editsOf(child)) == 0 })
	return parallel.Each(typed.IDsOf(edited), func(id object.ID) error {
		return site.Edit(ctx, id, func(*unstructured.Unstructured) typed.Fields {
			return typed.Fields{"metadata": typed.Fields{"labels": typed.Fields{revisionLabel: staleRevision}}}
		})
	})
}
