package kubevirt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// KubeVirt stores a VM's TPM and EFI variables in a PVC that the VM owns. It deletes that PVC when an instance starts
// with neither. The TPM may hold the only key to an encrypted disk, so the PVC is protected as the disks are.

const (
	// statePVCLabel holds the VM's name. KubeVirt finds the PVC by this label alone.
	statePVCLabel = "persistent-state-for"
	// firmwareAnnotation is on a PVC that is to outlive its VM, and holds that VM's firmware UUID. The next VM needs
	// the same UUID, because libvirt files the TPM's state under it.
	firmwareAnnotation = "kubewright.io/firmware-uuid"
)

var firmwareUUIDPath = fieldpath.MakePathOrDie("spec", "template", "spec", "domain", "firmware", "uuid")

func hasPersistentState(vm *unstructured.Unstructured) bool {
	return hasPersistentTPM(templateSpec(vm)) || hasPersistentEFI(templateSpec(vm))
}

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
	if hasState && !hasPersistentState(declared) && !scope.AllowDataLoss {
		return "", v.stateLossError()
	}
	return types.UID(uuid), nil
}

func (v *VM) statePVCs(ctx context.Context, scope *typed.Scope) ([]*unstructured.Unstructured, error) {
	query := kube.ListOptions{Namespace: v.Namespace, LabelSelector: statePVCLabel + "=" + v.Name}
	return scope.List(ctx, object.PVC, query)
}

// keptStatePVC returns the PVC that an earlier VM has left, or nil.
func (v *VM) keptStatePVC(ctx context.Context, scope *typed.Scope) (*unstructured.Unstructured, error) {
	pvcs, err := typed.IgnoreForbidden(v.statePVCs(ctx, scope))
	for _, pvc := range pvcs {
		if pvc.GetAnnotations()[firmwareAnnotation] != "" && !isTerminating(pvc) {
			return pvc, nil
		}
	}
	return nil, err
}

func (v *VM) keepsState() bool { return slices.ContainsFunc(v.Disks, Disk.outlivesGuest) }

// setStateOwner makes the VM own its state only if its disks go with it. The state then outlives any deletion of the
// VM exactly if a disk does. KubeVirt uses a PVC that an earlier VM has left, but does not adopt it.
func (v *VM) setStateOwner(ctx context.Context, scope *typed.Scope, vm *unstructured.Unstructured) error {
	if !hasPersistentState(vm) || scope.IsBorrowed(vm) {
		return nil
	}
	pvcs, err := typed.IgnoreForbidden(v.statePVCs(ctx, scope))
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

// releaseStatePVCs takes a VM that is about to be deleted. If any of its disks stays, so does its state. Otherwise it
// returns the PVCs that the garbage collector will delete.
func (v *VM) releaseStatePVCs(
	ctx context.Context, scope *typed.Scope, vm *unstructured.Unstructured,
) ([]object.ID, error) {
	if !hasPersistentState(vm) {
		return nil, nil
	}
	pvcs, err := v.statePVCs(ctx, scope)
	isOrphaned := scope.DeleteOptions.Propagation == metav1.DeletePropagationOrphan
	if !isOrphaned && !v.keepsState() {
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
