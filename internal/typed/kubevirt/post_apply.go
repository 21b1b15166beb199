package kubevirt

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PostApply implements typed.Reconciler. It does what no write of the objects can, and waits.
func (v *VM) PostApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	vm := live[v.Main()]
	var replaced types.UID
	var err error
	if !scope.Shares(vm) {
		for _, d := range v.ownDisks() {
			if err := v.provide(ctx, scope, d); err != nil {
				return err
			}
		}
		replaced, err = v.restartIfDue(ctx, scope)
	}
	if err == nil && scope.Wait {
		err = v.await(ctx, scope, virtv1.VirtualMachineRunStrategy(object.Text(vm.Object, "spec", "runStrategy")), replaced)
	}
	if err != nil {
		return fmt.Errorf("%w%s", err, v.explain(ctx, scope))
	}
	return nil
}

func (v *VM) provide(ctx context.Context, scope *typed.Scope, d Disk) error {
	if d.Volume != "" {
		if err := scope.Rebind(ctx, d.Volume, v.claimID(d)); err != nil {
			return err
		}
	}
	return v.grow(ctx, scope, d)
}

// restartIfDue returns the instance that is being replaced, if any. One that has not started is
// replaced unasked: the edit may be just what it lacks, and it has nothing to lose.
func (v *VM) restartIfDue(ctx context.Context, scope *typed.Scope) (types.UID, error) {
	instance, err := scope.Get(ctx, v.instanceID())
	if instance == nil || !v.Running || (!scope.Wait && !v.RestartOnChange) {
		return "", err
	}
	var vm *unstructured.Unstructured
	err = scope.Await(ctx, func(live *unstructured.Unstructured) readiness.Verdict {
		vm = live
		return isSeen(live)
	}, v.Main())
	switch {
	case err != nil || instance.GetDeletionTimestamp() != nil:
		return instance.GetUID(), err
	case !v.needsRestart(ctx, scope, vm, instance) && (hasStarted(instance) || hasCurrentInstance(vm)):
		return "", nil
	case !v.RestartOnChange && hasStarted(instance):
		scope.Warn("The VM needs a restart", "%s runs on with its earlier settings until it is restarted. With restart_on_change = true, the apply does that.", v.Main())
		return "", nil
	}
	return instance.GetUID(), v.replace(ctx, scope, instance.GetUID())
}

// isSeen goes by desiredGeneration, which is kept up only while there is an instance.
func isSeen(vm *unstructured.Unstructured) readiness.Verdict {
	if object.Field(vm.Object, "status", "created") == true && object.Integer(vm.Object, "status", "desiredGeneration") < vm.GetGeneration() {
		return readiness.NotObserved(vm)
	}
	return readiness.Done
}

// hasCurrentInstance goes by observedGeneration, which stays at that from which the instance was made.
func hasCurrentInstance(vm *unstructured.Unstructured) bool {
	return object.Integer(vm.Object, "status", "observedGeneration") >= vm.GetGeneration()
}

func hasStarted(instance *unstructured.Unstructured) bool {
	phase := virtv1.VirtualMachineInstancePhase(object.Text(instance.Object, "status", "phase"))
	return phase != virtv1.VmPhaseUnset && phase != virtv1.Pending && phase != virtv1.Scheduling
}

