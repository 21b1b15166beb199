package jiva

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Preflight finds the operator's version. It checks that a new volume's name is free, or that the live volume
// can be changed to match the spec.
func (v *Volume) Preflight(ctx context.Context, scope *typed.Scope) (Facts, error) {
	served, err := scope.Serves(ctx, volumeKind)
	if err != nil {
		return Facts{}, err
	}
	if !served {
		return Facts{}, typed.NotInstalled("Jiva 3.1 or later", "JivaVolume in openebs.io/v1")
	}
	live, err := scope.Get(ctx, v.Main())
	if err != nil {
		return Facts{}, err
	}
	version, err := operatorVersion(ctx, scope, v.PinnedVersion, live)
	if err != nil {
		return Facts{}, err
	}
	if live == nil {
		return Facts{operatorVersion: version}, v.checkCreate(ctx, scope)
	}
	if err := v.checkUpdate(scope, live); err != nil {
		return Facts{}, err
	}
	request, err := v.checkExpansion(ctx, scope, live)
	return Facts{operatorVersion: version, pvcRequest: request}, err
}

// checkCreate fails if another volume has the same name, or if objects of a deleted volume of that name remain.
func (v *Volume) checkCreate(ctx context.Context, scope *typed.Scope) error {
	query := kube.ListOptions{LabelSelector: volumeLabel + "=" + v.Name, MetadataOnly: true}
	duplicates, err := typed.IgnoreForbidden(scope.List(ctx, volumeKind.GroupKind(), query))
	if err != nil {
		return err
	}
	if len(duplicates) > 0 {
		return fmt.Errorf("%s has the same name, and the CSI driver uses the first match in any namespace. "+
			"Choose a name that is unique in the cluster", object.IDOf(duplicates[0]))
	}
	pv, err := scope.Get(ctx, v.pvID())
	if err != nil {
		return err
	}
	if v.PVC != nil && pv != nil && pvCapacity(pv) != v.Capacity {
		return fmt.Errorf("%s has another capacity, and no JivaVolume behind it. "+
			"Delete %s and then the PersistentVolume, or set capacity to %s", v.pvID(), v.PVC.ID(), pvCapacity(pv))
	}
	stale, err := v.children(ctx, scope)
	if len(stale) > 0 {
		return typed.NotYet("an earlier volume of this name has left %s, which the new volume would reuse. "+
			"Delete those objects, or choose another name", object.JoinIDs(typed.IDsOf(stale)))
	}
	return err
}

// checkUpdate compares the spec with the live volume. ImmutableChanges compares it only with the state, which
// does not describe a volume that is being adopted or was edited by hand.
func (v *Volume) checkUpdate(scope *typed.Scope, live *unstructured.Unstructured) error {
	const orDelete = "If it holds no data, as after a failed create, delete the JivaVolume and apply again"
	accessType := object.String(live.Object, "spec", "accessType")
	if (accessType == "block") != v.Block {
		return fmt.Errorf("%s has the access type %s, which cannot change. Set volume_mode to match. %s",
			v.Main(), accessType, orDelete)
	}
	if !isBootstrapped(live) {
		return nil // The operator will still read the new policy.
	}
	class := replicaClassOf(live)
	if class != "" && class != v.ReplicaClass {
		return fmt.Errorf("%s stores its replicas in the class %s, which cannot change. "+
			"Set replica_storage_class to match. %s", v.Main(), class, orDelete)
	}
	replicas := replicationFactor(live)
	if replicas > v.Replicas && !scope.Inventory.Owns(live) {
		return fmt.Errorf("%s has %d replicas, and cannot have fewer. Set replicas to match. %s",
			v.Main(), replicas, orDelete)
	}
	if volumeCapacity(live) > v.Capacity || replicas > v.Replicas {
		scope.Warn("The volume is larger than its configuration",
			"%s has %s and %d replicas, and cannot shrink. Set capacity and replicas to match.",
			v.Main(), volumeCapacity(live), replicas)
	}
	return nil
}

// checkExpansion fails if the volume must grow but cannot. It returns the live PVC's request, or 0 without a PVC.
func (v *Volume) checkExpansion(
	ctx context.Context, scope *typed.Scope, live *unstructured.Unstructured,
) (Gibibytes, error) {
	pvc, err := v.getPVC(ctx, scope)
	if err != nil {
		return 0, err
	}
	if pvc == nil {
		if volumeCapacity(live) < v.Capacity {
			return 0, fmt.Errorf("%s can grow only through a bound PVC, and has none. "+
				"Apply the claim argument first, and the new capacity afterwards", v.Main())
		}
		return 0, nil
	}
	request := capacityAt(pvc, "spec", "resources", "requests", "storage")
	if request >= v.Capacity {
		return request, nil
	}
	if phaseOf(pvc) != string(corev1.ClaimBound) {
		return 0, typed.NotYet("%s cannot grow until it is bound. Check its events", v.PVC.ID())
	}
	if !v.Block && (v.Filesystem == "ext2" || v.Filesystem == "ext3") {
		scope.Warn("The volume's filesystem will not grow", "%s grows to %s, but Jiva's CSI driver grows only ext4 "+
			"and xfs, although it reports success. Afterwards, run resize2fs on the volume's device to grow its %s.",
			v.Main(), v.Capacity, v.Filesystem)
	}
	canExpand, err := scope.CanExpand(ctx, v.PVC.StorageClass)
	if err != nil || canExpand || v.managesClass() { // The apply repairs a class that the resource manages.
		return request, err
	}
	return 0, fmt.Errorf("%s cannot grow, because its PVC's StorageClass %q is missing or lacks "+
		"allowVolumeExpansion: true. Fix the class, or keep the old capacity", v.Main(), v.PVC.StorageClass)
}

// getPVC returns nil if the spec has no PVC, or the PVC does not exist.
func (v *Volume) getPVC(ctx context.Context, scope *typed.Scope) (*unstructured.Unstructured, error) {
	if v.PVC == nil {
		return nil, nil
	}
	return scope.Get(ctx, v.PVC.ID())
}
