// Package handover moves a PersistentVolume from one PVC to another, so that the first can be deleted without it.
package handover

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Move gives a volume to another PVC of the same namespace, unless that PVC has it already. The UID is empty if that
// PVC does not exist yet.
func Move(ctx context.Context, scope *typed.Scope, volume string, from object.ID, to string, uid types.UID) error {
	var holder typed.PVCName
	err := scope.Patch(ctx, VolumeID(volume), func(pv *unstructured.Unstructured) typed.Fields {
		holder = typed.BoundPVC(pv)
		if holder.ID() != from {
			return nil
		}
		claim := typed.Fields{"name": to, "uid": typed.NilIfZero(uid), "resourceVersion": nil}
		return typed.Fields{"spec": typed.Fields{"claimRef": claim}}
	})
	if err == nil && holder.ID() != from && holder != (typed.PVCName{Namespace: from.Namespace, Name: to}) {
		return fmt.Errorf("%s has been deleted, or no longer belongs to %s", VolumeID(volume), from)
	}
	return err
}

// EnsurePVC returns the PVC with this name, and creates it if there is none. It fails if that PVC names another volume,
// because Kubernetes reclaims a volume that is given to such a PVC.
func EnsurePVC(
	ctx context.Context, scope *typed.Scope, namespace string, pvc corev1.PersistentVolumeClaim,
) (*unstructured.Unstructured, error) {
	pvc.SetGroupVersionKind(typed.PVCKind)
	pvc.Namespace = namespace
	live, err := scope.Ensure(ctx, typed.ToFields(pvc))
	if err == nil && pvc.Spec.VolumeName != "" && VolumeOf(live) != pvc.Spec.VolumeName {
		return nil, fmt.Errorf("%s is in the way, because someone else has created it. Delete it", object.IDOf(live))
	}
	return live, err
}

// SpecLike returns the spec of a PVC that asks for the same storage as another. The volume may be empty.
func SpecLike(pvc corev1.PersistentVolumeClaim, volume string) corev1.PersistentVolumeClaimSpec {
	spec := *pvc.Spec.DeepCopy()
	spec.VolumeName = volume
	spec.Selector = nil
	spec.DataSource = nil
	spec.DataSourceRef = nil
	return spec
}

// NameAfter returns the name of a PVC that plays a role for another. It differs for each value of uniqueTo.
func NameAfter(pvc, role, uniqueTo string) string {
	short := strings.TrimRight(fmt.Sprintf("%.200s", pvc), ".")
	return fmt.Sprintf("%s-%s-%.4x", short, role, sha256.Sum256([]byte(uniqueTo)))
}

// ReferencesTo returns the owner references of an object that is to be deleted with the last of its owners.
func ReferencesTo(owners ...*unstructured.Unstructured) []metav1.OwnerReference {
	var references []metav1.OwnerReference
	for _, owner := range owners {
		references = append(references, metav1.OwnerReference{
			APIVersion: owner.GetAPIVersion(),
			Kind:       owner.GetKind(),
			Name:       owner.GetName(),
			UID:        owner.GetUID(),
		})
	}
	return references
}

// VolumeOf returns the name of a PVC's PersistentVolume.
func VolumeOf(pvc *unstructured.Unstructured) string {
	return object.String(pvc.Object, "spec", "volumeName")
}

// VolumeID names a PersistentVolume.
func VolumeID(name string) object.ID { return object.ID{Kind: object.PV.Kind, Name: name} }
