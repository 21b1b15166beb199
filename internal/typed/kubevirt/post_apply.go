package kubevirt

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PostApply implements typed.Reconciler. It rebinds and expands the disks, restarts the VM if that is due, and waits.
func (v *VM) PostApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	vm := live[v.Main()]
	scope.Wait = scope.Wait || v.WaitForGuest
	var replaced types.UID
	var err error
	if !scope.IsBorrowed(vm) {
		if err := v.updateVolumes(ctx, scope); err != nil {
			return err
		}
		replaced, err = v.restartIfDue(ctx, scope)
	}
	if err == nil && scope.Wait {
		err = v.wait(ctx, scope, runStrategyOf(vm), replaced)
	}
	if err != nil {
		return v.explain(ctx, scope, err)
	}
	if err := v.setStateOwner(ctx, scope, vm); err != nil { // KubeVirt creates the PVC as the VM starts.
		return err
	}
	if drainOutcomes[evictionStrategyOf(vm)] != "" { // The plan had no instance to ask if the VM is new.
		instance, _ := scope.Get(ctx, v.instanceID())
		v.warnIfUnableToMigrate(ctx, scope, vm, instance, true)
	}
	return nil
}

func (v *VM) updateVolumes(ctx context.Context, scope *typed.Scope) error {
	for _, d := range v.dataVolumeDisks() {
		if d.VolumeName != "" {
			if err := scope.Rebind(ctx, d.VolumeName, v.pvcID(d)); err != nil {
				return err
			}
		}
		if err := v.expandDisk(ctx, scope, d); err != nil {
			return err
		}
	}
	return nil
}

// wait waits for the disks, the instance, the guest and the Service. replaced is the UID of the instance that is being
// restarted, if any. Only a failed disk ends the wait early, because every error status of a VM may be transient.
func (v *VM) wait(
	ctx context.Context, scope *typed.Scope, strategy virtv1.VirtualMachineRunStrategy, replaced types.UID,
) error {
	starts := strategy == virtv1.RunStrategyAlways || strategy == virtv1.RunStrategyRerunOnFailure
	if err := v.waitForDisks(ctx, scope, starts, replaced); err != nil {
		return err
	}
	if starts || strategy == virtv1.RunStrategyHalted {
		if err := v.waitForPowerState(ctx, scope, starts, replaced); err != nil {
			return err
		}
	}
	if starts && v.WaitForGuest {
		if err := scope.AwaitUnredacted(ctx, guestReady, v.instanceID()); err != nil {
			return err
		}
	}
	if v.Service == nil {
		return nil
	}
	return v.Service.Wait(ctx, scope, v.Meta)
}

func (v *VM) waitForPowerState(ctx context.Context, scope *typed.Scope, running bool, replaced types.UID) error {
	var err error
	if running {
		err = scope.Await(ctx, instanceRunning(replaced), v.instanceID())
	} else {
		err = scope.AwaitGone(ctx, v.instanceID())
	}
	if err != nil {
		return err
	}
	// The computed attributes come from the VM's status, which lags behind the instance.
	return scope.Await(ctx, statusCaughtUp(running, replaced != ""), v.Main())
}

func (v *VM) waitForDisks(ctx context.Context, scope *typed.Scope, starts bool, replaced types.UID) error {
	instance, err := scope.Get(ctx, v.instanceID())
	if err != nil {
		return err
	}
	var ids []object.ID
	inUse := map[string]bool{}
	for _, d := range v.dataVolumeDisks() {
		ids = append(ids, v.dataVolumeID(d))
		inUse[v.dataVolumeName(d)] = starts && willAttach(instance, replaced, v.dataVolumeName(d))
	}
	if err := scope.Await(ctx, diskPopulated(ctx, inUse), ids...); err != nil {
		return err
	}
	for _, d := range v.dataVolumeDisks() {
		if d.VolumeName != "" && inUse[v.dataVolumeName(d)] {
			err = cmp.Or(err, v.rebindScratchPV(ctx, scope, d))
		}
	}
	return err
}

// willAttach reports whether a VM that should run will use a DataVolume by the end of this apply. The instance
// may be nil. A disk that is added to a running VM is not attached until the next restart.
func willAttach(instance *unstructured.Unstructured, replaced types.UID, dataVolume string) bool {
	if instance == nil || instance.GetUID() == replaced {
		return true
	}
	return slices.ContainsFunc(object.Maps(instance.Object, "spec", "volumes"), func(volume typed.Fields) bool {
		return object.String(volume, "dataVolume", "name") == dataVolume
	})
}

// rebindScratchPV makes a local PV that is reserved for the disk's scratch PVC available to CDI's next image
// import.
func (v *VM) rebindScratchPV(ctx context.Context, scope *typed.Scope, d Disk) error {
	scratch := scratchOf(v.pvcID(d))
	pvs, err := typed.IgnoreForbidden(scope.List(ctx, object.PV, kube.ListOptions{}))
	for _, pv := range pvs {
		if typed.BoundPVC(pv).ID() == scratch {
			return cmp.Or(scope.AwaitGone(ctx, scratch), scope.Rebind(ctx, pv.GetName(), scratch))
		}
	}
	return err
}
