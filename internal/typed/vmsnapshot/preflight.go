package vmsnapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

const (
	snapshotClassAdvice = "Each disk needs a StorageClass whose CSI driver has a VolumeSnapshotClass. " +
		"Create that class, or move the disk to storage that has one"
	retakeAdvice = "The provider does not take it again by itself, because a new snapshot would be of a later time. " +
		"To take a new one, run terraform apply -replace for this resource, whose plan still shows this message. " +
		"Otherwise remove the resource"
)

// Preflight implements typed.Reconciler.
func (s *Snapshot) Preflight(ctx context.Context, scope *typed.Scope) (Facts, error) {
	snapshot, err := scope.Get(ctx, s.Main())
	if err != nil {
		return Facts{}, err
	}
	if s.isInState(scope) {
		if err := s.checkNotLost(scope, snapshot); err != nil {
			return Facts{}, err
		}
	}
	if snapshot == nil || object.IsTerminating(snapshot) {
		return Facts{}, s.checkSource(ctx, scope)
	}
	return Facts{}, s.checkExisting(ctx, scope, snapshot)
}

func (s *Snapshot) isInState(scope *typed.Scope) bool { return scope.Prior.Records[s.Main()].UID != "" }

// checkNotLost fails unless the live snapshot, which may be nil, has the UID that is in state. It must not fail a plan,
// because Terraform plans an update before it plans a -replace or a destroy.
func (s *Snapshot) checkNotLost(scope *typed.Scope, snapshot *unstructured.Unstructured) error {
	switch {
	case snapshot == nil || object.IsTerminating(snapshot):
		return fmt.Errorf("%s has been deleted, so the VM can no longer be restored from it. %s",
			s.Main(), retakeAdvice)
	case string(snapshot.GetUID()) != scope.Prior.Records[s.Main()].UID:
		return fmt.Errorf("%s has been deleted, and another snapshot has its name. To manage that one instead, "+
			"run terraform state rm for this resource, and import it. Otherwise remove the resource", s.Main())
	default:
		return nil
	}
}

// checkExisting refuses to keep, adopt or use a snapshot that cannot be restored.
func (s *Snapshot) checkExisting(ctx context.Context, scope *typed.Scope, snapshot *unstructured.Unstructured) error {
	found, err := inspect(ctx, scope, snapshot)
	if err != nil {
		return err
	}
	isResumed := !s.isInState(scope) && isFromUnfinishedCreate(snapshot)
	switch {
	case isResumed && found.isFailedAttempt():
		return s.checkSource(ctx, scope)
	case sourceOf(snapshot) != s.VM:
		return typed.InvalidArgument("vm", "%s already exists, and is of another VM. "+
			"Give this snapshot a different name", s.Main())
	case found.defect() != "":
		return s.unusable(found)
	case !isResumed && !s.isInState(scope) && found.status.CreationTime == nil:
		return typed.NotYet("%s already exists, and is still being taken. Apply again once it is ready", s.Main())
	default:
		return nil
	}
}

func (s *Snapshot) unusable(found inspection) error {
	return fmt.Errorf("%s cannot be restored, because %s. %s", s.Main(), found.defect(), retakeAdvice)
}

// isFromUnfinishedCreate reports whether a snapshot, which may be nil, was left by a create that saved no state.
func isFromUnfinishedCreate(snapshot *unstructured.Unstructured) bool {
	return snapshot != nil && (ownership.OwnerOf(snapshot) == ownership.Nobody ||
		ownership.LabelOf(snapshot, ownership.UnfinishedLabel) != "")
}

// checkSource fails if a snapshot of the VM would be incomplete. KubeVirt would report such a snapshot as a success.
func (s *Snapshot) checkSource(ctx context.Context, scope *typed.Scope) error {
	if served, err := scope.Serves(ctx, snapshotKind); !served {
		return cmp.Or(err, typed.NotInstalled("KubeVirt", snapshotKind.Kind))
	}
	live, err := scope.GetDependency(ctx, s.ID(vmKind.GroupKind(), s.VM))
	if err != nil {
		return err
	}
	if err := kubevirt.CheckNotRestoring(live); err != nil {
		return err
	}
	reasons := whyLeftOut(typed.FromFields[virtv1.VirtualMachine](live.Object))
	if len(reasons) == 0 {
		return nil
	}
	// KubeVirt's answer lags behind a PVC or a VolumeSnapshotClass that this apply has just created.
	err = typed.NotYet("a snapshot would leave out disks of the VM %s, so none was taken:\n  %s\n%s",
		s.VM, strings.Join(reasons, "\n  "), snapshotClassAdvice)
	if scope.Planning {
		scope.Warn(engine.Warning{Summary: engine.WouldFailSummary}.About(s.Main().String()).Summary, "%s", err)
	}
	return err
}

// whyLeftOut returns a line for each disk that KubeVirt says it cannot snapshot.
func whyLeftOut(vm virtv1.VirtualMachine) []string {
	disks := diskNames(persistentDisks(vm.Spec.Template))
	var reasons []string
	for _, status := range vm.Status.VolumeSnapshotStatuses {
		if name := diskNameOf(status.Name); !status.Enabled && slices.Contains(disks, name) {
			reasons = append(reasons, name+": "+status.Reason)
		}
	}
	return reasons
}
