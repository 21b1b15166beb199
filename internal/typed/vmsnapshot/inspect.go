package vmsnapshot

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	snapshotv1 "kubevirt.io/api/snapshot/v1beta1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// inspection is what a snapshot's status and its VirtualMachineSnapshotContent say about it.
type inspection struct {
	status snapshotv1.VirtualMachineSnapshotStatus
	// vm is the VM as the snapshot saw it. It is nil until the snapshot has been taken, and if its content is gone.
	vm *snapshotv1.VirtualMachine
	// backups holds the snapshots of the disks, by their names.
	backups map[string]snapshotv1.VolumeBackup
}

func inspect(ctx context.Context, scope *typed.Scope, snapshot *unstructured.Unstructured) (inspection, error) {
	found := inspection{status: statusOf(snapshot), backups: map[string]snapshotv1.VolumeBackup{}}
	name := found.status.VirtualMachineSnapshotContentName
	if found.status.Phase != snapshotv1.Succeeded || name == nil {
		return found, nil
	}
	live, err := scope.Get(ctx, typed.Meta{Namespace: snapshot.GetNamespace()}.ID(contentKind.GroupKind(), *name))
	if live == nil {
		return found, err
	}
	content := typed.FromFields[snapshotv1.VirtualMachineSnapshotContentSpec](object.Map(live.Object, "spec"))
	found.vm = content.Source.VirtualMachine
	for _, backup := range content.VolumeBackups {
		if backup.VolumeSnapshotName != nil {
			found.backups[diskNameOf(backup.VolumeName)] = backup
		}
	}
	return found, nil
}

// defect says why the snapshot will never restore its VM, or returns "".
func (i inspection) defect() string {
	switch {
	case i.status.Phase == snapshotv1.Failed:
		return "it failed: " + describeProgress(i.status)
	case i.status.Phase != snapshotv1.Succeeded:
		return ""
	case i.vm == nil:
		return "its " + contentKind.Kind + " has been deleted"
	case len(i.leftOut()) > 0:
		return "it left out these disks: " + strings.Join(i.leftOut(), ", ")
	case hasLostVolumes(i.status):
		return "it has lost a disk: " + errorOf(i.status)
	default:
		return ""
	}
}

// isFailedAttempt reports whether the snapshot has a defect that it has had from the start.
func (i inspection) isFailedAttempt() bool {
	return i.status.Phase == snapshotv1.Failed || len(i.leftOut()) > 0
}

func (i inspection) disks() []string {
	if i.vm == nil {
		return nil
	}
	return diskNames(persistentDisks(i.vm.Spec.Template))
}

func (i inspection) holds(disk string) bool {
	_, ok := i.backups[disk]
	return ok
}

// leftOut does not read status.snapshotVolumes, whose excluded volumes include those that hold no data.
func (i inspection) leftOut() []string { return slices.DeleteFunc(i.disks(), i.holds) }

func (i inspection) savedDisks() []string {
	return slices.DeleteFunc(i.disks(), func(disk string) bool { return !i.holds(disk) })
}

func sourceOf(snapshot *unstructured.Unstructured) string {
	return object.String(snapshot.Object, "spec", "source", "name")
}

func statusOf(snapshot *unstructured.Unstructured) snapshotv1.VirtualMachineSnapshotStatus {
	return typed.FromFields[snapshotv1.VirtualMachineSnapshotStatus](object.Map(snapshot.Object, "status"))
}

// isReady also needs readyToUse, because the phase Succeeded says only that the disks' state has been captured.
func isReady(status snapshotv1.VirtualMachineSnapshotStatus) bool {
	return status.Phase == snapshotv1.Succeeded && ptr.Deref(status.ReadyToUse, false)
}

// hasLostVolumes reports whether a VolumeSnapshot has been deleted. Only KubeVirt's message tells that from an error
// that the storage may recover from.
func hasLostVolumes(status snapshotv1.VirtualMachineSnapshotStatus) bool {
	message := errorOf(status)
	return strings.HasPrefix(message, "VolumeSnapshots (") && strings.HasSuffix(message, ") missing")
}

func errorOf(status snapshotv1.VirtualMachineSnapshotStatus) string {
	if status.Error == nil {
		return ""
	}
	return ptr.Deref(status.Error.Message, "")
}

// describeProgress says why a snapshot is not ready. KubeVirt puts its messages in the conditions' reasons.
func describeProgress(status snapshotv1.VirtualMachineSnapshotStatus) string {
	reasons := map[snapshotv1.ConditionType]string{}
	for _, condition := range status.Conditions {
		reasons[condition.Type] = condition.Reason
	}
	text := cmp.Or(reasons[snapshotv1.ConditionFailure], reasons[snapshotv1.ConditionProgressing],
		"KubeVirt has not started on it yet")
	if status.Phase == snapshotv1.Succeeded {
		text = "the storage has not finished saving it"
	}
	if message := errorOf(status); message != "" {
		text += " (" + message + ")"
	}
	return text
}
