package vmsnapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	virtv1 "kubevirt.io/api/core/v1"
	snapshotv1 "kubevirt.io/api/snapshot/v1beta1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/handover"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

var dataVolumeKind = schema.GroupKind{Group: "cdi.kubevirt.io", Kind: "DataVolume"}

// target is a disk to restore.
type target struct {
	disk string
	pvc  corev1.PersistentVolumeClaim
	// source is the VolumeSnapshot to restore it from.
	source *unstructured.Unstructured
	// dependents are the VolumeSnapshots that were taken of the disk's present volume.
	dependents []*unstructured.Unstructured
}

// findTargets pairs the VM's disks with the snapshot's by their names, and checks that each can be replaced.
func (r restore) findTargets(ctx context.Context, vm *unstructured.Unstructured, found inspection) ([]target, error) {
	disks := persistentDisks(typed.FromFields[virtv1.VirtualMachine](vm.Object).Spec.Template)
	for _, name := range found.savedDisks() {
		if !slices.Contains(diskNames(disks), name) {
			r.scope.Warn("The disk "+name+" is not restored", "The snapshot holds it, but the VM no longer has it.")
		}
	}
	volumeSnapshots, err := handover.ListSnapshots(ctx, r.scope, r.Namespace)
	if err != nil {
		return nil, err
	}
	var targets []target
	for _, d := range disks {
		if !found.holds(d.name) {
			r.scope.Warn("The disk "+d.name+" is not restored", "It is newer than the snapshot, and stays as it is.")
			continue
		}
		t, err := r.readTarget(ctx, d, found.backups[d.name], volumeSnapshots)
		if err != nil {
			return nil, fmt.Errorf("disk %s: %w", d.name, err)
		}
		targets = append(targets, t)
	}
	if len(targets) == 0 {
		return nil, errors.New("the snapshot holds none of the VM's disks, so there is nothing to restore. " +
			"Give the disks the names that they had when it was taken")
	}
	return targets, r.checkNotShared(ctx, targets)
}

func (r restore) readTarget(
	ctx context.Context, d disk, backup snapshotv1.VolumeBackup, volumeSnapshots []*unstructured.Unstructured,
) (target, error) {
	live, err := r.readPVC(ctx, d)
	if err != nil {
		return target{}, err
	}
	if live == nil || object.IsTerminating(live) || bound(live) != readiness.Done {
		return target{}, errors.New("it has no bound PVC to replace. If its PVC has been deleted, delete its " +
			"DataVolume too. Then apply the VM's configuration, start the VM once, and run the action again")
	}
	t := target{disk: d.name, pvc: typed.FromFields[corev1.PersistentVolumeClaim](live.Object)}
	t.dependents = handover.TakenOf(t.pvc, volumeSnapshots)
	for _, snapshot := range volumeSnapshots {
		if snapshot.GetName() == *backup.VolumeSnapshotName {
			t.source = snapshot
		}
	}
	if t.source == nil {
		return t, fmt.Errorf("its VolumeSnapshot %s has been deleted. Choose another snapshot",
			*backup.VolumeSnapshotName)
	}
	if err := checkSameStorage(t.pvc.Spec, backup.PersistentVolumeClaim.Spec); err != nil {
		return t, err
	}
	if err := r.checkNotPinned(ctx, t.pvc); err != nil {
		return t, err
	}
	return t, r.checkMayRebind(ctx, t.pvc.Spec.VolumeName)
}

// readPVC returns nil if the disk has no PVC.
func (r restore) readPVC(ctx context.Context, d disk) (*unstructured.Unstructured, error) {
	if d.pvc != "" {
		return r.scope.Get(ctx, r.pvcID(d.pvc))
	}
	if d.name != stateDisk {
		return nil, nil
	}
	return kubevirt.FindStatePVC(ctx, r.scope, r.Meta)
}

func checkSameStorage(now, then corev1.PersistentVolumeClaimSpec) error {
	describe := func(spec corev1.PersistentVolumeClaimSpec) string {
		return fmt.Sprintf("the StorageClass %q and the volume mode %s",
			ptr.Deref(spec.StorageClassName, ""), ptr.Deref(spec.VolumeMode, corev1.PersistentVolumeFilesystem))
	}
	if describe(now) == describe(then) {
		return nil
	}
	return fmt.Errorf("it has %s, but its snapshot has %s. Give the disk those settings again",
		describe(now), describe(then))
}

// checkNotPinned fails if a DataVolume names its PersistentVolume. An apply would want to go back to that volume.
func (r restore) checkNotPinned(ctx context.Context, pvc corev1.PersistentVolumeClaim) error {
	if dataVolumeOf(&pvc) == "" {
		return nil
	}
	dataVolume, err := r.scope.GetExisting(ctx, r.ID(dataVolumeKind, dataVolumeOf(&pvc)))
	if err != nil {
		return err
	}
	spec := object.Map(dataVolume.Object, "spec")
	if object.String(spec, "pvc", "volumeName") == "" && object.String(spec, "storage", "volumeName") == "" {
		return nil
	}
	return errors.New("volume_name ties it to one PersistentVolume, and a restore gives it a new one. " +
		"Create a PVC from the disk's VolumeSnapshot instead, and attach that with claim_name")
}

// dataVolumeOf returns the name of the DataVolume that controls a PVC, or "".
func dataVolumeOf(pvc metav1.Object) string {
	if owner := metav1.GetControllerOf(pvc); owner != nil && owner.Kind == dataVolumeKind.Kind {
		return owner.Name
	}
	return ""
}

// checkMayRebind finds out now whether the one cluster-wide permission of a restore is missing.
func (r restore) checkMayRebind(ctx context.Context, volume string) error {
	ref, err := r.scope.Ref(ctx, handover.VolumeID(volume))
	if err != nil {
		return err
	}
	dryRun := kube.WriteOptions{FieldManager: ownership.FieldManager, DryRun: true}
	if _, err := r.scope.Client().MergePatch(ctx, ref, typed.Fields{}, dryRun); err != nil {
		return fmt.Errorf("a restore needs permission to get and patch PersistentVolumes: %w", err)
	}
	return nil
}

// checkNotShared fails if a pod that will not stop with the VM uses one of the PVCs. It would block the PVC's deletion.
func (r restore) checkNotShared(ctx context.Context, targets []target) error {
	pods, err := r.scope.List(ctx, object.Pod, kube.ListOptions{Namespace: r.Namespace})
	for _, pod := range pods {
		if object.IsTerminating(pod) || r.belongsToVM(pod, pods) {
			continue
		}
		for _, volume := range object.Maps(pod.Object, "spec", "volumes") {
			name := object.String(volume, "persistentVolumeClaim", "claimName")
			if slices.ContainsFunc(targets, func(t target) bool { return t.pvc.Name == name }) {
				return fmt.Errorf("%s uses %s too. Delete that pod, or stop the VM that it belongs to, "+
					"and run the action again", object.IDOf(pod), r.pvcID(name))
			}
		}
	}
	return err
}

// belongsToVM is true of the VM's launcher pods, and of the pods that those own for hot-plugged disks.
func (r restore) belongsToVM(pod *unstructured.Unstructured, pods []*unstructured.Unstructured) bool {
	isLauncher := func(pod *unstructured.Unstructured) bool {
		owner := metav1.GetControllerOf(pod)
		return owner != nil && owner.Kind == instanceKind.Kind && owner.Name == r.Name
	}
	return isLauncher(pod) || slices.ContainsFunc(pods, func(owner *unstructured.Unstructured) bool {
		return isLauncher(owner) && metav1.IsControlledBy(pod, owner)
	})
}
