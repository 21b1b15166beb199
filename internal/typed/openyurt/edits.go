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

// staleRevision is a value of revisionLabel that makes the controller rewrite a child. The controller
// compares only that label with the parent, so it never notices a direct edit of the child.
const staleRevision = "stale"

// autoscalerManager is the field manager under which a HorizontalPodAutoscaler sets the replicas.
const autoscalerManager = "kube-controller-manager"

// findEdits returns a finding for the replicas, and for each image, that someone has changed in a child.
func (w *Workload) findEdits(child *unstructured.Unstructured) (findings []drift.Finding) {
	if len(w.Template.Spec) == 0 { // After an import, the spec may be empty.
		return nil
	}
	pool := poolOf(child)
	patch, _ := w.Template.patchFor(w.Pools[pool]) // Build reports an invalid patch.
	expected, err := w.Template.applyPatch(patch)
	if err != nil {
		return nil
	}
	report := func(path diff.Path, field fieldpath.Path) {
		if editors := editorsOf(child, field); len(editors) > 0 {
			change := &diff.Change{Path: path, Managers: editors}
			findings = append(findings, drift.Finding{Object: object.IDOf(child), Field: change})
		}
	}
	if object.Int64(child.Object, "spec", "replicas") != w.replicasIn(pool) {
		report(diff.NewPath("spec", "replicas"), fieldpath.MakePathOrDie("spec", "replicas"))
	}
	for _, name := range containersWithOtherImages(child.Object, expected) {
		key := fieldpath.KeyByFields("name", name)
		report(
			diff.NewPath("spec", "template", "spec", "containers").Named(name).Child("image"),
			fieldpath.MakePathOrDie("spec", "template", "spec", "containers", key, "image"),
		)
	}
	return findings
}

// containersWithOtherImages names the containers that are in both workloads, but with different images.
func containersWithOtherImages(actual, expected typed.Fields) (names []string) {
	for _, container := range containersOf(actual) {
		differs := slices.ContainsFunc(containersOf(expected), func(other typed.Fields) bool {
			return other["name"] == container["name"] && other["image"] != container["image"]
		})
		if differs {
			names = append(names, object.String(container, "name"))
		}
	}
	return names
}

// editorsOf returns the field managers of a child's field, except for OpenYurt's controller and autoscalers.
func editorsOf(child *unstructured.Unstructured, field fieldpath.Path) []string {
	// The selector is immutable, so its field manager is the controller that created the child.
	controllers := managedfields.OwnersAt(child, fieldpath.MakePathOrDie("spec", "selector"))
	return filter(managedfields.OwnersAt(child, field), func(manager string) bool {
		return manager != autoscalerManager && !slices.Contains(controllers, manager)
	})
}

// revertEdits makes the controller rewrite the children that have been edited.
func (w *Workload) revertEdits(ctx context.Context, scope *typed.Scope, parent *unstructured.Unstructured) error {
	children, err := listChildren(ctx, scope, parent)
	if err != nil {
		return err
	}
	edited := filter(children, func(child *unstructured.Unstructured) bool { return len(w.findEdits(child)) > 0 })
	return parallel.Each(typed.IDsOf(edited), func(id object.ID) error {
		return scope.Patch(ctx, id, func(*unstructured.Unstructured) typed.Fields {
			return labelPatch(revisionLabel, staleRevision)
		})
	})
}
