package ssa

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// ControlPlane lists the field managers of Kubernetes itself. Their fields record assignments that the cluster made,
// such as a PVC's volume, so those fields are never part of a manifest.
var ControlPlane = []string{"kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet"}

// Extract returns the manifest that someone must have applied to get the live object.
func Extract(live *unstructured.Unstructured) *unstructured.Unstructured {
	live = live.DeepCopy()
	declared := &unstructured.Unstructured{}
	if ownership.WasApplied(live) {
		declared.Object = managedfields.Applied(live, ownership.FieldManager)
	} else {
		declared.Object = managedfields.Written(live, ControlPlane...)
	}
	declared.SetGroupVersionKind(live.GroupVersionKind())
	declared.SetName(live.GetName())
	declared.SetNamespace(live.GetNamespace())
	declared.SetOwnerReferences(nil)
	if !ownership.WasApplied(live) {
		dropRestartedAt(declared)
	}
	ownership.RemoveTracking(declared)
	declared = object.WithoutNulls(declared) // A null in HCL would not be applied.
	object.Normalize(declared)
	return declared
}

// dropRestartedAt removes the annotation of kubectl rollout restart. If it were declared, the next
// restart would count as drift.
func dropRestartedAt(workload *unstructured.Unstructured) {
	metadata := object.Map(PodTemplate(workload), "metadata")
	annotations := object.Map(metadata, "annotations")
	delete(annotations, object.RestartedAtAnnotation)
	if len(annotations) == 0 {
		delete(metadata, "annotations")
	}
}

// IsControlPlaneOnly reports whether Kubernetes itself wrote all of the object, as it does a Service's Endpoints.
func IsControlPlaneOnly(live *unstructured.Unstructured) bool {
	managers := managedfields.Managers(live)
	isOther := func(manager string) bool { return !slices.Contains(ControlPlane, manager) }
	return len(managers) > 0 && !slices.ContainsFunc(managers, isOther)
}
