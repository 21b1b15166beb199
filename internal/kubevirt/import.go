package kubevirt

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/expose"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/operator"
)

// Import reads an existing VM and its DataVolumes, templated or not. It does without KubeVirt's Go
// types, as the cluster's release may have fields that those lack.
func Import(ctx context.Context, site *operator.Site, meta operator.Meta) (*VM, engine.Inventory, error) {
	v := &VM{Meta: meta}
	live, err := site.Existing(ctx, v.Main())
	if err != nil {
		return nil, engine.Inventory{}, err
	}
	spec := object.Map(live.Object, "spec", "template", "spec")
	v.Running = object.Field(live.Object, "spec", "running") != false && object.Text(live.Object, "spec", "runStrategy") != "Halted"
	v.Cores = object.Integer(spec, "domain", "cpu", "cores")
	v.Memory, _ = resource.ParseQuantity(cmp.Or(object.Text(spec, "domain", "resources", "requests", "memory"), object.Text(spec, "domain", "memory", "guest")))

	var parts []*unstructured.Unstructured
	for _, volume := range object.Maps(spec, "volumes") {
		d := Disk{
			Name: object.Text(volume, "name"), ContainerDisk: object.Text(volume, "containerDisk", "image"),
			Claim: object.Text(volume, "persistentVolumeClaim", "claimName"), DataVolume: object.Text(volume, "dataVolume", "name"),
		}
		if d.DataVolume != "" {
			disk, err := v.readDisk(ctx, site, d)
			if disk == nil {
				return nil, engine.Inventory{}, cmp.Or(err, fmt.Errorf("%s does not exist yet", v.diskID(d)))
			}
			d.Capacity, d.Origin, parts = disk.Capacity, diskIn(disk.volume).Origin, append(parts, disk.volume)
		}
		if d.DataVolume != "" || !d.isOwn() {
			v.Disks = append(v.Disks, d)
		}
	}
	for _, id := range []object.ID{expose.ID(meta), v.ID(object.Secret, v.secretName())} { // Namesakes that others made stay theirs.
		if part, err := site.Get(ctx, id); err != nil {
			return nil, engine.Inventory{}, err
		} else if part != nil && part.GetLabels()[engine.OwnerLabel] != "" {
			parts = append(parts, part)
		}
	}
	return v, engine.Imported(live, parts...), nil
}
