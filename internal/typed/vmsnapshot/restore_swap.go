package vmsnapshot

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/handover"
)

// prePopulatedAnnotation stops CDI from creating a DataVolume's PVC while that is missing.
const prePopulatedAnnotation = "cdi.kubevirt.io/storage.prePopulated"

// swap is the exchange of one disk's volume. A PVC cannot be given another volume, so it is deleted and created again.
// Each volume is handed to its next PVC before its present one is deleted, so neither is ever reclaimed.
type swap struct {
	// Staged is the name of the PVC that the new volume was made for.
	Staged string `json:"staged"`
	// Restored is the disk's next PVC, which names the new volume.
	Restored corev1.PersistentVolumeClaim `json:"restored"`
	// Previous is the PVC that takes over the old volume.
	Previous corev1.PersistentVolumeClaim `json:"previous"`
	// KeepPrevious is true if snapshots were taken of the old volume.
	KeepPrevious bool `json:"keepPrevious,omitempty"`
}

// reserve sets the new volume aside for the disk. From then on, the restore no longer needs the snapshot.
func (r restore) reserve(ctx context.Context, s swap) error {
	err := handover.Move(ctx, r.scope, s.Restored.Spec.VolumeName, r.pvcID(s.Staged), s.Restored.Name, "")
	if err != nil {
		return err
	}
	staged, err := r.scope.Get(ctx, r.pvcID(s.Staged))
	if err != nil {
		return err
	}
	if staged != nil && handover.VolumeOf(staged) == s.Restored.Spec.VolumeName {
		if err := r.scope.Discard(ctx, staged); err != nil {
			return err
		}
	}
	dataVolume := dataVolumeOf(&s.Restored)
	if dataVolume == "" {
		return nil
	}
	// The annotation stays, because CDI itself sets it once it sees the restored PVC.
	return r.scope.Patch(ctx, r.ID(dataVolumeKind, dataVolume), func(*unstructured.Unstructured) typed.Fields {
		return annotationPatch(prePopulatedAnnotation, s.Restored.Name)
	})
}

// replace exchanges the disk's PVC. The VM must be stopped.
func (r restore) replace(ctx context.Context, s swap) error {
	id := r.pvcID(s.Restored.Name)
	current, err := r.scope.Get(ctx, id)
	if err != nil {
		return err
	}
	if current != nil && handover.VolumeOf(current) == s.Previous.Spec.VolumeName {
		if err := handover.ToPrevious(ctx, r.scope, id, s.Previous); err != nil {
			return err
		}
		if err := r.scope.Discard(ctx, current); err != nil {
			return err
		}
	}
	if _, err := handover.EnsurePVC(ctx, r.scope, r.Namespace, s.Restored); err != nil {
		return err
	}
	if err := r.scope.AwaitUnredacted(ctx, bound, id); err != nil {
		return err
	}
	if dataVolume := dataVolumeOf(&s.Restored); dataVolume != "" {
		return r.scope.Await(ctx, populated, r.ID(dataVolumeKind, dataVolume))
	}
	return nil
}

// populated does not take the phase Failed as final. CDI reports it while the old PVC has lost its volume.
var populated = hasPhase("Succeeded")

// discardPrevious deletes the replaced volume, unless a snapshot may need it.
func (r restore) discardPrevious(ctx context.Context, s swap) error {
	if s.KeepPrevious {
		r.scope.Progressf("The replaced volume of %s stays as the PVC %s until its snapshots are deleted",
			s.Restored.Name, s.Previous.Name)
		return nil
	}
	previous, err := r.scope.Get(ctx, r.pvcID(s.Previous.Name))
	if previous == nil || handover.VolumeOf(previous) != s.Previous.Spec.VolumeName {
		return err
	}
	return r.scope.Discard(ctx, previous)
}

// annotationPatch removes the annotation if the value is nil.
func annotationPatch(key string, value any) typed.Fields {
	return typed.Fields{"metadata": typed.Fields{"annotations": typed.Fields{key: value}}}
}
