package jiva

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Preflight implements typed.Reconciler.
func (v *Volume) Preflight(ctx context.Context, scope *typed.Scope) (facts Facts, err error) {
	if served, err := scope.Serves(ctx, volumeKind); !served {
		return facts, cmp.Or(err, typed.NotInstalled("Jiva 3.1 or later", "JivaVolume in openebs.io/v1"))
	}
	live, err := scope.Get(ctx, v.Main())
	if err != nil {
		return facts, err
	}
	if facts.operatorVersion, err = findVersion(ctx, scope, v.PinnedVersion, live); err != nil {
		return facts, err
	}
	if live == nil {
		return facts, v.checkName(ctx, scope)
	}
	if err := v.checkChange(scope, live); err != nil {
		return facts, err
	}
	facts.claimed, err = v.checkGrowth(ctx, scope, capacityAt(live.Object, "spec", "capacity"))
	return facts, err
}

func (v *Volume) checkName(ctx context.Context, scope *typed.Scope) error {
	namesakes, err := typed.IfAllowed(scope.List(ctx, volumeKind.GroupKind(), kube.Query{LabelSelector: volumeLabel + "=" + v.Name, MetadataOnly: true}))
	if err != nil {
		return err
	} else if len(namesakes) > 0 {
		return fmt.Errorf("%s has the same name, and the driver takes the first that it finds in any namespace", object.IDOf(namesakes[0]))
	}
	if persistent, err := scope.Get(ctx, v.persistentID()); err != nil {
		return err
	} else if v.Claim != nil && persistent != nil && capacityAt(persistent.Object, "spec", "capacity", "storage") != v.Capacity {
		return fmt.Errorf("%s has another capacity, and no JivaVolume behind it. Delete %s and then that, or set capacity to match", v.persistentID(), v.Claim.ID())
	}
	leftovers, err := v.children(ctx, scope)
	if len(leftovers) > 0 {
		return typed.NotYet("an earlier volume of this name has left %s, which the new one would reuse", object.Enumerate(typed.IDsOf(leftovers)))
	}
	return err
}

// checkChange holds the settings to the live volume, of which state may know less: it may be
// adopted, or have been changed by hand.
func (v *Volume) checkChange(scope *typed.Scope, live *unstructured.Unstructured) error {
	capacity, factor := capacityAt(live.Object, "spec", "capacity"), factorOf(live)
	const orDelete = "If it holds no data, as after a failed create, delete the JivaVolume and apply again"
	switch class, access := object.Text(live.Object, "spec", "policy", "replicaSC"), object.Text(live.Object, "spec", "accessType"); {
	case (access == "block") != v.Block:
		return fmt.Errorf("%s has the access type %s, which cannot change: set volume_mode to match. %s", v.Main(), access, orDelete)
	case !isBootstrapped(live):
	case class != "" && class != v.ReplicaClass:
		return fmt.Errorf("%s keeps its replicas in the class %s, which cannot change: set replica_storage_class to match. %s", v.Main(), class, orDelete)
	case factor > v.Replicas && !scope.Inventory.Owns(live):
		return fmt.Errorf("%s has %d replicas, and cannot have fewer: set replicas to match. %s", v.Main(), factor, orDelete)
	}
	if isBootstrapped(live) && (capacity > v.Capacity || factor > v.Replicas) {
		scope.Warn("The volume is larger than its settings", "%s has %s and %d replicas, and cannot shrink.", v.Main(), capacity, factor)
	}
	return nil
}

// checkGrowth returns the live PVC's request, and fails if the volume must grow but cannot.
func (v *Volume) checkGrowth(ctx context.Context, scope *typed.Scope, capacity Gibibytes) (claimed Gibibytes, _ error) {
	if v.Claim == nil {
		if capacity < v.Capacity {
			return claimed, fmt.Errorf("%s can grow only through a claim: set claim", v.Main())
		}
		return claimed, nil
	}
	claim, err := scope.Get(ctx, v.Claim.ID())
	if claim == nil {
		if err == nil && capacity < v.Capacity {
			err = fmt.Errorf("%s can grow only through a claim that is bound: apply claim first, and capacity after", v.Main())
		}
		return claimed, err
	}
	if claimed = capacityAt(claim.Object, "spec", "resources", "requests", "storage"); claimed >= v.Capacity {
		return claimed, nil
	}
	if object.Text(claim.Object, "status", "phase") != "Bound" {
		return claimed, typed.NotYet("%s cannot grow until it is bound", v.Claim.ID())
	}
	if expands, err := scope.CanExpand(ctx, v.Claim.Class); expands || err != nil || v.Claim.Class == OwnClass(v.Name) {
		return claimed, err
	}
	return claimed, fmt.Errorf("%s cannot grow, as its claim's StorageClass %q is missing or lacks allowVolumeExpansion: true", v.Main(), v.Claim.Class)
}
