// Package stage orders objects by kind. Stages are applied in order and deleted in reverse order.
// The objects of one stage are applied in parallel.
package stage

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Stage is a position in the order.
type Stage int

// The stages, in the order in which they are applied.
const (
	// Containers are Namespaces and CRDs, which other objects live in.
	Containers Stage = iota
	// Support objects, such as Roles and StorageClasses, depend on nothing but their namespace.
	Support
	// Bindings are validated against the Support objects, and are read when a pod starts.
	Bindings
	// Workloads are all other built-in kinds.
	Workloads
	// Custom resources follow their operator, so they are deleted while it can still remove their finalizers.
	Custom
	// Admission webhooks come last, because they would reject every write until their own pods are ready.
	Admission
	// Count is the number of stages.
	Count
)

var byKind = map[string]Stage{
	"CustomResourceDefinition": Containers,
	"Namespace":                Containers,

	"ClusterRole":      Support,
	"ConfigMap":        Support,
	"CSIDriver":        Support,
	"IngressClass":     Support,
	"LimitRange":       Support,
	"NetworkPolicy":    Support,
	"PersistentVolume": Support,
	"PriorityClass":    Support,
	"ResourceQuota":    Support,
	"Role":             Support,
	"RuntimeClass":     Support,
	"ServiceAccount":   Support,
	"StorageClass":     Support,

	"ClusterRoleBinding":    Bindings,
	"PersistentVolumeClaim": Bindings,
	"RoleBinding":           Bindings,
	"Secret":                Bindings, // A token Secret is deleted at once if its ServiceAccount does not exist.
	"Service":               Bindings,
}

// Of returns the stage of a kind.
func Of(kind schema.GroupKind) Stage {
	if !object.IsBuiltInGroup(kind.Group) {
		return Custom
	}
	if stage, listed := byKind[kind.Kind]; listed {
		return stage
	}
	if kind.Group == "admissionregistration.k8s.io" {
		return Admission
	}
	return Workloads
}
