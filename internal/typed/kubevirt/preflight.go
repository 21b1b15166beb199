package kubevirt

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Preflight implements typed.Reconciler. It holds the settings to the live disks, of which state may
// know less: they may have been kept, adopted, or left by a failed create.
func (v *VM) Preflight(ctx context.Context, scope *typed.Scope) (facts Facts, _ error) {
	if served, err := scope.Serves(ctx, vmKind); !served {
		return facts, cmp.Or(err, typed.NotInstalled("KubeVirt", vmKind.Kind))
	}
	if served, err := scope.Serves(ctx, diskKind); !served && len(v.ownDisks()) > 0 {
		return facts, cmp.Or(err, typed.NotInstalled("CDI", diskKind.Kind))
	}
	live, err := scope.Get(ctx, v.Main())
	hostname, hostnameErr := v.Hostname(ctx, scope)
	facts.hostname = hostname
	if err := cmp.Or(err, hostnameErr); err != nil || scope.Shares(live) {
		return facts, err
	}
	if err := v.checkTemplates(live); err != nil {
		return facts, err
	}
	remade, err := v.disksToRemake(ctx, scope)
	for _, d := range remade {
		scope.Warn("A disk will be made anew", "%s is deleted with its data, and the VM is stopped meanwhile.", v.diskID(d))
	}
	return facts, err
}

// checkTemplates refuses to leave behind a disk of the live VM, which may be nil.
func (v *VM) checkTemplates(live *unstructured.Unstructured) error {
	if live == nil {
		return nil
	}
	for _, template := range object.Maps(live.Object, "spec", "dataVolumeTemplates") {
		if name := object.Text(template, "metadata", "name"); !v.declaresDisk(name) {
			return typed.Invalid("disks", "%s has the disk %s, which none of these is. Set data_volume_name on the one that it is", v.Main(), name)
		}
	}
	return nil
}

func (v *VM) disksToRemake(ctx context.Context, scope *typed.Scope) (remade []Disk, err error) {
	for _, d := range v.ownDisks() {
		live, err := v.readDisk(ctx, scope, d)
		if err != nil {
			return nil, err
		} else if live == nil || live.volume.GetDeletionTimestamp() != nil {
			continue
		}
		remake, err := v.mustRemake(d, live.Disk, scope.AllowDataLoss)
		if remake {
			remade = append(remade, d)
		} else if err == nil && d.Capacity.Cmp(live.Capacity) > 0 {
			err = v.checkGrowth(ctx, scope, d, live)
		}
		if err != nil {
			return nil, err
		}
	}
	return remade, nil
}
