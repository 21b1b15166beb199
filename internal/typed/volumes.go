package typed

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// These are the kinds of a PersistentVolume and a PVC.
var (
	PVKind  = object.PV.WithVersion("v1")
	PVCKind = object.PVC.WithVersion("v1")
)

// PVCName names a PersistentVolumeClaim.
type PVCName struct{ Namespace, Name string }

// ID returns the PVC's ID.
func (c PVCName) ID() object.ID {
	return object.ID{Kind: PVCKind.Kind, Namespace: c.Namespace, Name: c.Name}
}

// BoundPVC returns the PVC that a PersistentVolume is bound to or reserved for. Its name is empty if there is none.
func BoundPVC(pv *unstructured.Unstructured) PVCName {
	claimRef := object.Map(pv.Object, "spec", "claimRef")
	return PVCName{Namespace: object.String(claimRef, "namespace"), Name: object.String(claimRef, "name")}
}

// RefersToDeletedPVC reports whether a PersistentVolume still refers to the UID of a deleted PVC. No PVC can bind to
// such a volume, even if it has the same name.
func RefersToDeletedPVC(pv *unstructured.Unstructured) bool {
	return object.String(pv.Object, "status", "phase") == string(corev1.VolumeReleased) &&
		object.String(pv.Object, "spec", "claimRef", "uid") != ""
}

// Rebind lets a PVC bind to a PersistentVolume that still refers to a deleted PVC of the same name.
func (s *Scope) Rebind(ctx context.Context, pvName string, pvc object.ID) error {
	err := s.Patch(ctx, object.ID{Kind: PVKind.Kind, Name: pvName}, func(pv *unstructured.Unstructured) Fields {
		boundUID := object.String(pv.Object, "spec", "claimRef", "uid")
		if boundUID == "" || BoundPVC(pv).ID() != pvc {
			return nil
		}
		// The volume's phase may lag, so compare UIDs. The PVC is read after the volume, so a PVC that has just
		// bound is not missed.
		current, err := s.Get(ctx, pvc)
		if err != nil || (current != nil && string(current.GetUID()) == boundUID) {
			return nil
		}
		return Fields{"spec": Fields{"claimRef": Fields{"uid": nil, "resourceVersion": nil}}}
	})
	if apierrors.IsForbidden(err) {
		return nil // Users with permissions in only one namespace must still be able to apply.
	}
	return err
}

// CanExpand reports whether a StorageClass allows volume expansion. It assumes so if the class may not be read.
func (s *Scope) CanExpand(ctx context.Context, class string) (bool, error) {
	if class == "" {
		return false, nil
	}
	live, err := s.Get(ctx, object.ID{Group: "storage.k8s.io", Kind: "StorageClass", Name: class})
	if apierrors.IsForbidden(err) {
		return true, nil
	}
	return live != nil && live.Object["allowVolumeExpansion"] == true, err
}
