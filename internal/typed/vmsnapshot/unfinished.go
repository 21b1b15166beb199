package vmsnapshot

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	virtv1 "kubevirt.io/api/core/v1"
	snapshotv1 "kubevirt.io/api/snapshot/v1beta1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// giveUpTimeout limits the requests that follow a timeout or Ctrl-C.
const giveUpTimeout = 30 * time.Second

// giveUp cleans up after a wait that ended before the snapshot was ready. It returns what to add to the wait's error.
func (s *Snapshot) giveUp(ctx context.Context, scope *typed.Scope) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), giveUpTimeout)
	defer cancel()
	return errors.Join(s.thaw(ctx, scope), s.explainUnboundDisks(ctx, scope))
}

// thaw deletes a create's snapshot if the guest is still frozen for it. Its writes would otherwise block until
// KubeVirt's deadline, after the apply has ended.
func (s *Snapshot) thaw(ctx context.Context, scope *typed.Scope) error {
	instance, _ := scope.Get(ctx, s.ID(instanceKind.GroupKind(), s.VM))
	if instance == nil || object.String(instance.Object, "status", "fsFreezeStatus") != "frozen" {
		return nil
	}
	snapshot, err := scope.Get(ctx, s.Main())
	if err == nil && (snapshot == nil || statusOf(snapshot).Phase != snapshotv1.InProgress) {
		return nil
	}
	if err == nil && !s.isInState(scope) && scope.Inventory.Owns(snapshot) {
		if err = scope.Discard(ctx, snapshot); err == nil {
			return fmt.Errorf("%s is deleted again, because it kept the guest's filesystems frozen. "+
				"Check the storage, or raise the timeout, and apply again", s.Main())
		}
	}
	return errors.Join(err, fmt.Errorf("the guest's filesystems are frozen until the snapshot ends. "+
		"To thaw them now, run kubectl delete vmsnapshot --namespace %s %s", s.Namespace, s.Name))
}

// explainUnboundDisks names the cause of KubeVirt's "Source not locked".
func (s *Snapshot) explainUnboundDisks(ctx context.Context, scope *typed.Scope) error {
	vm, _ := scope.Get(ctx, s.ID(vmKind.GroupKind(), s.VM))
	if vm == nil {
		return nil
	}
	var unbound []string
	for _, d := range persistentDisks(typed.FromFields[virtv1.VirtualMachine](vm.Object).Spec.Template) {
		if d.pvc == "" {
			continue
		}
		pvc, err := scope.Get(ctx, s.ID(object.PVC, d.pvc))
		if err == nil && (pvc == nil || bound(pvc) != readiness.Done) {
			unbound = append(unbound, d.name)
		}
	}
	if len(unbound) == 0 {
		return nil
	}
	return fmt.Errorf("the snapshot does not begin until these disks have bound PVCs: %s. "+
		"If they wait for their first consumer, start the VM once", strings.Join(unbound, ", "))
}
