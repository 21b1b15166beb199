package ssa

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Scales reports whether an object is an autoscaler for a workload of its namespace. Other autoscalers, such as KEDA's
// ScaledObject, name their target as a HorizontalPodAutoscaler does, but may leave out a Deployment's kind.
func Scales(autoscaler *unstructured.Unstructured, workload object.ID) bool {
	target := object.Map(autoscaler.Object, "spec", "scaleTargetRef")
	kind := cmp.Or(object.String(target, "kind"), object.Deployment.Kind)
	return object.String(target, "name") == workload.Name && kind == workload.Kind
}
