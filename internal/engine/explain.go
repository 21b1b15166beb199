package engine

import (
	"cmp"
	"context"
	"errors"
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

// How much a failed wait says. More would bury the cause.
const (
	maxExplained = 5
	maxPods      = 2
	maxEvents    = 3
)

// explainAll gives each task a line, and the first few the details that explain finds. Those are
// best effort: a request that fails only leaves its part out.
func (r *run) explainAll(ctx context.Context, tasks []*task, explain func(context.Context, *task) []string) string {
	timeout := 15 * time.Second
	if errors.Is(ctx.Err(), context.Canceled) {
		timeout = time.Second
	}
	ctx, cancel := kube.Afterwards(ctx, timeout)
	defer cancel()

	var text strings.Builder
	for _, t := range tasks[:min(len(tasks), maxExplained)] {
		fmt.Fprintf(&text, "\n  %s: %s", t.id, r.hide(t, strings.Join(explain(ctx, t), "\n    ")))
	}
	if len(tasks) > maxExplained {
		fmt.Fprintf(&text, "\n  and for %s", object.Enumerate(idsOf(tasks[maxExplained:])))
	}
	return text.String()
}

// explainWorkload returns the troubles of an object's pods, and the warnings about it and them.
func (r *run) explainWorkload(ctx context.Context, t *task) []string {
	if t.live == nil {
		return nil
	}
	lines := r.warningsAbout(ctx, t.live)
	if t.id.GroupKind() == object.Pod {
		return lines
	}
	pods := slices.DeleteFunc(r.podsOf(ctx, t.live), func(pod *unstructured.Unstructured) bool {
		return pod.GetDeletionTimestamp() != nil || readiness.Of(pod).State == readiness.Ready
	})
	slices.SortFunc(pods, func(a, b *unstructured.Unstructured) int {
		return b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time)
	})
	for _, pod := range pods[:min(len(pods), maxPods)] {
		lines = append(lines, fmt.Sprintf("pod %s: %s", pod.GetName(), readiness.PodTrouble(pod)))
		for _, warning := range r.warningsAbout(ctx, pod) {
			lines = append(lines, "  "+warning)
		}
	}
	return lines
}

func (r *run) podsOf(ctx context.Context, workload *unstructured.Unstructured) []*unstructured.Unstructured {
	if workload.GroupVersionKind().GroupKind() == object.Pod {
		return []*unstructured.Unstructured{workload}
	}
	selector := selectorOf(workload)
	if selector == "" || object.Map(workload.Object, "spec", "template") == nil {
		return nil
	}
	return r.listCore(ctx, "Pod", kube.Query{Namespace: workload.GetNamespace(), LabelSelector: selector, Limit: 200})
}

// selectorOf returns "" if the object has no label selector.
func selectorOf(workload *unstructured.Unstructured) string {
	var selector metav1.LabelSelector
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Map(workload.Object, "spec", "selector"), &selector)
	if err != nil || selector.Size() == 0 {
		return ""
	}
	return metav1.FormatLabelSelector(&selector)
}

// warningsAbout returns the latest warning events; for a claim also the others, which say what it lacks.
func (r *run) warningsAbout(ctx context.Context, u *unstructured.Unstructured) (lines []string) {
	query := kube.Query{Namespace: cmp.Or(u.GetNamespace(), "default"), FieldSelector: "involvedObject.uid=" + string(u.GetUID())}
	if u.GroupVersionKind().GroupKind() != object.Claim {
		query.FieldSelector += ",type=Warning"
	}
	events := r.listCore(ctx, "Event", query)
	when := func(e *unstructured.Unstructured) string {
		return cmp.Or(object.Text(e.Object, "lastTimestamp"), object.Text(e.Object, "eventTime"))
	}
	slices.SortStableFunc(events, func(a, b *unstructured.Unstructured) int { return strings.Compare(when(a), when(b)) })
	for _, event := range events[max(0, len(events)-maxEvents):] {
		lines = append(lines, fmt.Sprintf("%s %s: %s",
			object.Text(event.Object, "type"), object.Text(event.Object, "reason"), strings.TrimSpace(object.Text(event.Object, "message"))))
	}
	return lines
}

func (r *run) listCore(ctx context.Context, kind string, query kube.Query) []*unstructured.Unstructured {
	resource, err := r.client.Resolve(ctx, schema.GroupVersionKind{Version: "v1", Kind: kind})
	if err != nil {
		return nil
	}
	list, _ := r.client.List(ctx, resource, query)
	return list.Items
}

// explainBlockage says what keeps a deleted object from vanishing.
func (r *run) explainBlockage(ctx context.Context, t *task) []string {
	lines := []string{heldBy(t.live)}
	if stageOf(t.id.GroupKind()) != stageContainers {
		return append(lines, r.warningsAbout(ctx, t.live)...)
	}
	contents, _ := deletion.ContentsOf(ctx, r.client, []*unstructured.Unstructured{t.live})
	for _, inside := range contents[t.live.GetUID()].Objects {
		if len(inside.GetFinalizers()) > 0 && len(lines) <= maxExplained {
			lines = append(lines, fmt.Sprintf("%s is %s", object.IDOf(inside), heldBy(inside)))
		}
	}
	return append(lines, readiness.Holding(t.live,
		"NamespaceDeletionDiscoveryFailure", "NamespaceDeletionContentFailure", "NamespaceContentRemaining", "NamespaceFinalizersRemaining")...)
}

func heldBy(u *unstructured.Unstructured) string {
	if finalizers := u.GetFinalizers(); len(finalizers) > 0 {
		return "held by the finalizer " + strings.Join(finalizers, ", ")
	}
	return "still terminating"
}
