package kubevirt

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

// Importer finds existing VMs.
var Importer = typed.Importer[*VM]{Kinds: []schema.GroupKind{vmKind.GroupKind()}, Import: importVM}

// importVM reads a VM and its DataVolumes, templated or not. It does without KubeVirt's Go types,
// as the cluster's release may have fields that those lack.
func importVM(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*VM, inventory.Inventory, error) {
	v := &VM{Meta: meta}
	live, err := scope.Existing(ctx, v.Main())
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	spec := object.Map(live.Object, "spec", "template", "spec")
	pod := typed.As[corev1.PodSpec](typed.Fields{"nodeSelector": spec["nodeSelector"], "tolerations": spec["tolerations"]})
	v.Running = object.Field(live.Object, "spec", "running") != false && object.Text(live.Object, "spec", "runStrategy") != "Halted"
	v.Cores, v.Firmware, v.Networks = object.Integer(spec, "domain", "cpu", "cores"), firmwareIn(spec), networksIn(spec)
	v.Memory, _ = resource.ParseQuantity(cmp.Or(object.Text(spec, "domain", "resources", "requests", "memory"), object.Text(spec, "domain", "memory", "guest")))
	v.Placement = typed.PlacementOf(pod.NodeSelector, pod.Tolerations)

	parts, disksErr := v.importDisks(ctx, scope, spec)
	service, serviceErr := scope.OurWork(ctx, expose.ID(meta))
	if service != nil {
		v.Service, parts = new(expose.Read(service)), append(parts, service)
	}
	secret, secretErr := scope.OurWork(ctx, v.ID(object.Secret, v.secretName()))
	if v.CloudInit = cloudInitIn(secret); v.CloudInit != nil {
		parts = append(parts, secret)
	}
	return v, scope.Import(live, parts...), cmp.Or(disksErr, serviceErr, secretErr)
}

func (v *VM) importDisks(ctx context.Context, scope *typed.Scope, spec typed.Fields) (volumes []*unstructured.Unstructured, err error) {
	for _, volume := range object.Maps(spec, "volumes") {
		d := Disk{
			Name: object.Text(volume, "name"), ContainerDisk: object.Text(volume, "containerDisk", "image"),
			Claim: object.Text(volume, "persistentVolumeClaim", "claimName"), DataVolume: object.Text(volume, "dataVolume", "name"),
		}
		d.Bus = object.Text(object.Named(object.Maps(spec, "domain", "devices", "disks"), d.Name), "disk", "bus")
		if d.DataVolume != "" {
			disk, err := v.readDisk(ctx, scope, d)
			if disk == nil {
				return nil, cmp.Or(err, fmt.Errorf("%s does not exist yet", v.diskID(d)))
			}
			d.Capacity, d.Origin, d.Keep, volumes = disk.Capacity, diskIn(disk.volume).Origin, keeper{}.Keeps(disk.volume), append(volumes, disk.volume)
		}
		if d.DataVolume != "" || !d.isOwn() {
			v.Disks = append(v.Disks, d)
		}
	}
	return volumes, nil
}

func firmwareIn(spec typed.Fields) string {
	switch efi := object.Map(spec, "domain", "firmware", "bootloader", "efi"); {
	case efi == nil:
		return ""
	case efi["secureBoot"] == false:
		return "efi"
	default:
		return "efi-secure-boot"
	}
}

// networksIn returns nil for the pod network alone, as it is by default.
func networksIn(spec typed.Fields) []Network {
	networks := []Network{}
	for _, network := range object.Maps(spec, "networks") {
		n := Network{Name: object.Text(network, "name"), Multus: object.Text(network, "multus", "networkName")}
		device := object.Named(object.Maps(spec, "domain", "devices", "interfaces"), n.Name)
		if n.MAC = object.Text(device, "macAddress"); device["sriov"] != nil {
			n.Binding = "sriov"
		} else if device["bridge"] != nil && n.Multus == "" {
			n.Binding = "bridge"
		}
		networks = append(networks, n)
	}
	switch {
	case len(networks) == 0 && object.Field(spec, "domain", "devices", "autoattachPodInterface") != false:
		return []Network{{Name: "default", Binding: "bridge"}} // as KubeVirt attaches it
	case len(networks) == 1 && networks[0] == Network{Name: "default"}:
		return nil
	default:
		return networks
	}
}

// cloudInitIn returns nil unless the Secret, which may be nil, holds no more than a user and keys:
// anything else may be secret.
func cloudInitIn(secret *unstructured.Unstructured) *CloudInit {
	if secret == nil {
		return nil
	}
	var config struct {
		User struct{ Name string }
		Keys []string `json:"ssh_authorized_keys"`
	}
	data := object.SecretData(secret)
	_ = yaml.Unmarshal([]byte(data["userdata"]), &config) // Then it does not come out the same.
	if c := (&CloudInit{User: config.User.Name, Keys: config.Keys, NetworkData: data["networkdata"]}); c.userData() == data["userdata"] {
		return c
	}
	return nil
}
