package kubevirt

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	virtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

// Importer finds existing VMs.
var Importer = typed.Importer[*VM]{Kinds: []schema.GroupKind{vmKind.GroupKind()}, Import: importVM}

// importVM reads a VM and its DataVolumes, whether or not they come from dataVolumeTemplates. It includes the
// Service and the cloud-init Secret only if this provider created them.
func importVM(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*VM, inventory.Inventory, error) {
	live, err := scope.GetExisting(ctx, meta.ID(vmKind.GroupKind(), meta.Name))
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	v := parseVM(meta, live)
	others, disksErr := v.importDataVolumes(ctx, scope)
	service, serviceErr := scope.GetIfApplied(ctx, expose.ID(meta))
	if service != nil {
		v.Service = new(expose.Parse(service))
		others = append(others, service)
	}
	secret, secretErr := scope.GetIfApplied(ctx, v.secretID())
	if secret != nil {
		v.CloudInit = parseCloudInit(object.SecretData(secret))
	}
	if v.CloudInit != nil {
		others = append(others, secret)
	}
	return v, scope.Import(live, others...), cmp.Or(disksErr, serviceErr, secretErr)
}

// importDataVolumes completes the disks from their DataVolumes, and returns the DataVolumes.
func (v *VM) importDataVolumes(ctx context.Context, scope *typed.Scope) ([]*unstructured.Unstructured, error) {
	var dataVolumes []*unstructured.Unstructured
	for i := range v.Disks {
		d := &v.Disks[i]
		if !d.isDataVolume() {
			continue
		}
		live, err := v.readDisk(ctx, scope, *d)
		if err != nil {
			return nil, err
		}
		if live == nil {
			return nil, fmt.Errorf("%s does not exist yet. Import the VM once it does", v.dataVolumeID(*d))
		}
		d.Origin, _ = parseDataVolume(live.dataVolume) // Unlike live.Origin, this lacks the cluster's defaults.
		d.Capacity = live.Capacity
		d.Checksum = live.Checksum
		d.SecretName = live.SecretName
		d.Keep = hasKeepAnnotation(live.dataVolume)
		dataVolumes = append(dataVolumes, live.dataVolume)
	}
	return dataVolumes, nil
}

// parseVM is the inverse of virtualMachine. It does not decode into KubeVirt's Go types, because the cluster's
// version of KubeVirt may have fields that those types lack.
func parseVM(meta typed.Meta, vm *unstructured.Unstructured) *VM {
	spec := templateSpec(vm)
	pod := typed.FromFields[corev1.PodSpec](typed.Fields{
		"nodeSelector": spec["nodeSelector"],
		"tolerations":  spec["tolerations"],
	})
	memory, _ := resource.ParseQuantity(cmp.Or(
		object.String(spec, "domain", "resources", "requests", "memory"),
		object.String(spec, "domain", "memory", "guest"),
	))
	stopped := object.Field(vm.Object, "spec", "running") == false || runStrategyOf(vm) == virtv1.RunStrategyHalted
	return &VM{
		Meta:      meta,
		Placement: typed.PlacementOf(pod.NodeSelector, pod.Tolerations),
		Cores:     object.Int64(spec, "domain", "cpu", "cores"),
		Memory:    memory,
		Firmware:  parseFirmware(spec),
		Networks:  parseNetworks(spec, macaddress.Recorded(vm)),
		Disks:     parseDisks(spec),
		Running:   !stopped,

		TPM:              hasPersistentTPM(spec),
		PersistentEFI:    hasPersistentEFI(spec),
		EvictionStrategy: string(evictionStrategyOf(vm)),
	}
}

// parseDisks skips the volumes that a Disk cannot describe, such as cloud-init data.
func parseDisks(spec typed.Fields) []Disk {
	var disks []Disk
	devices := object.Maps(spec, "domain", "devices", "disks")
	volumes := object.Maps(spec, "volumes")
	for _, volume := range volumes {
		name := object.String(volume, "name")
		d := parseDevice(name, object.FindByName(devices, name))
		d.ContainerDisk = object.String(volume, "containerDisk", "image")
		d.SecretName = object.String(volume, "containerDisk", "imagePullSecret")
		d.PVC = object.String(volume, "persistentVolumeClaim", "claimName")
		d.DataVolumeName = object.String(volume, "dataVolume", "name")
		if d.ContainerDisk != "" || d.PVC != "" || d.DataVolumeName != "" {
			disks = append(disks, d)
		}
	}
	for i, device := range devices {
		name := object.String(device, "name")
		if device["cdrom"] != nil && object.FindByName(volumes, name) == nil {
			disks = slices.Insert(disks, min(i, len(disks)), parseDevice(name, device))
		}
	}
	return disks
}

func parseDevice(name string, device typed.Fields) Disk {
	return Disk{
		Name:      name,
		CDROM:     device["cdrom"] != nil,
		Bus:       cmp.Or(object.String(device, "disk", "bus"), object.String(device, "cdrom", "bus")),
		BootOrder: object.Int64(device, "bootOrder"),
	}
}

func parseFirmware(spec typed.Fields) string {
	efi := object.Map(spec, "domain", "firmware", "bootloader", "efi")
	switch {
	case efi == nil:
		return ""
	case efi["secureBoot"] == false:
		return firmwareEFI
	default: // KubeVirt enables Secure Boot by default.
		return firmwareSecureBoot
	}
}

// parseNetworks returns nil if the VM has only the default network. It leaves out the assigned MAC addresses.
func parseNetworks(spec typed.Fields, assigned macaddress.Set) []Network {
	devices := object.Map(spec, "domain", "devices")
	networks := []Network{}
	for _, network := range object.Maps(spec, "networks") {
		name := object.String(network, "name")
		device := object.FindByName(object.Maps(devices, "interfaces"), name)
		n := Network{
			Name:   name,
			Multus: object.String(network, "multus", "networkName"),
			MAC:    object.String(device, "macAddress"),
		}
		if n.MAC == assigned[name] {
			n.MAC = ""
		}
		switch {
		case device["sriov"] != nil:
			n.Binding = "sriov"
		case device["bridge"] != nil && n.isPodNetwork():
			n.Binding = "bridge"
		}
		networks = append(networks, n)
	}
	switch {
	case len(networks) == 0 && devices["autoattachPodInterface"] != false:
		return []Network{{Name: defaultNetworkName, Binding: "bridge"}} // KubeVirt attaches this interface itself.
	case len(networks) == 1 && networks[0] == Network{Name: defaultNetworkName}:
		return nil
	default:
		return networks
	}
}

// parseCloudInit returns nil unless the Secret's user data was generated from only a user name and public keys.
// Any other user data may hold secrets, which an import must not copy into state.
func parseCloudInit(data map[string]string) *CloudInit {
	var config struct {
		User struct{ Name string }
		Keys []string `json:"ssh_authorized_keys"`
	}
	if err := yaml.Unmarshal([]byte(data["userdata"]), &config); err != nil {
		return nil
	}
	c := &CloudInit{User: config.User.Name, AuthorizedKeys: config.Keys, NetworkData: data["networkdata"]}
	if c.userData() != data["userdata"] {
		return nil
	}
	return c
}
