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
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// A StatefulSet's volumeClaimTemplates are immutable, but its running pods do not depend on them. To change the
// templates, the engine deletes the StatefulSet and orphans its pods and PVCs, which the new StatefulSet adopts.

// checkPVCTemplatesKept refuses to remove a volumeClaimTemplate, because the pods would lose its PVCs.
func (t *task) checkPVCTemplatesKept() error {
	var before []string
	if t.live != nil {
		before = deletion.PVCTemplateNames(t.live)
	} else if t.previous != nil {
		before = t.previous.PVCTemplates
	}
	for _, name := range before {
		if !slices.Contains(deletion.PVCTemplateNames(t.declared), name) {
			return &deletion.DataLossError{
				Change:  "rename or remove the volumeClaimTemplate " + name + " of",
				Objects: []object.ID{t.id},
				Along:   "the pods' access to its PVCs, which would stay behind unused",
			}
		}
	}
	return nil
}

// checkStatefulSetsNotRenamed refuses to replace a StatefulSet by one that has the same volumeClaimTemplate. The
// names of the PVCs include that of their StatefulSet, so the new pods would start on empty ones.
func (p *Plan) checkStatefulSetsNotRenamed() error {
	for _, id := range p.pruned {
		record := p.prior.Records[id]
		isSuccessor := func(it *item) bool {
			isShared := func(name string) bool { return slices.Contains(record.PVCTemplates, name) }
			return it.previous == nil && slices.ContainsFunc(deletion.PVCTemplateNames(it.declared), isShared)
		}
		if len(record.PVCTemplates) == 0 || record.Mode != inventory.Owned || record.Digest == "" {
			continue
		}
		if i := slices.IndexFunc(p.items, isSuccessor); i >= 0 {
			return &deletion.DataLossError{
				Change:  "delete",
				Objects: []object.ID{id},
				Along:   "the pods' access to its PVCs",
				Advice:  "They would stay behind unused, and " + p.items[i].id.String() + " would start on empty ones.",
			}
		}
	}
	return nil
}

