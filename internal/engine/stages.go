package engine

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// stage orders writes; deletes run in reverse. Within a stage, all run at once.
type stage int

const (
	stageContainers stage = iota
	stageSupport
	// stageBindings are admitted against what is in stageSupport, and read when a pod starts.
	stageBindings
	stageWorkloads
	// stageCustom is deleted while the operator that removes its finalizers still runs.
	stageCustom
	// stageAdmission would refuse every write until its own pods are up.
	stageAdmission
	stageCount
)

var stageOfKind = map[string]stage{
	"CustomResourceDefinition": stageContainers, "Namespace": stageContainers,

	"ClusterRole": stageSupport, "ConfigMap": stageSupport, "CSIDriver": stageSupport, "IngressClass": stageSupport,
	"LimitRange": stageSupport, "NetworkPolicy": stageSupport, "PersistentVolume": stageSupport,
	"PriorityClass": stageSupport, "ResourceQuota": stageSupport, "Role": stageSupport, "RuntimeClass": stageSupport,
	"ServiceAccount": stageSupport, "StorageClass": stageSupport,

	// A token Secret is deleted at once if its ServiceAccount does not exist.
	"ClusterRoleBinding": stageBindings, "PersistentVolumeClaim": stageBindings, "RoleBinding": stageBindings,
	"Secret": stageBindings, "Service": stageBindings,
}

func stageOf(kind schema.GroupKind) stage {
	if s, listed := stageOfKind[kind.Kind]; listed && object.IsBuiltInGroup(kind.Group) {
		return s
	}
	switch {
	case kind.Group == "admissionregistration.k8s.io":
		return stageAdmission
	case object.IsBuiltInGroup(kind.Group):
		return stageWorkloads
	default:
		return stageCustom
	}
}

func byStage(tasks []*task) [][]*task {
	stages := make([][]*task, stageCount)
	for _, t := range tasks {
		s := stageOf(t.id.GroupKind())
		stages[s] = append(stages[s], t)
	}
	return stages
}
