package contention

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// podSpec returns nil unless the object is a Pod or has a pod template.
func podSpec(u *unstructured.Unstructured) map[string]any {
	if u.GroupVersionKind().GroupKind() == object.Pod {
		return object.Map(u.Object, "spec")
	}
	if spec := object.Map(u.Object, "spec", "template", "spec"); spec["containers"] != nil {
		return spec
	}
	return nil
}

// fitsInPlaceOf reports whether a workload's pod requests no more of any resource than an old workload's.
func fitsInPlaceOf(declared, old *unstructured.Unstructured) bool {
	available := requestsOf(old)
	for name, request := range requestsOf(declared) {
		if request > available[name] {
			return false
		}
	}
	return true
}

// requestsOf returns the sum of a pod's requests, in thousandths. A limit stands in for a missing request.
func requestsOf(workload *unstructured.Unstructured) map[string]int64 {
	total := map[string]int64{}
	for _, container := range object.Maps(podSpec(workload), "containers") {
		requests := map[string]any{}
		object.Merge(requests, object.Map(container, "resources", "limits"))
		object.Merge(requests, object.Map(container, "resources", "requests"))
		for name, value := range requests {
			quantity, _ := resource.ParseQuantity(fmt.Sprint(value)) // The API server has validated it.
			total[name] += quantity.MilliValue()
		}
	}
	return total
}

// selectsPodsOf reports whether a label selector matches a workload's pods. A nil selector matches none.
func selectsPodsOf(selector map[string]any, workload *unstructured.Unstructured) bool {
	if selector == nil || podSpec(workload) == nil {
		return false
	}
	podLabels := workload.GetLabels()
	if workload.GroupVersionKind().GroupKind() != object.Pod {
		podLabels, _, _ = unstructured.NestedStringMap(workload.Object, "spec", "template", "metadata", "labels")
	}
	var typed metav1.LabelSelector
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &typed) // The API server has validated it.
	parsed, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && parsed.Matches(labels.Set(podLabels))
}

// repels reports whether a workload's pods require other nodes than those of another workload's pods.
func repels(workload, other *unstructured.Unstructured) bool {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	terms := object.Maps(podSpec(workload), "affinity", "podAntiAffinity", required)
	return slices.ContainsFunc(terms, func(term map[string]any) bool {
		return selectsPodsOf(object.Map(term, "labelSelector"), other)
	})
}

// wantSameNodes reports whether two workloads choose their nodes in the same way.
func wantSameNodes(a, b *unstructured.Unstructured) bool {
	differs := func(path ...string) bool {
		return !reflect.DeepEqual(object.Field(podSpec(a), path...), object.Field(podSpec(b), path...))
	}
	return !differs("nodeSelector") && !differs("affinity", "nodeAffinity")
}

// schedulerVerdicts returns why the pods that are still waiting for a node have none.
func schedulerVerdicts(pods []*unstructured.Unstructured) string {
	var messages []string
	for _, pod := range pods {
		for _, condition := range object.Maps(pod.Object, "status", "conditions") {
			if condition["type"] == "PodScheduled" && condition["status"] == "False" {
				messages = append(messages, object.String(condition, "message"))
			}
		}
	}
	return strings.Join(messages, "\n")
}

var networkPolicy = schema.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}

// isolates reports whether an old NetworkPolicy is all that isolates a declared workload's pods. Policies only add to
// what others allow, so beside a declared policy the old one blocks nothing, and the old pods may still need it.
func isolates(policy *unstructured.Unstructured, declared []*unstructured.Unstructured) bool {
	directions, _, _ := unstructured.NestedStringSlice(policy.Object, "spec", "policyTypes")
	for _, workload := range declared {
		for _, direction := range directions {
			appliesTo := func(u *unstructured.Unstructured) bool { return isPolicyFor(u, workload, direction) }
			if appliesTo(policy) && !slices.ContainsFunc(declared, appliesTo) {
				return true
			}
		}
	}
	return false
}

func isPolicyFor(u, workload *unstructured.Unstructured, direction string) bool {
	if u.GroupVersionKind().GroupKind() != networkPolicy || u.GetNamespace() != workload.GetNamespace() {
		return false
	}
	directions, _, _ := unstructured.NestedStringSlice(u.Object, "spec", "policyTypes")
	selector := object.Map(u.Object, "spec", "podSelector")
	return slices.Contains(directions, direction) && selectsPodsOf(selector, workload)
}
