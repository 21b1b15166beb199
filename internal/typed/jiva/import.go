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

// Importer finds existing volumes.
var Importer = typed.Importer[*Volume]{Kinds: []schema.GroupKind{volumeKind.GroupKind()}, Import: importVolume}

// importVolume reads one, with its PersistentVolume and claim. A policy or a class that
// does not bear its name may serve other volumes, and stays whose it is.
func importVolume(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*Volume, inventory.Inventory, error) {
	v := &Volume{Meta: meta}
	live, err := scope.Existing(ctx, v.Main())
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	v.Capacity, v.Replicas = capacityAt(live.Object, "spec", "capacity"), factorOf(live)
	v.ReplicaClass, v.Block = object.Text(live.Object, "spec", "policy", "replicaSC"), object.Text(live.Object, "spec", "accessType") == "block"
	v.PinnedVersion = live.GetAnnotations()[pinAnnotation]

	parts := []object.ID{v.PolicyID()}
	persistent, err := scope.Get(ctx, v.persistentID())
	if persistent != nil && v.isBehind(persistent) {
		v.Claim = &Claim{Claim: typed.ClaimOn(persistent), Class: object.Text(persistent.Object, "spec", "storageClassName")}
		v.Filesystem = object.Text(persistent.Object, "spec", "csi", "fsType")
		parts = append(parts, v.persistentID(), v.Claim.ID(), classID(OwnClass(v.Name)))
	}
	var found []*unstructured.Unstructured
	for _, id := range parts {
		part, partErr := scope.Get(ctx, id)
		if err = cmp.Or(err, partErr); part != nil {
			found = append(found, part)
		}
		if part != nil && id == v.PolicyID() {
			v.readPolicy(object.Map(ssa.Extract(part).Object, "spec"))
		}
	}
	return v, scope.Import(live, found...), err
}

// readPolicy takes out of a policy's spec what Declare puts in. Once the operator has seen the volume, that knows better.
func (v *Volume) readPolicy(spec typed.Fields) {
	v.Replicas, v.ReplicaClass = cmp.Or(v.Replicas, object.Integer(spec, "target", "replicationFactor")), cmp.Or(v.ReplicaClass, object.Text(spec, "replicaSC"))
	delete(spec, "replicaSC")
	if delete(object.Map(spec, "target"), "replicationFactor"); len(object.Map(spec, "target")) == 0 {
		delete(spec, "target")
	}
	if spec["serviceAccountName"] == "default" {
		delete(spec, "serviceAccountName")
	}
	v.Policy = spec
}
