package vmsnapshot

import (
	"context"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/handover"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

const (
	// selectedNodeAnnotation makes a class with WaitForFirstConsumer provision a volume, although no pod uses it yet.
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
	contentTypeAnnotation  = "cdi.kubevirt.io/storage.contentType"
)

// stage has the storage make a volume from each target's snapshot, and returns what is left to do. The PVCs that it
// creates belong to VolumeSnapshots, so those of an abandoned restore are deleted with the snapshots.
func (r restore) stage(ctx context.Context, targets []target) ([]swap, error) {
	var staged []object.ID
	for _, t := range targets {
		r.scope.Progressf("Making a volume from the snapshot of the disk %s", t.disk)
		pvc := t.stagedPVC()
		if _, err := handover.EnsurePVC(ctx, r.scope, r.Namespace, pvc); err != nil {
			return nil, err
		}
		staged = append(staged, r.pvcID(pvc.Name))
	}
	if err := r.scope.AwaitUnredacted(ctx, bound, staged...); err != nil {
		return nil, fmt.Errorf("%w\n\nIf the storage is still copying, run the action again: it continues with the "+
			"same PVCs. Otherwise delete them", err)
	}
	var swaps []swap
	for i, t := range targets {
		s, err := r.planSwap(ctx, t, staged[i])
		if err != nil {
			return nil, err
		}
		swaps = append(swaps, s)
	}
	return swaps, nil
}

func (r restore) planSwap(ctx context.Context, t target, stagedID object.ID) (swap, error) {
	staged, err := r.scope.GetExisting(ctx, stagedID)
	if err != nil {
		return swap{}, err
	}
	current, err := r.scope.Get(ctx, r.pvcID(t.pvc.Name))
	if err != nil {
		return swap{}, err
	}
	if current == nil || current.GetUID() != t.pvc.UID { // A migration replaces the PVC of stateDisk.
		return swap{}, fmt.Errorf("the disk %s has got another PVC meanwhile. Run the action again", t.disk)
	}
	s := swap{
		Staged:       stagedID.Name,
		Restored:     t.restoredPVC(handover.VolumeOf(staged)),
		Previous:     t.previousPVC(),
		KeepPrevious: len(t.dependents) > 0,
	}
	// If a quota refuses the PVC, the VM is still untouched.
	_, err = handover.EnsurePVC(ctx, r.scope, r.Namespace, s.Previous)
	return s, err
}

var bound = hasPhase(string(corev1.ClaimBound))

// hasPhase returns a rule that waits for one phase, and takes no other phase as a failure.
func hasPhase(want string) readiness.Rule {
	return func(live *unstructured.Unstructured) readiness.Result {
		if phase := object.String(live.Object, "status", "phase"); phase != want {
			return readiness.Waiting("its phase is %s", phase)
		}
		return readiness.Done
	}
}

// stagedPVC asks for the new volume. Its name is the same in each attempt to replace this PVC from this snapshot.
func (t target) stagedPVC() corev1.PersistentVolumeClaim {
	pvc := corev1.PersistentVolumeClaim{Spec: t.restoredSpec("")}
	pvc.Name = handover.NameAfter(t.pvc.Name, "restore", string(t.pvc.UID)+string(t.source.GetUID()))
	pvc.OwnerReferences = handover.ReferencesTo(t.source)
	pvc.Spec.DataSource = &corev1.TypedLocalObjectReference{
		APIGroup: new(handover.VolumeSnapshotKind.Group),
		Kind:     handover.VolumeSnapshotKind.Kind,
		Name:     t.source.GetName(),
	}
	if node := t.pvc.Annotations[selectedNodeAnnotation]; node != "" {
		pvc.Annotations = map[string]string{selectedNodeAnnotation: node}
	}
	return pvc
}

// restoredPVC takes the place of the disk's PVC, with the same name, labels and owners.
func (t target) restoredPVC(volume string) corev1.PersistentVolumeClaim {
	pvc := corev1.PersistentVolumeClaim{Spec: t.restoredSpec(volume)}
	pvc.Name = t.pvc.Name
	pvc.Labels = t.pvc.Labels
	pvc.OwnerReferences = t.pvc.OwnerReferences
	pvc.Annotations = maps.Clone(t.pvc.Annotations)
	maps.DeleteFunc(pvc.Annotations, func(key, _ string) bool { return describesOldVolume(key) })
	if dataVolume := dataVolumeOf(&t.pvc); dataVolume != "" {
		metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, kubevirt.PopulatedForAnnotation, dataVolume)
	}
	return pvc
}

// describesOldVolume reports whether an annotation is about how a PVC was bound or filled. CDI would act on its own
// annotations by importing or cloning again.
func describesOldVolume(annotation string) bool {
	if annotation == contentTypeAnnotation || annotation == selectedNodeAnnotation {
		return false
	}
	switch prefix, name, _ := strings.Cut(annotation, "/"); prefix {
	case "pv.kubernetes.io", "volume.kubernetes.io", "volume.beta.kubernetes.io", dataVolumeKind.Group:
		return true
	default:
		return prefix == "k8s.io" && strings.HasPrefix(name, "Clone")
	}
}

// previousPVC holds on to the replaced volume. If that has no snapshots, the restore deletes the PVC once it has
// succeeded.
func (t target) previousPVC() corev1.PersistentVolumeClaim {
	if len(t.dependents) == 0 {
		return handover.Previous(t.pvc, t.source)
	}
	return handover.Previous(t.pvc, t.dependents...)
}

// restoredSpec keeps the size of a disk that has grown since the snapshot, as its configuration asks for that size.
func (t target) restoredSpec(volume string) corev1.PersistentVolumeClaimSpec {
	spec := handover.SpecLike(t.pvc, volume)
	size, err := resource.ParseQuantity(object.String(t.source.Object, "status", "restoreSize"))
	if err == nil && size.Cmp(*spec.Resources.Requests.Storage()) > 0 {
		spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
	}
	return spec
}
