package handover

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Some storage, such as Longhorn, keeps a volume's snapshots inside it, and nothing on the cluster says which does.
// So a volume that has snapshots goes to a "previous" PVC, which the garbage collector deletes with the last of them.

// VolumeSnapshotKind is the kind of a snapshot of one PVC.
var VolumeSnapshotKind = schema.GroupKind{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"}

// Reader is the part of a typed.Scope that the checks need. A node's drain has only kubectl to provide it.
type Reader interface {
	Get(ctx context.Context, id object.ID) (*unstructured.Unstructured, error)
	List(ctx context.Context, kind schema.GroupKind, query kube.ListOptions) ([]*unstructured.Unstructured, error)
}

// ListSnapshots returns the VolumeSnapshots of a namespace that are not being deleted.
func ListSnapshots(ctx context.Context, cluster Reader, namespace string) ([]*unstructured.Unstructured, error) {
	snapshots, err := cluster.List(ctx, VolumeSnapshotKind, kube.ListOptions{Namespace: namespace})
	return slices.DeleteFunc(snapshots, object.IsTerminating), err
}

// TakenOf selects the VolumeSnapshots of a PVC, without those of an earlier PVC that had the same name.
func TakenOf(pvc corev1.PersistentVolumeClaim, snapshots []*unstructured.Unstructured) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(snapshots), func(snapshot *unstructured.Unstructured) bool {
		source := object.String(snapshot.Object, "spec", "source", "persistentVolumeClaimName")
		return source != pvc.Name || snapshot.GetCreationTimestamp().Time.Before(pvc.CreationTimestamp.Time)
	})
}

// Previous returns the PVC that is to take over a bound PVC's volume, for as long as one of the owners exists.
func Previous(pvc corev1.PersistentVolumeClaim, owners ...*unstructured.Unstructured) corev1.PersistentVolumeClaim {
	previous := corev1.PersistentVolumeClaim{Spec: SpecLike(pvc, pvc.Spec.VolumeName)}
	previous.Name = NameAfter(pvc.Name, "previous", string(pvc.UID))
	previous.OwnerReferences = ReferencesTo(owners...)
	// The volume is smaller than the request if an expansion is pending, and the PVC would not bind.
	if capacity := pvc.Status.Capacity.Storage(); capacity.Cmp(*pvc.Spec.Resources.Requests.Storage()) < 0 {
		previous.Spec.Resources.Requests = pvc.Status.Capacity
	}
	return previous
}

// ToPrevious gives a PVC's volume to the result of Previous. Nothing may need the PVC afterwards.
func ToPrevious(ctx context.Context, scope *typed.Scope, from object.ID, previous corev1.PersistentVolumeClaim) error {
	live, err := EnsurePVC(ctx, scope, from.Namespace, previous)
	if err != nil {
		return err
	}
	// An earlier attempt may have created it, when the volume had other snapshots.
	err = scope.Patch(ctx, object.IDOf(live), func(*unstructured.Unstructured) typed.Fields {
		return typed.Fields{"metadata": typed.Fields{"ownerReferences": previous.OwnerReferences}}
	})
	if err != nil {
		return err
	}
	return Move(ctx, scope, previous.Spec.VolumeName, from, previous.Name, live.GetUID())
}

// SpareVMSnapshots keeps the volume of each PVC that is in a VirtualMachineSnapshot. Call it before the PVCs are
// deleted.
func SpareVMSnapshots(ctx context.Context, scope *typed.Scope, pvcs ...object.ID) error {
	for _, id := range pvcs {
		snapshots, err := listVMSnapshots(ctx, scope, id.Namespace)
		if len(snapshots) > 0 {
			err = spare(ctx, scope, id, snapshots)
		}
		if err != nil {
			return fmt.Errorf("keeping the volume of %s for the VM's snapshots, which the storage may keep inside it: "+
				"%w. Correct that, or delete those snapshots first", id, err)
		}
	}
	return nil
}

// EndangersVMSnapshots reports whether the deletion of a PVC would delete a volume that is in a VirtualMachineSnapshot.
// It is for a PVC that KubeVirt would delete while it is in use, so that its volume cannot be handed over first.
func EndangersVMSnapshots(ctx context.Context, cluster Reader, pvc corev1.PersistentVolumeClaim) (bool, error) {
	snapshots, err := listVMSnapshots(ctx, cluster, pvc.Namespace)
	if pvc.Spec.VolumeName == "" || len(TakenOf(pvc, snapshots)) == 0 {
		return false, err
	}
	pv, err := typed.IgnoreForbidden(cluster.Get(ctx, VolumeID(pvc.Spec.VolumeName)))
	return err == nil && (pv == nil || !isRetained(pv)), err
}

// listVMSnapshots returns the VolumeSnapshots that are part of a VirtualMachineSnapshot.
func listVMSnapshots(ctx context.Context, cluster Reader, namespace string) ([]*unstructured.Unstructured, error) {
	snapshots, err := typed.IgnoreForbidden(ListSnapshots(ctx, cluster, namespace))
	return slices.DeleteFunc(snapshots, func(snapshot *unstructured.Unstructured) bool {
		owner := metav1.GetControllerOf(snapshot)
		return owner == nil || owner.Kind != "VirtualMachineSnapshotContent"
	}), err
}

func isRetained(pv *unstructured.Unstructured) bool {
	return object.String(pv.Object, "spec", "persistentVolumeReclaimPolicy") == "Retain"
}

func spare(ctx context.Context, scope *typed.Scope, id object.ID, snapshots []*unstructured.Unstructured) error {
	live, err := scope.Get(ctx, id)
	if live == nil || VolumeOf(live) == "" {
		return err
	}
	pvc := typed.FromFields[corev1.PersistentVolumeClaim](live.Object)
	snapshots = TakenOf(pvc, snapshots)
	if len(snapshots) == 0 {
		return nil
	}
	pv, err := scope.Get(ctx, VolumeID(pvc.Spec.VolumeName))
	if apierrors.IsForbidden(err) { // Users with permissions in only one namespace must still be able to destroy.
		scope.Warn("Snapshots of "+id.Name+" may be lost with it", "Some storage keeps snapshots inside their volume. "+
			"The provider keeps such a volume only if it may get and patch PersistentVolumes.")
		return nil
	}
	if pv == nil || isRetained(pv) {
		return err
	}
	previous := Previous(pvc, snapshots...)
	if err := ToPrevious(ctx, scope, id, previous); err != nil {
		return err
	}
	scope.Warn("The volume of "+id.Name+" stays for its snapshots",
		"Some storage keeps snapshots inside their volume, so it stays as the PVC %s, "+
			"which is deleted with the last of them.", previous.Name)
	return nil
}
