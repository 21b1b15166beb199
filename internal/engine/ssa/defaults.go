package ssa

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// explicitDefaults are values that mean the same as no value, and that hashicorp/kubernetes always sends.
// They are in atomic structures, so omitting them would change a pod template and restart the pods.
var explicitDefaults = map[string]any{"optional": false, "operator": "Equal"}

// KeepExplicitDefaults copies default values that the live workload spells out into the declared workload. The values
// have no effect, but removing them would restart pods or change an immutable field.
func KeepExplicitDefaults(live, declared *unstructured.Unstructured) {
	copyDefaults(PodTemplate(live)["spec"], PodTemplate(declared)["spec"])
	if declared.GroupVersionKind().GroupKind() == object.StatefulSet {
		copyPVCNamespaces(live, declared)
	}
}

func copyDefaults(live, declared any) {
	switch declared := declared.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range fields {
			defaultValue, hasDefault := explicitDefaults[key]
			if declared[key] != nil {
				copyDefaults(value, declared[key])
			} else if hasDefault && value == defaultValue {
				declared[key] = value
			}
		}
	case []any:
		items, _ := live.([]any)
		for i := range min(len(items), len(declared)) {
			copyDefaults(items[i], declared[i])
		}
	}
}

// copyPVCNamespaces keeps the namespace of each volumeClaimTemplate, which has no effect but is immutable.
func copyPVCNamespaces(live, declared *unstructured.Unstructured) {
	liveTemplates := object.Maps(live.Object, "spec", "volumeClaimTemplates")
	templates := object.Maps(declared.Object, "spec", "volumeClaimTemplates")
	for i := range min(len(liveTemplates), len(templates)) {
		namespace := object.String(liveTemplates[i], "metadata", "namespace")
		metadata := object.Map(templates[i], "metadata")
		if namespace != "" && metadata != nil && metadata["namespace"] == nil {
			metadata["namespace"] = namespace
		}
	}
}

// PodTemplate returns the pod template of a built-in workload, and nil for any other object.
func PodTemplate(u *unstructured.Unstructured) map[string]any {
	if !object.IsBuiltInGroup(u.GroupVersionKind().Group) {
		return nil
	}
	return object.Map(u.Object, "spec", "template")
}
