package kubevirt

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Survey implements typed.Design. It holds the settings to the live disks, of which state may
// know less: they may have been kept, adopted, or left by a failed create.
func (v *VM) Survey(ctx context.Context, site *typed.Site) error {
	if served, err := site.Serves(ctx, vmKind); !served {
		return cmp.Or(err, typed.NotInstalled("KubeVirt", vmKind.Kind))
	}
	if served, err := site.Serves(ctx, diskKind); !served && len(v.ownDisks()) > 0 {
		return cmp.Or(err, typed.NotInstalled("CDI", diskKind.Kind))
	}
	live, err := site.Get(ctx, v.Main())
	if err := cmp.Or(err, v.Locate(ctx, site)); err != nil || site.Shares(live) {
		return err
	}
	if err := v.checkTemplates(live); err != nil {
		return err
	}
	remade, err := v.disksToRemake(ctx, site)
	for _, d := range remade {
		site.Warn("A disk will be made anew", "%s is deleted with its data, and the VM is stopped meanwhile.", v.diskID(d))
	}
	return err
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

func (v *VM) disksToRemake(ctx context.Context, site *typed.Site) (remade []Disk, err error) {
	for _, d := range v.ownDisks() {
		live, err := v.readDisk(ctx, site, d)
		if err != nil {
			return nil, err
		} else if live == nil || live.volume.GetDeletionTimestamp() != nil {
			continue
		}
		remake, err := v.mustRemake(d, live.Disk, site.AllowDataLoss)
		if remake {
			remade = append(remade, d)
		} else if err == nil && d.Capacity.Cmp(live.Capacity) > 0 {
			err = v.checkGrowth(ctx, site, d, live)
		}
		if err != nil {
			return nil, err
		}
	}
	return remade, nil
}
