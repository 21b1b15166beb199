package kubevirt

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/operator"
)

// Survey implements operator.Design. It holds the settings to the live disks, of which state may
// know less: they may have been kept, adopted, or left by a failed create.
func (v *VM) Survey(ctx context.Context, site *operator.Site) error {
	if served, err := site.Serves(ctx, vmKind); !served {
		return cmp.Or(err, operator.NotInstalled("KubeVirt", vmKind.Kind))
	}
	if served, err := site.Serves(ctx, diskKind); !served && len(v.ownDisks()) > 0 {
		return cmp.Or(err, operator.NotInstalled("CDI", diskKind.Kind))
	}
	if site.IfExists.Shares() {
		return nil
	}
	live, err := site.Get(ctx, v.Main())
	if live != nil {
		for _, template := range object.Maps(live.Object, "spec", "dataVolumeTemplates") {
			name := object.Text(template, "metadata", "name")
			if !slices.ContainsFunc(v.ownDisks(), func(d Disk) bool { return v.diskID(d).Name == name }) {
				return operator.Invalid("disks", "%s has the disk %s, which none of these is. Set data_volume_name on the one that it is", v.Main(), name)
			}
		}
	} else if err != nil {
		return err
	}
	remade, err := v.disksToRemake(ctx, site)
	for _, d := range remade {
		site.Warn("A disk will be made anew", "%s is deleted with its data, and the VM is stopped meanwhile.", v.diskID(d))
	}
	return err
}

func (v *VM) disksToRemake(ctx context.Context, site *operator.Site) (remade []Disk, err error) {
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
