package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// The functions in this file ask the cluster why an object is stuck. They are best effort: a request
// that fails only leaves its lines out.

// These limit the length of an explanation. More lines would bury the cause.
const (
	maxBlockers = 5
	maxPods     = 2
	maxEvents   = 3
)

// NotReady returns the warning events of an object, and the problems of its newest pods that are not ready.
func NotReady(ctx context.Context, client *kube.Client, live *unstructured.Unstructured) []string {
	if live == nil {
		return nil
	}
	lines := Events(ctx, client, live)
	if live.GroupVersionKind().GroupKind() == object.Pod {
		return lines
	}
	pods := slices.DeleteFunc(Pods(ctx, client, live), func(pod *unstructured.Unstructured) bool {
		return object.IsTerminating(pod) || readiness.Evaluate(pod).State == readiness.Ready
	})
	slices.SortFunc(pods, func(a, b *unstructured.Unstructured) int {
		return b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time)
	})
	for _, pod := range pods[:min(len(pods), maxPods)] {
		lines = append(lines, fmt.Sprintf("pod %s: %s", pod.GetName(), readiness.PodNotReadyReason(pod)))
		for _, event := range Events(ctx, client, pod) {
			lines = append(lines, "  "+event)
		}
	}
	return lines
}

// Pods returns a workload's pods. For a Pod, it returns the Pod itself.
func Pods(ctx context.Context, client *kube.Client, workload *unstructured.Unstructured) []*unstructured.Unstructured {
	if workload.GroupVersionKind().GroupKind() == object.Pod {
		return []*unstructured.Unstructured{workload}
	}
	selector := SelectorOf(workload)
	if selector == "" || object.Map(workload.Object, "spec", "template") == nil {
		return nil
	}
	query := kube.ListOptions{Namespace: workload.GetNamespace(), LabelSelector: selector, Limit: 200}
	return listCore(ctx, client, "Pod", query)
}

// SelectorOf returns a workload's label selector, or "" if it has none.
func SelectorOf(workload *unstructured.Unstructured) string {
	var selector metav1.LabelSelector
	fields := object.Map(workload.Object, "spec", "selector")
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector)
	if err != nil || selector.Size() == 0 {
		return ""
	}
	return metav1.FormatLabelSelector(&selector)
}

// Events returns an object's latest warning events. For a PVC it includes the normal events, because they
// say what the PVC is waiting for.
func Events(ctx context.Context, client *kube.Client, live *unstructured.Unstructured) []string {
	query := kube.ListOptions{
		Namespace:     cmp.Or(live.GetNamespace(), metav1.NamespaceDefault),
		FieldSelector: "involvedObject.uid=" + string(live.GetUID()),
	}
	if live.GroupVersionKind().GroupKind() != object.PVC {
		query.FieldSelector += ",type=Warning"
	}
	return describeLatest(listCore(ctx, client, "Event", query))
}

func describeLatest(events []*unstructured.Unstructured) (lines []string) {
	timeOf := func(event *unstructured.Unstructured) string {
		return cmp.Or(object.String(event.Object, "lastTimestamp"), object.String(event.Object, "eventTime"))
	}
	slices.SortStableFunc(events, func(a, b *unstructured.Unstructured) int {
		return strings.Compare(timeOf(a), timeOf(b))
	})
	for _, event := range events[max(0, len(events)-maxEvents):] {
		severity := object.String(event.Object, "type")
		reason := object.String(event.Object, "reason")
		message := strings.TrimSpace(object.String(event.Object, "message"))
		lines = append(lines, fmt.Sprintf("%s %s: %s", severity, reason, message))
	}
	return lines
}

func listCore(
	ctx context.Context,
	client *kube.Client,
	kind string,
	query kube.ListOptions,
) []*unstructured.Unstructured {
	resource, err := client.Resolve(ctx, schema.GroupVersionKind{Version: "v1", Kind: kind})
	if err != nil {
		return nil
	}
	list, _ := client.List(ctx, resource, query)
	return list.Items
}

var namespaceConditions = []string{
	"NamespaceDeletionDiscoveryFailure",
	"NamespaceDeletionContentFailure",
	"NamespaceContentRemaining",
	"NamespaceFinalizersRemaining",
}

// NotGone says why a deleted object still exists.
func NotGone(ctx context.Context, client *kube.Client, live *unstructured.Unstructured) []string {
	lines := []string{heldBy(live)}
	if !deletion.IsContainer(live.GroupVersionKind().GroupKind()) {
		return append(lines, Events(ctx, client, live)...)
	}
	contents, _ := deletion.ContentsOf(ctx, client, []*unstructured.Unstructured{live})
	for _, inside := range contents[live.GetUID()].Objects {
		if len(inside.GetFinalizers()) > 0 && len(lines) <= maxBlockers {
			lines = append(lines, fmt.Sprintf("%s is %s", object.IDOf(inside), heldBy(inside)))
		}
	}
	return append(lines, readiness.TrueConditions(live, namespaceConditions...)...)
}

func heldBy(live *unstructured.Unstructured) string {
	if finalizers := live.GetFinalizers(); len(finalizers) > 0 {
		return "held by the finalizer " + strings.Join(finalizers, ", ")
	}
	return "still terminating"
}

// NotServed returns the error for a kind that the cluster does not serve. It names the version that the
// cluster has instead, if there is one. It works even if the context has ended.
func NotServed(ctx context.Context, client *kube.Client, kind schema.GroupVersionKind) error {
	ctx, cancel := kube.CleanupContext(ctx, 5*time.Second)
	defer cancel()
	missing := &kube.NotServedError{Kind: kind}
	isBuiltIn := object.IsBuiltInGroup(kind.Group)
	wanted := kind.GroupKind()
	if isBuiltIn {
		wanted.Group = "" // Built-in kinds have moved between groups, as Ingress did.
	}
	if served, err := client.FindKind(ctx, wanted); err == nil {
		return fmt.Errorf("%w, but has %s in %s", missing, served.Kind, served.GroupVersion())
	}
	if isBuiltIn {
		return missing
	}
	return fmt.Errorf("%w. Check the spelling; if another resource installs its CRD, add depends_on", missing)
}
