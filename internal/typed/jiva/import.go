package jiva

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Importer imports and lists JivaVolumes.
var Importer = typed.Importer[*Volume]{Kinds: []schema.GroupKind{volumeKind.GroupKind()}, Import: importVolume}

// importVolume adopts the JivaVolume with its PersistentVolume and PVC. It adopts a policy or a StorageClass only
// if it is named after the volume, because a policy or class with another name may be shared with other volumes.
func importVolume(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Volume, inventory.Inventory, error) {
	live, err := scope.GetExisting(ctx, meta.ID(volumeKind.GroupKind(), meta.Name))
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	v := &Volume{
		Meta:          meta,
		Capacity:      volumeCapacity(live),
		Replicas:      replicationFactor(live),
		ReplicaClass:  replicaClassOf(live),
		Block:         object.String(live.Object, "spec", "accessType") == "block",
		PinnedVersion: live.GetAnnotations()[pinAnnotation],
	}
	pv, pvErr := scope.Get(ctx, v.pvID())
	policy, policyErr := scope.Get(ctx, v.PolicyID())
	if err := cmp.Or(pvErr, policyErr); err != nil {
		return nil, inventory.Inventory{}, err
	}
	var others []*unstructured.Unstructured
	if policy != nil {
		v.importPolicy(policy)
		others = append(others, policy)
	}
	if pv != nil && v.backs(pv) {
		storage, err := v.importStorage(ctx, scope, pv)
		if err != nil {
			return nil, inventory.Inventory{}, err
		}
		others = append(others, storage...)
	}
	return v, scope.Import(live, others...), nil
}

// importPolicy is the inverse of buildPolicy. The JivaVolume's own values take precedence, because the policy has
// no effect once the operator has created the volume's pods.
func (v *Volume) importPolicy(policy *unstructured.Unstructured) {
	spec := object.Map(ssa.Extract(policy).Object, "spec")
	target := object.Map(spec, "target")
	v.Replicas = cmp.Or(v.Replicas, object.Int64(target, "replicationFactor"))
	v.ReplicaClass = cmp.Or(v.ReplicaClass, object.String(spec, "replicaSC"))

	delete(spec, "replicaSC")
	delete(target, "replicationFactor")
	if len(target) == 0 {
		delete(spec, "target")
	}
	if spec["serviceAccountName"] == policyServiceAccount {
		delete(spec, "serviceAccountName")
	}
	v.Policy = spec
}

// importStorage is the inverse of buildStorage. It returns the objects that exist.
func (v *Volume) importStorage(
	ctx context.Context, scope *typed.Scope, pv *unstructured.Unstructured,
) ([]*unstructured.Unstructured, error) {
	v.PVC = &PVC{PVCName: typed.BoundPVC(pv), StorageClass: object.String(pv.Object, "spec", "storageClassName")}
	v.Filesystem = object.String(pv.Object, "spec", "csi", "fsType")

	found := []*unstructured.Unstructured{pv}
	for _, id := range []object.ID{v.PVC.ID(), classID(ManagedClassName(v.Name))} {
		live, err := scope.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if live != nil {
			found = append(found, live)
		}
	}
	return found, nil
}
