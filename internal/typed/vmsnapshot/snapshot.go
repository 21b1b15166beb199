// Package vmsnapshot takes snapshots of KubeVirt VMs, and restores a VM's disks from them.
package vmsnapshot

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	virtv1 "kubevirt.io/api/core/v1"
	snapshotv1 "kubevirt.io/api/snapshot/v1beta1"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var (
	snapshotKind = snapshotv1.SchemeGroupVersion.WithKind("VirtualMachineSnapshot")
	contentKind  = snapshotv1.SchemeGroupVersion.WithKind("VirtualMachineSnapshotContent")
	vmKind       = virtv1.VirtualMachineGroupVersionKind
	instanceKind = virtv1.VirtualMachineInstanceGroupVersionKind
)

// Snapshot is the spec of a VirtualMachineSnapshot. It implements typed.Reconciler.
type Snapshot struct {
	typed.Meta
	// VM is the name of the VM. It has to exist only until the snapshot has been taken.
	VM string
}

// Facts is empty, because the object does not depend on the cluster.
type Facts struct{}

// Status is the observed state of a snapshot.
type Status struct {
	// Ready is true if the VM can be restored from the snapshot.
	Ready bool
	// CreatedAt is empty until the snapshot has been taken.
	CreatedAt string
	// Disks are the disks that a restore replaces.
	Disks []string
	// Indications are KubeVirt's remarks on the state of the guest, such as NoGuestAgent.
	Indications []string
}

var (
	_ typed.Amender           = (*Snapshot)(nil)
	_ typed.PreApplier[Facts] = (*Snapshot)(nil)
)

// Main implements typed.Reconciler.
func (s *Snapshot) Main() object.ID { return s.ID(snapshotKind.GroupKind(), s.Name) }

// Build implements typed.Reconciler. The snapshot has no owner reference, so it outlives its VM.
func (s *Snapshot) Build(Facts) (typed.Desired, error) {
	source := typed.Fields{"apiGroup": vmKind.Group, "kind": vmKind.Kind, "name": s.VM}
	document, err := s.BuildMain(snapshotKind, typed.Fields{"spec": typed.Fields{"source": source}})
	return typed.Desired{Main: s.Main(), Objects: engine.Objects(document)}, err
}

// AmendChanges implements typed.Amender. It removes the planned create of a deleted snapshot, which an apply never
// takes again.
func (s *Snapshot) AmendChanges(scope *typed.Scope, changes *changeset.Set) error {
	if s.isInState(scope) && changes.Lists(changeset.Create, s.Main()) {
		changes.Remove(changeset.Create, s.Main())
		changes.Notes = append(changes.Notes, s.Main().String()+" has been deleted, and is not taken again")
	}
	return nil
}

// PreApply implements typed.PreApplier. It stops the engine from creating a snapshot that has vanished since
// Preflight, and makes way for a new attempt if an earlier create left a snapshot that can never be used.
func (s *Snapshot) PreApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	snapshot := live[s.Main()]
	if s.isInState(scope) {
		return s.checkNotLost(scope, snapshot)
	}
	if !isFromUnfinishedCreate(snapshot) {
		return nil
	}
	found, err := inspect(ctx, scope, snapshot)
	if err != nil || !found.isFailedAttempt() {
		return err
	}
	return scope.Discard(ctx, snapshot)
}

// PostApply implements typed.Reconciler. If a create's snapshot fails or lacks a disk, it is deleted, so that
// nobody relies on it.
func (s *Snapshot) PostApply(ctx context.Context, scope *typed.Scope, _ Facts, _ engine.Snapshot) error {
	if !scope.Wait {
		return nil
	}
	if err := scope.AwaitUnredacted(ctx, settled, s.Main()); err != nil {
		return errors.Join(err, s.giveUp(ctx, scope))
	}
	snapshot, err := scope.GetExisting(ctx, s.Main())
	if err != nil {
		return err
	}
	found, err := inspect(ctx, scope, snapshot)
	if err != nil || found.defect() == "" {
		return err
	}
	if s.isInState(scope) || !found.isFailedAttempt() || !scope.Inventory.Owns(snapshot) {
		return s.unusable(found)
	}
	advice := "Check the events of the VM and of its PVCs, and apply again"
	if len(found.leftOut()) > 0 {
		advice = snapshotClassAdvice
	}
	err = fmt.Errorf("%s is deleted again, because %s. %s", s.Main(), found.defect(), advice)
	return errors.Join(err, scope.Discard(ctx, snapshot))
}

// settled waits until a snapshot is ready, or is known to be unusable.
func settled(snapshot *unstructured.Unstructured) readiness.Result {
	status := statusOf(snapshot)
	if isReady(status) || status.Phase == snapshotv1.Failed || hasLostVolumes(status) {
		return readiness.Done
	}
	return readiness.Waiting("%s", describeProgress(status))
}

// Observe implements typed.Reconciler. A snapshot that cannot be restored is drift, although no apply repairs it.
func (s *Snapshot) Observe(
	ctx context.Context, scope *typed.Scope, snapshot *unstructured.Unstructured,
) (Status, []drift.Finding, error) {
	if snapshot == nil {
		return Status{}, nil, nil
	}
	found, err := inspect(ctx, scope, snapshot)
	if err != nil {
		return Status{}, nil, err
	}
	status := Status{
		CreatedAt: object.String(snapshot.Object, "status", "creationTime"),
		Disks:     found.savedDisks(),
	}
	for _, indication := range found.status.Indications {
		status.Indications = append(status.Indications, string(indication))
	}
	if defect := found.defect(); defect != "" {
		return status, []drift.Finding{drift.Problemf(s.Main(), "%s", defect)}, nil
	}
	status.Ready = isReady(found.status) && !object.IsTerminating(snapshot)
	return status, nil, nil
}

// Destroy implements typed.Reconciler. KubeVirt deletes the disks' snapshots in the background.
func (s *Snapshot) Destroy(ctx context.Context, scope *typed.Scope) error { return scope.Remove(ctx) }

// Importer is the inverse of Build.
var Importer = typed.Importer[*Snapshot]{
	Kinds: []schema.GroupKind{snapshotKind.GroupKind()},
	Import: func(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Snapshot, inventory.Inventory, error) {
		s := &Snapshot{Meta: meta}
		live, err := scope.GetExisting(ctx, s.Main())
		if err != nil {
			return nil, inventory.Inventory{}, err
		}
		s.VM = sourceOf(live)
		return s, scope.Import(live), nil
	},
}
