package vmsnapshot

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

// restore is one run of Restore. Its Meta names the VM.
type restore struct {
	typed.Meta
	scope *typed.Scope
}

// Restore puts a VM's disks back as they were in a snapshot. It first has the storage make a new volume from each
// disk's snapshot. Only then does it stop the VM, and put the new volumes behind the names of the VM's PVCs.
//
// It does not use a VirtualMachineRestore. That rewrites the VM's spec, which the next apply would undo, and refuses a
// VM that has been recreated. With the policy InPlace it also deletes each disk before the copy exists, and with the
// disk any snapshots that the storage keeps inside it, as Longhorn does.
func Restore(ctx context.Context, scope *typed.Scope, meta typed.Meta, snapshot string) error {
	r := restore{Meta: meta, scope: scope}
	vm, err := scope.GetExisting(ctx, r.vmID())
	if err != nil {
		return err
	}
	unfinished, err := journalOf(vm)
	if err != nil {
		return err
	}
	if unfinished != nil {
		scope.Progressf("Continuing the restore from %s, which did not finish", unfinished.Snapshot)
		if err := r.finish(ctx, unfinished); err != nil || unfinished.Snapshot == snapshot {
			return err
		}
		return Restore(ctx, scope, meta, snapshot)
	}
	j, err := r.prepare(ctx, vm, snapshot)
	if err != nil {
		return fmt.Errorf("%w\n\nThe VM and its disks have not been changed", err)
	}
	if err := r.begin(ctx, j); err != nil {
		return err
	}
	return r.finish(ctx, j)
}

func (r restore) vmID() object.ID { return r.ID(vmKind.GroupKind(), r.Name) }

func (r restore) instanceID() object.ID { return r.ID(instanceKind.GroupKind(), r.Name) }

func (r restore) pvcID(name string) object.ID { return r.ID(object.PVC, name) }

// prepare does all that is slow or likely to fail, while the VM still runs.
func (r restore) prepare(ctx context.Context, vm *unstructured.Unstructured, name string) (*journal, error) {
	found, err := r.readSnapshot(ctx, name)
	if err != nil {
		return nil, err
	}
	targets, err := r.findTargets(ctx, vm, found)
	if err != nil {
		return nil, err
	}
	r.warnOfChangedMACs(vm, found.vm.Spec.Template.Spec.Domain.Devices.Interfaces)
	j := &journal{Snapshot: name}
	if found.vm.UID != vm.GetUID() && found.vm.Spec.Template.Spec.Domain.Firmware != nil {
		firmware := found.vm.Spec.Template.Spec.Domain.Firmware
		j.identity = typed.Fields{"uuid": typed.NilIfZero(firmware.UUID), "serial": typed.NilIfZero(firmware.Serial)}
	}
	j.Swaps, err = r.stage(ctx, targets)
	return j, err
}

// warnOfChangedMACs warns because a guest's network configuration, which is on its disk, often names the address.
func (r restore) warnOfChangedMACs(vm *unstructured.Unstructured, saved []virtv1.Interface) {
	current := macaddress.InTemplate(vm)
	for _, then := range saved {
		now := current[then.Name]
		if then.MacAddress != "" && now != "" && !macaddress.Equal(now, then.MacAddress) {
			r.scope.Warn("The interface "+then.Name+" has another MAC address than in the snapshot",
				"If the restored guest has no network, set mac_address = %q in networks.", then.MacAddress)
		}
	}
}

func (r restore) readSnapshot(ctx context.Context, name string) (inspection, error) {
	id := r.ID(snapshotKind.GroupKind(), name)
	snapshot, err := r.scope.GetExisting(ctx, id)
	if err != nil {
		return inspection{}, err
	}
	found, err := inspect(ctx, r.scope, snapshot)
	switch {
	case err != nil:
	case sourceOf(snapshot) != r.Name:
		err = fmt.Errorf("%s is of the VM %s. Choose a snapshot of %s", id, sourceOf(snapshot), r.Name)
	case object.IsTerminating(snapshot):
		err = fmt.Errorf("%s is being deleted. Choose another snapshot", id)
	case found.defect() != "":
		err = fmt.Errorf("%s cannot be restored, because %s. Choose another snapshot", id, found.defect())
	case !isReady(found.status):
		err = fmt.Errorf("%s is not ready: %s. Run the action again once it is", id, describeProgress(found.status))
	}
	return found, err
}

// finish carries out a journal. Each step looks at what has been done already, so it can follow a killed run.
func (r restore) finish(ctx context.Context, j *journal) error {
	if err := r.swapDisks(ctx, j); err != nil {
		return fmt.Errorf("%w\n\nThe restore has not finished, so the VM stays stopped. No data has been lost. "+
			"Run the action again to finish it", err)
	}
	if j.Starts && r.scope.Wait {
		r.scope.Progressf("Waiting for the VM to start")
		if err := kubevirt.AwaitRunning(ctx, r.scope, r.Meta); err != nil {
			return fmt.Errorf("%w\n\nThe disks have been restored. What they held before is in the PVCs %s",
				err, strings.Join(j.previousPVCs(), ", "))
		}
	}
	for _, s := range j.Swaps {
		if err := r.discardPrevious(ctx, s); err != nil {
			return fmt.Errorf("the disks have been restored, but a replaced volume is left: %w", err)
		}
	}
	r.scope.Progressf("Restored the VM from %s", j.Snapshot)
	return nil
}

// swapGrace is how long the exchange of the disks goes on after a timeout or Ctrl-C, so that the VM starts again.
const swapGrace = 2 * time.Minute

func withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(swapGrace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

func (r restore) swapDisks(ctx context.Context, j *journal) error {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	if err := parallel.Each(j.Swaps, func(s swap) error { return r.reserve(ctx, s) }); err != nil {
		return err
	}
	if j.Starts {
		r.scope.Progressf("Waiting for the VM to stop")
	}
	if err := r.stop(ctx, j); err != nil {
		return err
	}
	r.scope.Progressf("Replacing the disks")
	if err := parallel.Each(j.Swaps, func(s swap) error { return r.replace(ctx, s) }); err != nil {
		return err
	}
	return r.end(ctx, j)
}
