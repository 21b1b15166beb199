package engine

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// keepEquivalents leaves in a workload what hashicorp/kubernetes has written there to no effect.
func keepEquivalents(live, declared *unstructured.Unstructured) {
	keepSpelledOut(podTemplateOf(live)["spec"], podTemplateOf(declared)["spec"])
	if declared.GroupVersionKind().GroupKind() != object.StatefulSet {
		return
	}
	// A claim template cannot change, and its namespace is ignored.
	have, want := object.Maps(live.Object, "spec", "volumeClaimTemplates"), object.Maps(declared.Object, "spec", "volumeClaimTemplates")
	for i := range min(len(have), len(want)) {
		if namespace, metadata := object.Text(have[i], "metadata", "namespace"), object.Map(want[i], "metadata"); namespace != "" && metadata != nil && metadata["namespace"] == nil {
			metadata["namespace"] = namespace
		}
	}
}

// spelledOut are values that mean the same as none, and that hashicorp/kubernetes always sends. They are in
// structures that an apply replaces whole, so leaving them out would change a pod template.
var spelledOut = map[string]any{"optional": false, "operator": "Equal"}

// keepSpelledOut copies those values from a part of a live object to the same part of a declared one.
func keepSpelledOut(live, declared any) {
	switch declared := declared.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range fields {
			if same, isListed := spelledOut[key]; declared[key] != nil {
				keepSpelledOut(value, declared[key])
			} else if isListed && value == same {
				declared[key] = value
			}
		}
	case []any:
		items, _ := live.([]any)
		for i := range min(len(items), len(declared)) {
			keepSpelledOut(items[i], declared[i])
		}
	}
}

// warnOfRestart says where a rehearsed move differs from the live pod template.
func (r *run) warnOfRestart(t *task, rehearsed *unstructured.Unstructured) {
	if paths := object.Differences(".spec.template", podTemplateOf(t.live), podTemplateOf(rehearsed)); len(paths) > 0 {
		r.warn(restartSummary, t.id.String()+": "+strings.Join(paths, ", "))
	}
}

// podTemplateOf returns nil but for a built-in workload.
func podTemplateOf(u *unstructured.Unstructured) map[string]any {
	if !object.IsBuiltInGroup(u.GroupVersionKind().Group) {
		return nil
	}
	return object.Map(u.Object, "spec", "template")
}
