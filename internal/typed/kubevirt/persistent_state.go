package kubevirt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/handover"
)

// KubeVirt stores a VM's TPM and EFI variables in a PVC that the VM owns. It deletes that PVC when an instance starts
// with neither. The TPM may hold the only key to an encrypted disk, so the PVC is protected as the disks are.

const (
	// StatePVCLabel holds the VM's name. KubeVirt finds the PVC by this label alone.
	StatePVCLabel = "persistent-state-for"
	// firmwareAnnotation is on a PVC that is to outlive its VM, and holds that VM's firmware UUID. The next VM needs
	// the same UUID, because libvirt files the TPM's state under it.
	firmwareAnnotation = "kubewright.io/firmware-uuid"
)

var firmwareUUIDPath = fieldpath.MakePathOrDie("spec", "template", "spec", "domain", "firmware", "uuid")

// NeedsStatePVC reports whether an instance's spec has a persistent TPM or persistent EFI variables.
func NeedsStatePVC(spec typed.Fields) bool { return hasPersistentTPM(spec) || hasPersistentEFI(spec) }

func hasPersistentState(vm *unstructured.Unstructured) bool { return NeedsStatePVC(templateSpec(vm)) }

func hasPersistentTPM(spec typed.Fields) bool {
	tpm := object.Map(spec, "domain", "devices", "tpm")
	return tpm["persistent"] == true && tpm["enabled"] != false
}

func hasPersistentEFI(spec typed.Fields) bool {
	return object.Field(spec, "domain", "firmware", "bootloader", "efi", "persistent") == true
}

func firmwareUUIDOf(vm *unstructured.Unstructured) string {
	return object.String(templateSpec(vm), "domain", "firmware", "uuid")
}

// ValidateStateChange compares the spec with the prior spec, and needs no cluster. It rejects a change for which
// KubeVirt would delete the TPM's state or the EFI variables, unless allowDataLoss is true.
func (v *VM) ValidateStateChange(prior *VM, allowDataLoss bool) error {
	before, priorErr := prior.declared()
	after, err := v.declared()
	if priorErr == nil && err == nil && hasPersistentState(before) && !hasPersistentState(after) && !allowDataLoss {
		return v.stateLossError()
	}
	return nil // Build reports a spec that is invalid.
}

func (v *VM) stateLossError() error {
	return typed.LosesData("tpm", "without tpm or persistent_efi, KubeVirt deletes the stored TPM and EFI variables "+
		"of %s at its next start, with any keys to its encrypted disks", v.Main())
}

// checkPersistentState fails if the declared VM would lose its state. It returns the firmware UUID that the VM must
// declare, or "" if KubeVirt chooses that.
func (v *VM) checkPersistentState(
	ctx context.Context, scope *typed.Scope, declared, vm *unstructured.Unstructured,
) (types.UID, error) {
	var uuid string
	var hasState bool
	if vm == nil {
		kept, err := v.keptStatePVC(ctx, scope)
		if kept == nil {
			return "", err
		}
		hasState = true
		uuid = kept.GetAnnotations()[firmwareAnnotation]
	} else {
		hasState = hasPersistentState(vm)
		// An apply would remove a UUID that an earlier apply has declared.
		if managedfields.ApplyEntry(vm, ownership.FieldManager).Fields().Has(firmwareUUIDPath) {
			uuid = firmwareUUIDOf(vm)
		}
	}
	if hasState && !hasPersistentState(declared) {
		return types.UID(uuid), v.checkStateMayBeLost(ctx, scope)
	}
	return types.UID(uuid), nil
}

func (v *VM) checkStateMayBeLost(ctx context.Context, scope *typed.Scope) error {
	if !scope.AllowDataLoss {
		return v.stateLossError()
	}
	pvc, err := findStateInSnapshot(ctx, scope, v.Meta)
	if pvc == nil {
		return err
	}
	return typed.InvalidArgument("tpm", "without tpm or persistent_efi, KubeVirt deletes %w", snapshotLoss(pvc))
}

// CheckStateMayMigrate fails if the migration of an instance could damage the snapshots of its VM. Unless the nodes can
// share the state's PVC, KubeVirt copies it to a new one, and deletes the old.
func CheckStateMayMigrate(ctx context.Context, cluster handover.Reader, instance *unstructured.Unstructured) error {
	if !NeedsStatePVC(object.Map(instance.Object, "spec")) {
		return nil
	}
	vm := typed.Meta{Namespace: instance.GetNamespace(), Name: instance.GetName()}
	pvc, err := findStateInSnapshot(ctx, cluster, vm)
	if pvc == nil || slices.Contains(pvc.Spec.AccessModes, corev1.ReadWriteMany) {
		return err
	}
	return fmt.Errorf("the TPM and EFI variables of the VM %s/%s are not on a ReadWriteMany volume, so a migration "+
		"deletes %w. You can also move the VM by a restart", vm.Namespace, vm.Name, snapshotLoss(pvc))
}

// findStateInSnapshot returns the PVC with a VM's state if its deletion could damage a snapshot, and otherwise nil.
func findStateInSnapshot(
	ctx context.Context, cluster handover.Reader, vm typed.Meta,
) (*corev1.PersistentVolumeClaim, error) {
	live, err := typed.IgnoreForbidden(FindStatePVC(ctx, cluster, vm))
	if live == nil {
		return nil, err
	}
	pvc := typed.FromFields[corev1.PersistentVolumeClaim](live.Object)
	if isEndangered, err := handover.EndangersVMSnapshots(ctx, cluster, pvc); !isEndangered {
		return nil, err
	}
	return &pvc, nil
}

