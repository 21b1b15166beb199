package kubevirt

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Facts are what Preflight finds out about the cluster.
type Facts struct {
	// hostname is the hostname label of the node that the VM is pinned to.
	hostname string
	// recreate holds the UID of every DataVolume that Preflight checked, and whether it must be recreated.
	recreate map[types.UID]bool
}

// Preflight implements typed.Reconciler. It checks the spec against the live disks, because state may not know
// them: they may have been kept by an earlier VM, adopted, or left by a failed create.
func (v *VM) Preflight(ctx context.Context, scope *typed.Scope) (Facts, error) {
	if err := v.checkInstalled(ctx, scope); err != nil {
		return Facts{}, err
	}
	vm, err := scope.Get(ctx, v.Main())
	if err != nil {
		return Facts{}, err
	}
	var facts Facts
	facts.hostname, err = v.Hostname(ctx, scope)
	if err != nil || scope.IsBorrowed(vm) {
		return facts, err
	}
	if err := v.checkDataVolumeTemplates(vm); err != nil {
		return facts, err
	}
	facts.recreate, err = v.checkLiveDisks(ctx, scope)
	return facts, err
}

func (v *VM) checkInstalled(ctx context.Context, scope *typed.Scope) error {
	served, err := scope.Serves(ctx, vmKind)
	if !served {
		return cmp.Or(err, typed.NotInstalled("KubeVirt", vmKind.Kind))
	}
	if len(v.dataVolumeDisks()) == 0 {
		return nil
	}
	served, err = scope.Serves(ctx, dataVolumeKind)
	if !served {
		return cmp.Or(err, typed.NotInstalled("CDI", dataVolumeKind.Kind))
	}
	return nil
}

// checkDataVolumeTemplates fails if adopting the live VM, which may be nil, would leave one of its disks behind.
func (v *VM) checkDataVolumeTemplates(vm *unstructured.Unstructured) error {
	if vm == nil {
		return nil
	}
	for _, template := range object.Maps(vm.Object, "spec", "dataVolumeTemplates") {
		name := object.String(template, "metadata", "name")
		if _, declared := v.findDisk(name); !declared {
			return typed.InvalidArgument("disks", "%s has the disk %s, which is not in disks. "+
				"Set data_volume_name = %q on the matching disk", v.Main(), name, name)
		}
	}
	return nil
}

// checkLiveDisks returns the value of Facts.recreate. If every disk passes, it warns of the disks to recreate.
func (v *VM) checkLiveDisks(ctx context.Context, scope *typed.Scope) (map[types.UID]bool, error) {
	recreate := map[types.UID]bool{}
	var outdated []Disk
	for _, d := range v.dataVolumeDisks() {
		uid, isOutdated, err := v.checkLiveDisk(ctx, scope, d)
		if err != nil {
			return nil, err
		}
		if uid != "" {
			recreate[uid] = isOutdated
		}
		if isOutdated {
			outdated = append(outdated, d)
		}
	}
	for _, d := range outdated {
		scope.Warn("A disk will be recreated",
			"%s will be deleted with its data. The VM will be stopped while that happens.", v.dataVolumeID(d))
	}
	return recreate, nil
}

// checkLiveDisk reports whether a disk's DataVolume must be recreated, and fails if it cannot be brought to
// match the spec. The UID is empty if there is no DataVolume to check.
func (v *VM) checkLiveDisk(ctx context.Context, scope *typed.Scope, d Disk) (_ types.UID, recreate bool, _ error) {
	live, err := v.readDisk(ctx, scope, d)
	if live == nil || isTerminating(live.dataVolume) {
		return "", false, err
	}
	recreate, err = v.needsRecreate(d, live.Disk, scope.AllowDataLoss)
	if err == nil && !recreate && live.isSmallerThan(d) {
		err = checkExpandable(ctx, scope, d, live)
	}
	return live.dataVolume.GetUID(), recreate, err
}

func isTerminating(u *unstructured.Unstructured) bool { return u.GetDeletionTimestamp() != nil }
