package kubevirt

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

// Facts are what Preflight finds out about the cluster.
type Facts struct {
	// hostname is the hostname label of the node that the VM is pinned to.
	hostname string
	// macs are the addresses to assign to the interfaces.
	macs macaddress.Set
	// networkData is for cloud-init, if the user gives none and its default would not outlive a restart.
	networkData string
	// firmwareUUID is empty unless the VM has inherited its UUID.
	firmwareUUID types.UID
	// disks holds the fate of every DataVolume that Preflight checked.
	disks map[types.UID]diskFate
}

// diskFate is what an apply does with an existing DataVolume.
type diskFate int

const (
	diskStays diskFate = iota
	// diskIsRecreated loses the disk's data.
	diskIsRecreated
	// diskIsImportedAgain recreates a disk that has no data yet.
	diskIsImportedAgain
)

// Preflight implements typed.Reconciler. It checks the spec against the live disks, because state may not know
// them: they may have been kept by an earlier VM, adopted, or left by a failed create.
func (v *VM) Preflight(ctx context.Context, scope *typed.Scope) (Facts, error) {
	if err := v.checkInstalled(ctx, scope); err != nil {
		return Facts{}, err
	}
	live, err := v.readLive(ctx, scope)
	if err != nil {
		return Facts{}, err
	}
	if err := CheckNotRestoring(live.vm); err != nil {
		return Facts{}, err
	}
	var facts Facts
	facts.hostname, err = v.Hostname(ctx, scope)
	if err != nil || scope.IsBorrowed(live.vm) {
		return facts, err
	}
	if err := v.checkDataVolumeTemplates(live.vm); err != nil {
		return facts, err
	}
	declared, err := v.declared()
	if err != nil {
		return facts, err
	}
	if facts.firmwareUUID, err = v.checkPersistentState(ctx, scope, declared, live.vm); err != nil {
		return facts, err
	}
	if facts.disks, err = v.checkLiveDisks(ctx, scope); err != nil {
		return facts, err
	}
	v.warnOfLostMACs(scope, declared, live)
	facts.networkData = v.defaultNetworkData(scope, declared, live.vm)
	facts.macs, err = v.chooseMACs(ctx, scope, declared, live)
	return facts, err
}

// Advise implements typed.Advisor. It ignores errors, because the refresh or the plan reports them.
func (v *VM) Advise(ctx context.Context, scope *typed.Scope) {
	declared, err := v.declared()
	if err != nil {
		return
	}
	var live liveVM
	isOnline := scope.CanPreview(ctx)
	if isOnline {
		live, err = v.readLive(ctx, scope)
	}
	if err == nil && !scope.IsBorrowed(live.vm) {
		v.warnOfLostMACs(scope, declared, live)
	}
	v.warnIfUnableToMigrate(ctx, scope, declared, live.instance, isOnline)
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

// checkLiveDisks returns the value of Facts.disks. If every disk passes, it warns of the disks to recreate.
func (v *VM) checkLiveDisks(ctx context.Context, scope *typed.Scope) (map[types.UID]diskFate, error) {
	fates := map[types.UID]diskFate{}
	byFate := map[diskFate][]object.ID{}
	for _, d := range v.dataVolumeDisks() {
		uid, fate, err := v.checkLiveDisk(ctx, scope, d)
		if err != nil {
			return nil, err
		}
		if uid != "" {
			fates[uid] = fate
			byFate[fate] = append(byFate[fate], v.dataVolumeID(d))
		}
	}
	for _, id := range byFate[diskIsRecreated] {
		scope.Warn("A disk will be recreated",
			"%s will be deleted with its data. If the VM uses it, the VM will be stopped while that happens.", id)
	}
	for _, id := range byFate[diskIsImportedAgain] {
		scope.Warn("A disk's import will start again",
			"%s has no data yet, and will be recreated with its new settings.", id)
	}
	return fates, nil
}

// checkLiveDisk decides the fate of a disk's DataVolume, and fails if it cannot be brought to match the spec.
// The UID is empty if there is no DataVolume to check.
func (v *VM) checkLiveDisk(ctx context.Context, scope *typed.Scope, d Disk) (types.UID, diskFate, error) {
	live, err := v.readDisk(ctx, scope, d)
	if live == nil || object.IsTerminating(live.dataVolume) {
		return "", diskStays, err
	}
	uid := live.dataVolume.GetUID()
	if live.mustImportAgain(d) {
		return uid, diskIsImportedAgain, nil
	}
	recreate, err := v.needsRecreate(d, live.Disk, scope.AllowDataLoss)
	if err != nil || recreate {
		return uid, diskIsRecreated, err
	}
	if d.Checksum != "" && live.Checksum == "" {
		scope.Warn("The checksum of the disk "+d.Name+" is not checked",
			"%s was imported without it. It applies only if the disk is created again.", v.dataVolumeID(d))
	}
	if live.isSmallerThan(d) {
		err = checkExpandable(ctx, scope, d, live)
	}
	return uid, diskStays, err
}
