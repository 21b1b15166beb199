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

// Survey implements typed.Design.
func (v *Volume) Survey(ctx context.Context, site *typed.Site) error {
	if served, err := site.Serves(ctx, volumeKind); !served {
		return cmp.Or(err, typed.NotInstalled("Jiva 3.1 or later", "JivaVolume in openebs.io/v1"))
	}
	live, err := site.Get(ctx, v.Main())
	if err != nil {
		return err
	}
	if err := v.findVersion(ctx, site, live); err != nil {
		return err
	}
	if live == nil {
		return v.checkName(ctx, site)
	}
	return v.checkChange(ctx, site, live)
}

func (v *Volume) checkName(ctx context.Context, site *typed.Site) error {
	namesakes, err := typed.IfAllowed(site.List(ctx, volumeKind.GroupKind(), kube.Query{LabelSelector: volumeLabel + "=" + v.Name, MetadataOnly: true}))
	if err != nil {
		return err
	} else if len(namesakes) > 0 {
		return fmt.Errorf("%s has the same name, and the driver takes the first that it finds in any namespace", object.IDOf(namesakes[0]))
	}
	if persistent, err := site.Get(ctx, v.persistentID()); err != nil {
		return err
	} else if v.Claim != nil && persistent != nil && capacityAt(persistent.Object, "spec", "capacity", "storage") != v.Capacity {
		return fmt.Errorf("%s has another capacity, and no JivaVolume behind it. Delete %s and then that, or set capacity to match", v.persistentID(), v.Claim.ID())
	}
	leftovers, err := v.children(ctx, site)
	if len(leftovers) > 0 {
		return typed.NotYet("an earlier volume of this name has left %s, which the new one would reuse", object.Enumerate(typed.IDsOf(leftovers)))
	}
	return err
}

// checkChange holds the settings to the live volume, of which state may know less: it may be
// adopted, or have been changed by hand.
func (v *Volume) checkChange(ctx context.Context, site *typed.Site, live *unstructured.Unstructured) error {
	capacity, factor := capacityAt(live.Object, "spec", "capacity"), factorOf(live)
	const orDelete = "If it holds no data, as after a failed create, delete the JivaVolume and apply again"
	switch class, access := object.Text(live.Object, "spec", "policy", "replicaSC"), object.Text(live.Object, "spec", "accessType"); {
	case (access == "block") != v.Block:
		return fmt.Errorf("%s has the access type %s, which cannot change: set volume_mode to match. %s", v.Main(), access, orDelete)
	case !isBootstrapped(live):
	case class != "" && class != v.ReplicaClass:
		return fmt.Errorf("%s keeps its replicas in the class %s, which cannot change: set replica_storage_class to match. %s", v.Main(), class, orDelete)
	case factor > v.Replicas && !site.Inventory.Owns(live):
		return fmt.Errorf("%s has %d replicas, and cannot have fewer: set replicas to match. %s", v.Main(), factor, orDelete)
	}
	if isBootstrapped(live) && (capacity > v.Capacity || factor > v.Replicas) {
		site.Warn("The volume is larger than its settings", "%s has %s and %d replicas, and cannot shrink.", v.Main(), capacity, factor)
	}
	if v.Claim == nil {
		if capacity < v.Capacity {
			return fmt.Errorf("%s can grow only through a claim: set claim", v.Main())
		}
		return nil
	}
	claim, err := site.Get(ctx, v.Claim.ID())
	if claim == nil {
		if err == nil && capacity < v.Capacity {
			err = fmt.Errorf("%s can grow only through a claim that is bound: apply claim first, and capacity after", v.Main())
		}
		return err
	}
	if v.claimed = capacityAt(claim.Object, "spec", "resources", "requests", "storage"); v.claimed >= v.Capacity {
		return nil
	}
	if object.Text(claim.Object, "status", "phase") != "Bound" {
		return typed.NotYet("%s cannot grow until it is bound", v.Claim.ID())
	}
	if expands, err := site.CanExpand(ctx, v.Claim.Class); expands || err != nil || v.Claim.Class == OwnClass(v.Name) {
		return err
	}
	return fmt.Errorf("%s cannot grow, as its claim's StorageClass %q is missing or lacks allowVolumeExpansion: true", v.Main(), v.Claim.Class)
}