func deletesPVCsWhenScaled(u *unstructured.Unstructured) bool {
	return object.String(u.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete"
}

// checkScaleDown refuses to lower the replicas of a StatefulSet whose controller would then delete PVCs.
func (r *run) checkScaleDown(t *task) error {
	if t.id.GroupKind() != object.StatefulSet || t.live == nil || r.AllowDataLoss {
		return nil
	}
	replicas, isDeclared := object.Field(t.tracked.Object, "spec", "replicas").(int64)
	liveReplicas := object.Int64(t.live.Object, "spec", "replicas")
	isWritten := t.action != ownership.None && t.action != ownership.Use
	if !isDeclared || replicas >= liveReplicas || !isWritten {
		return nil
	}
	decides := t.live // Someone else may have set the policy.
	if object.Field(t.tracked.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") != nil {
		decides = t.tracked
	}
	if !deletesPVCsWhenScaled(decides) {
		return nil
	}
	first := object.Int64(t.live.Object, "spec", "ordinals", "start")
	var lost []object.ID
	for _, template := range deletion.PVCTemplatesOf(t.live) {
		for ordinal := first + replicas; ordinal < first+liveReplicas; ordinal++ {
			lost = append(lost, template.PVC(int(ordinal)))
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return &deletion.DataLossError{
		Change:  "delete",
		Objects: lost,
		Advice: fmt.Sprintf("%s has whenScaled: Delete, and would be scaled from %d to %d replicas.",
			t.id, liveReplicas, replicas),
	}
}

// podsByOrdinal returns a StatefulSet's pods, including orphaned pods that it does not control yet.
func (r *run) podsByOrdinal(ctx context.Context, t *task) (map[int]*unstructured.Unstructured, error) {
	query := kube.ListOptions{Namespace: t.id.Namespace, LabelSelector: explain.SelectorOf(t.declared)}
	list, err := r.client.List(ctx, kube.Pods, query)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	pods := map[int]*unstructured.Unstructured{}
	for _, pod := range list.Items {
		suffix, hasPrefix := strings.CutPrefix(pod.GetName(), t.id.Name+"-")
		ordinal, parseErr := strconv.Atoi(suffix)
		if hasPrefix && parseErr == nil && !object.IsTerminating(pod) {
			pods[ordinal] = pod
		}
	}
	return pods, err
}

// restoreStatefulSet creates a recorded StatefulSet that is missing, perhaps because an apply was killed while
// recreating it. If the manifest omits or ignores spec.replicas, the field is set to cover the orphaned pods.
func (r *run) restoreStatefulSet(ctx context.Context, t *task) error {
	pods, err := r.podsByOrdinal(ctx, t)
	if err != nil {
		return err
	}
	ours := r.unconditionalContent(t)
	next := replacement{ours: ours, whole: ours.DeepCopy()}
	firstOrdinal := object.Int64(ours.Object, "spec", "ordinals", "start")
	var replicas int64
	for ordinal, pod := range pods {
		if metav1.GetControllerOf(pod) == nil {
			replicas = max(replicas, int64(ordinal)+1-firstOrdinal)
		}
	}
	if replicas > 0 && object.Field(t.tracked.Object, "spec", "replicas") == nil {
		object.Map(next.whole.Object, "spec")["replicas"] = replicas
		if object.Field(ours.Object, "spec", "replicas") != nil { // It is declared, but ignored.
			next.ours = next.whole
		}
	}
	return r.createReplacement(ctx, t, next)
}

// replaceStalePods deletes, one at a time, the pods that lack the volume of a new volumeClaimTemplate. The
// StatefulSet controller tries to add the volume in place, the server rejects that, and the rollout stalls.
func (r *run) replaceStalePods(ctx context.Context, t *task) error {
	templates := deletion.PVCTemplateNames(t.declared)
	if t.id.GroupKind() != object.StatefulSet || t.mode() != inventory.Owned || len(templates) == 0 {
		return nil
	}
	isManual := object.String(t.live.Object, "spec", "updateStrategy", "type") == "OnDelete"
	if isManual || (t.action == ownership.None && !r.inventory.Unfinished) {
		return nil
	}
	pods, err := r.podsByOrdinal(ctx, t)
	if err != nil {
		return err
	}
	for _, ordinal := range slices.Sorted(maps.Keys(pods)) {
		volumes := object.Maps(pods[ordinal].Object, "spec", "volumes")
		isMissing := func(name string) bool { return object.FindByName(volumes, name) == nil }
		if !slices.ContainsFunc(templates, isMissing) {
			continue
		}
		if err := r.replacePod(ctx, pods[ordinal]); err != nil {
			return err
		}
	}
	return nil
}

// replacePod deletes a pod. If the pod was ready, it waits until the replacement is ready too.
func (r *run) replacePod(ctx context.Context, pod *unstructured.Unstructured) error {
	ref := kube.Pods.At(pod.GetNamespace(), pod.GetName())
	err := r.gate(deletion.Prune).ReviewAndExecute(ctx, ref, pod)
	if err != nil || readiness.Evaluate(pod).State != readiness.Ready {
		return err
	}
	isReplaced := func(live *unstructured.Unstructured) readiness.Result {
		if live.GetUID() == pod.GetUID() {
			return readiness.Waiting("it is being replaced, so that it gets its new volume")
		}
		return readiness.Evaluate(live)
	}
	_, err = r.Waiter(r.ShowValues).Await(ctx, []kube.Ref{ref}, isReplaced)
	return err
}

// pvcExpansion is a PVC that must grow with its volumeClaimTemplate.
type pvcExpansion struct {
	ref  kube.Ref
	size resource.Quantity
}

// expansionManager differs from ownership.FieldManager, which would make the PVC look like a declared object.
const expansionManager = "kubewright.io/expansion"

// planPVCExpansions returns the PVCs that must grow, and confirms each with a dry run. It warns of the
// template changes that cannot be made to existing PVCs.
func (r *run) planPVCExpansions(ctx context.Context, t *task) ([]pvcExpansion, error) {
	var expansions []pvcExpansion
	for _, template := range object.Maps(t.declared.Object, "spec", "volumeClaimTemplates") {
		name := object.String(template, "metadata", "name")
		grows, skipsExisting := comparePVCTemplate(t.live, template)
		if skipsExisting {
			r.warn(oldPVCsSummary, t.id.String()+": "+name)
		}
		if !grows {
			continue
		}
		pvcs, err := r.pvcsOf(ctx, t, name)
		if err != nil {
			return nil, err
		}
		size := storageRequest(template)
		for _, pvc := range pvcs {
			if size.Cmp(storageRequest(pvc.Object)) > 0 {
				expansions = append(expansions, pvcExpansion{kube.PVCs.At(pvc.GetNamespace(), pvc.GetName()), size})
			}
		}
	}
	return expansions, parallel.Each(expansions, func(e pvcExpansion) error { return r.dryRunExpansion(ctx, t, e) })
}

// comparePVCTemplate compares a template with the live StatefulSet's template of the same name.
// skipsExisting is true for a change that existing PVCs cannot follow: a smaller size, or another class.
func comparePVCTemplate(live *unstructured.Unstructured, template map[string]any) (grows, skipsExisting bool) {
	for _, old := range object.Maps(live.Object, "spec", "volumeClaimTemplates") {
		if object.String(old, "metadata", "name") != object.String(template, "metadata", "name") {
			continue
		}
		size := storageRequest(template)
		order := size.Cmp(storageRequest(old))
		sameClass := storageClassOf(template) == storageClassOf(old)
		return order > 0, order < 0 || !sameClass
	}
	return false, false
}

func storageClassOf(pvc map[string]any) string { return object.String(pvc, "spec", "storageClassName") }

// storageRequest returns zero for an invalid size, which the server rejects later.
func storageRequest(pvc map[string]any) resource.Quantity {
	size, _ := resource.ParseQuantity(fmt.Sprint(object.Field(pvc, "spec", "resources", "requests", "storage")))
	return size
}

// pvcsOf returns a template's PVCs. If listing is allowed, the result includes PVCs that a scale-down has left.
func (r *run) pvcsOf(ctx context.Context, t *task, name string) ([]*unstructured.Unstructured, error) {
	template := deletion.PVCTemplate{StatefulSet: t.id, Name: name}
	list, err := r.client.List(ctx, kube.PVCs, kube.ListOptions{Namespace: t.id.Namespace})
	if !apierrors.IsForbidden(err) {
		return slices.DeleteFunc(list.Items, func(pvc *unstructured.Unstructured) bool {
			return !template.Matches(object.IDOf(pvc)) || object.IsTerminating(pvc)
		}), err
	}
	first := int(object.Int64(t.live.Object, "spec", "ordinals", "start"))
	var targets []kube.Target
	for i := range int(object.Int64(t.live.Object, "spec", "replicas")) {
		targets = append(targets, kube.Target{Ref: kube.PVCs.At(t.id.Namespace, template.PVC(first+i).Name)})
	}
	found, err := r.client.GetMany(ctx, targets)
	return slices.Collect(maps.Values(found)), err
}

func (r *run) dryRunExpansion(ctx context.Context, t *task, e pvcExpansion) error {
	dryRun := kube.WriteOptions{FieldManager: expansionManager, DryRun: true}
	_, err := r.client.MergePatch(ctx, e.ref, e.patch(), dryRun)
	if !kube.IsRejection(err) || ssa.IsDeniedByRBAC(err) {
		return err
	}
	return explain.Refusal(fmt.Errorf("%s cannot grow with the volumeClaimTemplate of %s, so neither is changed: %s. "+
		"The PVC must be bound, and its StorageClass must have allowVolumeExpansion: true",
		e.ref.ID(), t.id, redact.APIError(err)))
}

func (r *run) expandPVCs(ctx context.Context, expansions []pvcExpansion) error {
	return parallel.Each(expansions, func(e pvcExpansion) error {
		_, err := r.client.MergePatch(ctx, e.ref, e.patch(), kube.WriteOptions{FieldManager: expansionManager})
		return err
	})
}

func (e pvcExpansion) patch() map[string]any {
	requests := map[string]any{"storage": e.size.String()}
	return map[string]any{"spec": map[string]any{"resources": map[string]any{"requests": requests}}}
}
