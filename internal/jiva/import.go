package jiva

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/operator"
)

// Import reads an existing volume, with its PersistentVolume and claim. A policy or a class that
// does not bear its name may serve other volumes, and stays whose it is.
func Import(ctx context.Context, site *operator.Site, meta operator.Meta) (*Volume, engine.Inventory, error) {
	v := &Volume{Meta: meta}
	live, err := site.Existing(ctx, v.Main())
	if err != nil {
		return nil, engine.Inventory{}, err
	}
	v.Capacity, v.Replicas = capacityAt(live.Object, "spec", "capacity"), factorOf(live)
	v.ReplicaClass, v.Block = object.Text(live.Object, "spec", "policy", "replicaSC"), object.Text(live.Object, "spec", "accessType") == "block"

	parts := []object.ID{v.ID(policyKind.GroupKind(), v.Name)}
	persistent, err := site.Get(ctx, v.persistentID())
	if persistent != nil && v.isBehind(persistent) {
		v.Claim, v.Filesystem = new(claimOf(persistent)), object.Text(persistent.Object, "spec", "csi", "fsType")
		parts = append(parts, v.persistentID(), v.Claim.id(), classID(OwnClass(v.Name)))
	}
	var found []*unstructured.Unstructured
	for _, id := range parts {
		part, partErr := site.Get(ctx, id)
		if err = cmp.Or(err, partErr); part != nil {
			found = append(found, part)
		}
	}
	return v, engine.Imported(live, found...), err
}