var errEndangersSnapshot = errors.New("is in a snapshot of the VM, and some storage keeps a snapshot inside its volume")

// snapshotLoss completes a sentence that ends in "deletes".
func snapshotLoss(pvc *corev1.PersistentVolumeClaim) error {
	return fmt.Errorf("the PVC %s. That PVC %w. Delete the VM's snapshots first, or give the PersistentVolume %s the "+
		"reclaim policy Retain", pvc.Name, errEndangersSnapshot, pvc.Spec.VolumeName)
}

// FindStatePVC returns the PVC in which KubeVirt stores a VM's state, or nil.
func FindStatePVC(ctx context.Context, cluster handover.Reader, vm typed.Meta) (*unstructured.Unstructured, error) {
	pvcs, err := statePVCs(ctx, cluster, vm)
	if pvcs = slices.DeleteFunc(pvcs, object.IsTerminating); len(pvcs) == 0 {
		return nil, err
	}
	return pvcs[0], nil
}

func statePVCs(ctx context.Context, cluster handover.Reader, vm typed.Meta) ([]*unstructured.Unstructured, error) {
	query := kube.ListOptions{Namespace: vm.Namespace, LabelSelector: StatePVCLabel + "=" + vm.Name}
	return cluster.List(ctx, object.PVC, query)
}

// keptStatePVC returns the PVC that an earlier VM has left, or nil.
func (v *VM) keptStatePVC(ctx context.Context, scope *typed.Scope) (*unstructured.Unstructured, error) {
	pvcs, err := typed.IgnoreForbidden(statePVCs(ctx, scope, v.Meta))
	for _, pvc := range pvcs {
		if pvc.GetAnnotations()[firmwareAnnotation] != "" && !object.IsTerminating(pvc) {
			return pvc, nil
		}
	}
	return nil, err
}

func (v *VM) keepsState() bool { return slices.ContainsFunc(v.Disks, Disk.outlivesGuest) }

// setStateOwner makes the VM own its state PVC unless a disk outlives the VM. However the VM is deleted, the state then
// stays if a disk does, and is deleted otherwise. KubeVirt uses a PVC that an earlier VM has left, but does not adopt
// it.
func (v *VM) setStateOwner(ctx context.Context, scope *typed.Scope, vm *unstructured.Unstructured) error {
	if !hasPersistentState(vm) || scope.IsBorrowed(vm) {
		return nil
	}
	pvcs, err := typed.IgnoreForbidden(statePVCs(ctx, scope, v.Meta))
	for _, id := range typed.IDsOf(pvcs) {
		err = errors.Join(err, scope.Patch(ctx, id, func(pvc *unstructured.Unstructured) typed.Fields {
			if v.keepsState() {
				return releasePatch(pvc, vm)
			}
			return adoptionPatch(pvc, vm)
		}))
	}
	return err
}

// releasePatch returns nil if the PVC would outlive the VM already.
func releasePatch(pvc, vm *unstructured.Unstructured) typed.Fields {
	removal := removeOwnerPatch(pvc, vm.GetUID())
	if removal == nil && pvc.GetAnnotations()[firmwareAnnotation] == firmwareUUIDOf(vm) {
		return nil
	}
	patch := typed.Fields{"metadata": typed.Fields{"annotations": typed.Fields{firmwareAnnotation: firmwareUUIDOf(vm)}}}
	object.Merge(patch, removal)
	return patch
}

// adoptionPatch returns nil unless the PVC has been released.
func adoptionPatch(pvc, vm *unstructured.Unstructured) typed.Fields {
	if pvc.GetAnnotations()[firmwareAnnotation] == "" {
		return nil
	}
	owner := metav1.NewControllerRef(vm, vmKind)
	owner.BlockOwnerDeletion = nil // Some clusters demand a further permission for it.
	return typed.Fields{"metadata": typed.Fields{
		"ownerReferences": []*metav1.OwnerReference{owner},
		"annotations":     typed.Fields{firmwareAnnotation: nil},
	}}
}

// releaseStatePVCs keeps the state of a VM that is about to be deleted, if any of its disks stays. Otherwise it returns
// the PVCs that the garbage collector will delete.
func (v *VM) releaseStatePVCs(
	ctx context.Context, scope *typed.Scope, vm *unstructured.Unstructured,
) ([]object.ID, error) {
	if !hasPersistentState(vm) {
		return nil, nil
	}
	pvcs, err := statePVCs(ctx, scope, v.Meta)
	if !scope.LeavesDependents() && !v.keepsState() {
		isOthers := func(pvc *unstructured.Unstructured) bool { return !metav1.IsControlledBy(pvc, vm) }
		return typed.IgnoreForbidden(typed.IDsOf(slices.DeleteFunc(pvcs, isOthers)), err)
	}
	if err != nil {
		return nil, fmt.Errorf("looking for the TPM's state, which must stay with the kept disks: %w", err)
	}
	for _, id := range typed.IDsOf(pvcs) {
		err := scope.Patch(ctx, id, func(pvc *unstructured.Unstructured) typed.Fields { return releasePatch(pvc, vm) })
		if err != nil {
			return nil, err
		}
		scope.Warn("The TPM and EFI variables of the VM "+v.Name+" were kept",
			"%s stays with the disks, because it may hold their keys. The next VM with the same name uses it.", id)
	}
	return nil, nil
}
