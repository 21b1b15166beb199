package kubevirt

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/operator"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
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

// makeWay does to the live objects what an apply of ours cannot.
func (v *VM) makeWay(ctx context.Context, site *operator.Site, live engine.Snapshot) error {
	if site.IfExists.Shares() {
		return nil
	}
	if vm := live[v.Main()]; vm != nil {
		if err := v.takeOver(ctx, site, vm); err != nil {
			return err
		}
	}
	remade, err := v.disksToRemake(ctx, site)
	if err == nil && len(remade) > 0 {
		err = v.whileHalted(ctx, site, func() error {
			return parallel.Each(remade, func(d Disk) error {
				if err := site.Delete(ctx, live[v.diskID(d)]); err != nil {
					return err
				}
				return v.clearPlace(ctx, site, d)
			})
		})
	}
	for _, d := range v.ownDisks() {
		if err == nil && live[v.diskID(d)] == nil {
			err = v.clearPlace(ctx, site, d)
		}
	}
	return err
}

// clearPlace waits out the claim of a disk that was deleted.
func (v *VM) clearPlace(ctx context.Context, site *operator.Site, d Disk) error {
	claim, err := site.Get(ctx, v.claimID(d))
	if claim != nil && (claim.GetDeletionTimestamp() != nil || metav1.GetControllerOf(claim) != nil) {
		err = site.AwaitGone(ctx, v.claimID(d))
	} else if claim != nil {
		err = operator.Invalid("disks", "%s: %s exists, and is no disk of ours. To use it as it is, set claim_name", d.Name, v.claimID(d))
	}
	return err
}

// takeOver rids a VM that others made of the field running, which excludes ours, and of its hold
// on its disks. The templates go first, or it would adopt the disks again.
func (v *VM) takeOver(ctx context.Context, site *operator.Site, vm *unstructured.Unstructured) error {
	err := site.Edit(ctx, v.Main(), func(live *unstructured.Unstructured) operator.Fields {
		spec := object.Map(live.Object, "spec")
		if spec["running"] == nil && spec["dataVolumeTemplates"] == nil {
			return nil
		}
		strategy := cmp.Or(object.Text(spec, "runStrategy"), string(v.runStrategy()))
		return operator.Fields{"spec": operator.Fields{"running": nil, "runStrategy": strategy, "dataVolumeTemplates": nil}}
	})
	isVM := func(owner metav1.OwnerReference) bool { return owner.UID == vm.GetUID() }
	for _, d := range v.ownDisks() {
		err = cmp.Or(err, site.Edit(ctx, v.diskID(d), func(live *unstructured.Unstructured) operator.Fields {
			if owners := live.GetOwnerReferences(); slices.ContainsFunc(owners, isVM) && err == nil {
				return operator.Fields{"metadata": operator.Fields{"ownerReferences": slices.DeleteFunc(owners, isVM)}}
			}
			return nil
		}))
	}
	return err
}

// whileHalted puts the strategy back itself, as the apply would not if that is in ignore_fields.
func (v *VM) whileHalted(ctx context.Context, site *operator.Site, work func() error) error {
	var strategy any = virtv1.RunStrategyHalted
	swap := func() error {
		next := strategy
		return site.Edit(ctx, v.Main(), func(live *unstructured.Unstructured) operator.Fields {
			strategy = object.Field(live.Object, "spec", "runStrategy")
			return operator.Fields{"spec": operator.Fields{"runStrategy": next}}
		})
	}
	for _, step := range []func() error{swap, func() error { return site.AwaitGone(ctx, v.instanceID()) }, work, swap} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