// await gives up early only on a disk that has failed. Every error that a VM shows may pass.
func (v *VM) await(ctx context.Context, scope *typed.Scope, strategy virtv1.VirtualMachineRunStrategy, replaced types.UID) error {
	starts := strategy == virtv1.RunStrategyAlways || strategy == virtv1.RunStrategyRerunOnFailure
	err := v.awaitDisks(ctx, scope, starts, replaced)
	if err != nil {
		return err
	}
	if starts {
		err = scope.Await(ctx, v.isUp(replaced), v.instanceID())
	} else if strategy == virtv1.RunStrategyHalted {
		err = scope.AwaitGone(ctx, v.instanceID())
	}
	if err == nil && (starts || strategy == virtv1.RunStrategyHalted) { // So that the attributes tell of it.
		err = scope.Await(ctx, func(vm *unstructured.Unstructured) readiness.Verdict {
			isReady, asksForRestart := object.Field(vm.Object, "status", "ready") == true, len(readiness.Holding(vm, restartCondition)) > 0
			if isReady != starts || statusOf(vm) == "Provisioning" || (replaced != "" && asksForRestart) {
				return readiness.Waiting("its status is still %s", statusOf(vm))
			}
			return readiness.Done
		}, v.Main())
	}
	if err != nil || v.Service == nil {
		return err
	}
	return v.Service.Await(ctx, scope, v.Meta)
}

func (v *VM) awaitDisks(ctx context.Context, scope *typed.Scope, starts bool, replaced types.UID) error {
	instance, err := scope.Get(ctx, v.instanceID())
	if err != nil {
		return err
	}
	isUsed := func(disk string) bool { // One that was added to a running VM is not, until the restart.
		return starts && (instance == nil || instance.GetUID() == replaced || slices.ContainsFunc(object.Maps(instance.Object, "spec", "volumes"),
			func(volume typed.Fields) bool { return object.Text(volume, "dataVolume", "name") == disk }))
	}
	var disks []object.ID
	for _, d := range v.ownDisks() {
		disks = append(disks, v.diskID(d))
	}
	if err := scope.Await(ctx, isFilled(ctx, isUsed), disks...); err != nil {
		return err
	}
	for _, d := range v.ownDisks() {
		if d.Volume != "" && isUsed(v.diskID(d).Name) {
			err = cmp.Or(err, v.freeScratch(ctx, scope, d))
		}
	}
	return err
}

// freeScratch opens a local volume that was reserved for an import's scratch space to the next import.
func (v *VM) freeScratch(ctx context.Context, scope *typed.Scope, d Disk) error {
	scratch := v.scratchID(d)
	volumes, err := typed.IfAllowed(scope.List(ctx, object.Volume, kube.Query{}))
	for _, volume := range volumes {
		if typed.ClaimOn(volume).ID() == scratch {
			return cmp.Or(scope.AwaitGone(ctx, scratch), scope.Rebind(ctx, volume.GetName(), scratch))
		}
	}
	return err
}

// isFilled passes a disk that waits for its first consumer only if the VM is not about to be that.
func isFilled(ctx context.Context, isUsed func(disk string) bool) readiness.Rule {
	return func(disk *unstructured.Unstructured) readiness.Verdict {
		verdict, phase, progress := readiness.Of(disk), object.Text(disk.Object, "status", "phase"), object.Text(disk.Object, "status", "progress")
		slog.InfoContext(ctx, "filling a disk", "disk", disk.GetName(), "phase", phase, "progress", progress)
		if verdict.State == readiness.Ready && isUsed(disk.GetName()) && phase != "Succeeded" {
			verdict = readiness.Waiting("its phase is %s", phase)
		}
		if verdict.State != readiness.Ready {
			if progress != "" && progress != "N/A" {
				verdict.Reason += ", at " + progress
			}
			verdict.Reason += troubles(disk, "Bound", "Running")
		}
		return verdict
	}
}

// isUp says that the instance runs, and nothing of the guest within it.
func (v *VM) isUp(replaced types.UID) readiness.Rule {
	return func(instance *unstructured.Unstructured) readiness.Verdict {
		switch {
		case instance.GetUID() == replaced || instance.GetDeletionTimestamp() != nil:
			return readiness.Waiting("the earlier instance is still shutting down")
		case len(readiness.Holding(instance, "Ready")) == 0:
			return readiness.Waiting("its phase is %s", object.Text(instance.Object, "status", "phase"))
		case podNetworkOf(instance) != "" && addressOf(instance) == "":
			return readiness.Waiting("it has no address yet")
		default:
			return readiness.Done
		}
	}
}
