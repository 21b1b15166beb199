package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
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
				Advice:  "Its pods would start without their PVCs, which stay behind unused.",
			}
		}
	}
	return nil
}

// claimGrowth is the expansion of one PVC.
type claimGrowth struct {
	ref  kube.Ref
	size resource.Quantity
}

// growthError refuses a larger claim template whose PVCs cannot follow.
type growthError struct{ error }

// planClaimGrowth has the server confirm each expansion, and warns of the changes that cannot reach existing PVCs.
func (r *run) planClaimGrowth(ctx context.Context, t *task) (growth []claimGrowth, _ error) {
	for _, template := range object.Maps(t.declared.Object, "spec", "volumeClaimTemplates") {
		name := object.Text(template, "metadata", "name")
		old := templateNamed(t.live, name)
		if old == nil {
			continue
		}
		size := requestOf(template)
		order := size.Cmp(requestOf(old))
		isOtherClass := object.Text(template, "spec", "storageClassName") != object.Text(old, "spec", "storageClassName")
		if order < 0 || isOtherClass {
			r.warn(oldClaimsSummary, t.id.String()+": "+name)
		}
		if order <= 0 {
			continue
		}
		claims, err := r.claimsOf(ctx, t, name)
		if err != nil {
			return nil, err
		}
		for _, claim := range claims {
			if size.Cmp(requestOf(claim.Object)) > 0 {
				growth = append(growth, claimGrowth{kube.Claims.At(claim.GetNamespace(), claim.GetName()), size})
			}
		}
	}
	return growth, parallel.Each(growth, func(g claimGrowth) error {
		err := r.expand(ctx, g, true)
		if kube.IsRejection(err) && !isDeniedByRole(err) {
			return &growthError{fmt.Errorf("%s cannot grow with the claim template of %s, so neither is changed: %s. "+
				"It must be bound, and its StorageClass must have allowVolumeExpansion: true",
				g.ref.ID(), t.id, redact.Rejection(err))}
		}
		return err
	})
}

func templateNamed(set *unstructured.Unstructured, name string) map[string]any {
	for _, template := range object.Maps(set.Object, "spec", "volumeClaimTemplates") {
		if object.Text(template, "metadata", "name") == name {
			return template
		}
	}
	return nil
}

// requestOf is zero for a size that is not valid, which the server then refuses.
func requestOf(claim map[string]any) resource.Quantity {
	size, _ := resource.ParseQuantity(fmt.Sprint(object.Field(claim, "spec", "resources", "requests", "storage")))
	return size
}

// claimsOf also finds those that a scale-down has left, if we may list.
func (r *run) claimsOf(ctx context.Context, t *task, name string) ([]*unstructured.Unstructured, error) {
	template := deletion.ClaimTemplate{StatefulSet: t.id, Name: name}
	list, err := r.client.List(ctx, kube.Claims, kube.Query{Namespace: t.id.Namespace})
	if apierrors.IsForbidden(err) {
		first := int(object.Integer(t.live.Object, "spec", "ordinals", "start"))
		var targets []kube.Target
		for i := range int(object.Integer(t.live.Object, "spec", "replicas")) {
			targets = append(targets, kube.Target{Ref: kube.Claims.At(t.id.Namespace, template.Claim(first+i).Name)})
		}
		found, err := r.client.Fetch(ctx, targets)
		return slices.Collect(maps.Values(found)), err
	}
	return slices.DeleteFunc(list.Items, func(claim *unstructured.Unstructured) bool {
		return !template.Made(object.IDOf(claim)) || claim.GetDeletionTimestamp() != nil
	}), err
}

func (r *run) expand(ctx context.Context, g claimGrowth, dryRun bool) error {
	patch := map[string]any{}
	if err := unstructured.SetNestedField(patch, g.size.String(), "spec", "resources", "requests", "storage"); err != nil {
		return err
	}
	_, err := r.client.Merge(ctx, g.ref, patch, kube.WriteOptions{Manager: expansionManager, DryRun: dryRun})
	return err
}

// expansionManager is not our usual one, by which a PVC would seem to be declared.
const expansionManager = "kubewright.io/expansion"

// growClaims comes before the recreation, so that the next apply repeats it after a kill.
func (r *run) growClaims(ctx context.Context, growth []claimGrowth) error {
	return parallel.Each(growth, func(g claimGrowth) error { return r.expand(ctx, g, false) })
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
