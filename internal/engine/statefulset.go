package engine

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// A StatefulSet's claim templates are immutable, but its pods do not depend on them. So it is deleted
// without its pods and PVCs, and the new one adopts those.

const claimTemplatesPath = ".spec.volumeClaimTemplates"

// keepsPods reports whether the pods can outlive a recreation for these fields.
func (t *task) keepsPods(fields []string) bool {
	return t.id.GroupKind() == object.StatefulSet && len(fields) > 0 && !slices.ContainsFunc(fields, func(field string) bool {
		return field != claimTemplatesPath && field != ".spec.podManagementPolicy"
	})
}

// guardClaimTemplates refuses to part pods from their PVCs.
func (t *task) guardClaimTemplates() error {
	var before []string
	if t.live != nil {
		before = deletion.TemplateNames(t.live)
	} else if t.previous != nil {
		before = t.previous.ClaimTemplates
	}
	for _, name := range before {
		if !slices.Contains(deletion.TemplateNames(t.declared), name) {
			return &deletion.DataLossError{
				Change:  "rename or remove the claim template " + name + " of",
				Objects: []object.ID{t.id},
				Along:   "the pods' use of its PVCs, which would stay behind",
			}
		}
	}
	return nil
}

// podsOfSet returns a StatefulSet's pods by ordinal, whether or not it controls them yet.
func (r *run) podsOfSet(ctx context.Context, t *task) (map[int]*unstructured.Unstructured, error) {
	query := kube.Query{Namespace: t.id.Namespace, LabelSelector: selectorOf(t.declared)}
	list, err := r.client.List(ctx, kube.Pods, query)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	pods := map[int]*unstructured.Unstructured{}
	for _, pod := range list.Items {
		suffix, isNamed := strings.CutPrefix(pod.GetName(), t.id.Name+"-")
		if ordinal, err := strconv.Atoi(suffix); isNamed && err == nil && pod.GetDeletionTimestamp() == nil {
			pods[ordinal] = pod
		}
	}
	return pods, err
}

// createSet keeps the count of the pods that a killed recreation has orphaned, if we leave the replicas to others.
func (r *run) createSet(ctx context.Context, t *task) error {
	content := r.unconditionalContent(t)
	c := &recreation{content: content, whole: content.DeepCopy()}
	pods, err := r.podsOfSet(ctx, t)
	if err != nil {
		return err
	}
	var replicas int64
	for ordinal, pod := range pods {
		if metav1.GetControllerOf(pod) == nil {
			replicas = max(replicas, int64(ordinal)+1-object.Integer(content.Object, "spec", "ordinals", "start"))
		}
	}
	if replicas > 0 && object.Field(t.tracked.Object, "spec", "replicas") == nil {
		object.Map(c.whole.Object, "spec")["replicas"] = replicas
		if object.Field(content.Object, "spec", "replicas") != nil { // It is ignored.
			c.content = c.whole
		}
	}
	return r.createWhole(ctx, t, c)
}

// replaceStalePods deletes, one at a time, the pods that lack the volume of a new claim template.
// The controller tries to add it in place, which the server refuses, and it then rolls out nothing.
func (r *run) replaceStalePods(ctx context.Context, t *task) error {
	templates := deletion.TemplateNames(t.declared)
	isManual := object.Text(t.live.Object, "spec", "updateStrategy", "type") == "OnDelete"
	if t.id.GroupKind() != object.StatefulSet || r.modeOf(t) != Owned || len(templates) == 0 || isManual {
		return nil
	}
	if t.action == ownership.None && !r.inventory.Unfinished {
		return nil
	}
	pods, err := r.podsOfSet(ctx, t)
	if err != nil {
		return err
	}
	for _, ordinal := range slices.Sorted(maps.Keys(pods)) {
		pod := pods[ordinal]
		lacks := func(name string) bool { return object.Named(object.Maps(pod.Object, "spec", "volumes"), name) == nil }
		if slices.ContainsFunc(templates, lacks) {
			if err := r.replacePod(ctx, pod); err != nil {
				return err
			}
		}
	}
	return nil
}

// replacePod waits for the successor of a pod that was serving.
func (r *run) replacePod(ctx context.Context, pod *unstructured.Unstructured) error {
	ref := kube.Pods.At(pod.GetNamespace(), pod.GetName())
	if err := r.gate(deletion.Prune).Pass(ctx, ref, pod); err != nil || readiness.Of(pod).State != readiness.Ready {
		return err
	}
	_, err := Onlooker{r.Engine, r.ShowValues}.Await(ctx, []kube.Ref{ref}, func(live *unstructured.Unstructured) readiness.Verdict {
		if live.GetUID() == pod.GetUID() {
			return readiness.Waiting("it is being replaced, so that it gets its new volume")
		}
		return readiness.Of(live)
	})
	return err
}
