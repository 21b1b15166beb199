package standin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const (
	// GuestAddressAnnotation is on a VM, and has the address that its guest gets on a Multus network.
	GuestAddressAnnotation = "kubewright.test/address"
	// bootAnnotation is on the PVC of a guest's first disk. It holds the firmware UUID for which cloud-init has
	// configured the network, and the MAC address that the configuration matches.
	bootAnnotation = "kubewright.test/booted"
	statePVCLabel  = "persistent-state-for"
)

// guest is what runs in an instance. It has an agent if the word "agent" is in its user data, or in the name of
// a container disk.
type guest struct {
	instance *live
	// address is the value of GuestAddressAnnotation.
	address  string
	hasAgent bool
	// isOffline is true if the network configuration matches a MAC address that the guest no longer has.
	isOffline bool
}

// runGuest takes a running instance one step further. Its interfaces appear first, then its agent connects, and
// only then does the agent report them.
func (a api) runGuest(instance *live) {
	status := object.Map(instance.Object, "status")
	conditions := object.Maps(status, "conditions")
	isConnected := slices.ContainsFunc(conditions, func(c fields) bool { return c["type"] == "AgentConnected" })
	g := a.boot(instance)
	if g.hasAgent && !isConnected && status["interfaces"] != nil {
		status["conditions"] = append(conditions, fields{"type": "AgentConnected", "status": "True"})
	}
	status["interfaces"] = g.interfaces(isConnected)
}

func (a api) boot(instance *live) guest {
	g := guest{instance: instance}
	if vm := a.get(vms, instance.GetNamespace(), instance.GetName()); vm != nil {
		g.address = vm.GetAnnotations()[GuestAddressAnnotation]
	}
	var cloudInit fields
	for _, volume := range object.Maps(instance.Object, "spec", "volumes") {
		g.hasAgent = g.hasAgent || strings.Contains(object.String(volume, "containerDisk", "image"), "agent")
		if source := object.Map(volume, "cloudInitNoCloud"); source["secretRef"] != nil {
			cloudInit = source
		}
	}
	if cloudInit == nil {
		return g
	}
	if secret := a.get(secrets, instance.GetNamespace(), object.String(cloudInit, "secretRef", "name")); secret != nil {
		g.hasAgent = g.hasAgent || strings.Contains(object.SecretData(secret)["userdata"], "agent")
	}
	if cloudInit["networkData"] == nil && cloudInit["networkDataSecretRef"] == nil {
		g.isOffline = !a.hasConfiguredMAC(g)
	}
	return g
}

// hasConfiguredMAC does what cloud-init does without network data. When it sees a new firmware UUID, it ties the
// network configuration on the guest's disk to the first interface's MAC address.
func (a api) hasConfiguredMAC(g guest) bool {
	disks := dataVolumeNames(g.instance.Object)
	networks := object.Maps(g.instance.Object, "spec", "networks")
	if len(disks) == 0 || len(networks) == 0 {
		return true
	}
	pvc := a.get(pvcs, g.instance.GetNamespace(), disks[0])
	if pvc == nil {
		return true
	}
	uuid := object.String(g.instance.Object, "spec", "domain", "firmware", "uuid")
	current := uuid + " " + g.mac(object.String(networks[0], "name"))
	if booted := pvc.GetAnnotations()[bootAnnotation]; strings.HasPrefix(booted, uuid+" ") {
		return booted == current
	}
	a.merge(pvcs, pvc, fields{"metadata": fields{"annotations": fields{bootAnnotation: current}}})
	return true
}

// mac is new for each instance, unless the spec has one.
func (g guest) mac(name string) string {
	device := object.FindByName(object.Maps(g.instance.Object, "spec", "domain", "devices", "interfaces"), name)
	h := hashOf([]any{g.instance.GetUID(), name})
	drawn := strings.Join([]string{"ae", h[0:2], h[2:4], h[4:6], h[6:8], h[8:10]}, ":")
	return cmp.Or(object.String(device, "macAddress"), drawn)
}

// interfaces lists the networks in reverse, after one of the guest's internal interfaces, to catch a client that
// relies on their order. Only the agent knows an address on a Multus network, and one named "no-dhcp" gives none.
func (g guest) interfaces(withAgent bool) []fields {
	interfaces := []fields{withAddresses(fields{"interfaceName": "docker0", "infoSource": "guest-agent"}, "172.17.0.1")}
	for i, network := range slices.Backward(object.Maps(g.instance.Object, "spec", "networks")) {
		name := object.String(network, "name")
		status := fields{"name": name, "mac": g.mac(name), "infoSource": "domain"}
		if withAgent {
			status["infoSource"] = "domain, guest-agent"
		}
		address := fmt.Sprintf("192.0.2.%d", i+1)
		isPod := network["pod"] != nil
		switch {
		case withAgent && g.isOffline, !withAgent && !isPod:
		case isPod:
			withAddresses(status, cmp.Or(g.instance.GetAnnotations()[PodAddress], address))
		case object.String(network, "multus", "networkName") == "no-dhcp":
			withAddresses(status, "fe80::1")
		default:
			withAddresses(status, cmp.Or(g.address, address), "fe80::1")
		}
		interfaces = append(interfaces, status)
	}
	return interfaces
}

func withAddresses(status fields, addresses ...string) fields {
	status["ipAddress"] = addresses[0]
	status["ipAddresses"] = addresses
	return status
}

// migratableCondition knows two of KubeVirt's reasons.
func (a api) migratableCondition(instance *live) fields {
	refuse := func(reason, message string) fields {
		return fields{"type": "LiveMigratable", "status": "False", "reason": reason, "message": message}
	}
	spec := object.Map(instance.Object, "spec")
	for _, device := range object.Maps(spec, "domain", "devices", "interfaces") {
		network := object.FindByName(object.Maps(spec, "networks"), object.String(device, "name"))
		if device["bridge"] != nil && network["pod"] != nil {
			return refuse("InterfaceNotLiveMigratable", "cannot migrate VMI which does not use masquerade")
		}
	}
	for _, name := range dataVolumeNames(instance.Object) {
		pvc := a.get(pvcs, instance.GetNamespace(), name)
		if pvc != nil && !slices.Contains(stringsAt(pvc.Object, "spec", "accessModes"), string(corev1.ReadWriteMany)) {
			return refuse("DisksNotLiveMigratable", "cannot migrate VMI: PVC "+name+" is not shared")
		}
	}
	return fields{"type": "LiveMigratable", "status": "True"}
}

// syncStatePVC runs before an instance starts. It creates the PVC for a persistent TPM or EFI variables, unless one
// has the label, and deletes the PVC if the VM has neither.
func (a api) syncStatePVC(vm *live) {
	domain := object.Map(vm.Object, "spec", "template", "spec", "domain")
	isNeeded := object.Field(domain, "devices", "tpm", "persistent") == true ||
		object.Field(domain, "firmware", "bootloader", "efi", "persistent") == true
	existing := a.list(pvcs, vm.GetNamespace(), statePVCLabel+"="+vm.GetName())
	switch {
	case !isNeeded && len(existing) > 0:
		a.remove(pvcs, existing[0])
	case isNeeded && len(existing) == 0:
		pvc := smallPVC(fields{
			"generateName": statePVCLabel + "-" + vm.GetName() + "-",
			"labels":       fields{statePVCLabel: vm.GetName()},
		})
		object.Map(pvc, "spec")["storageClassName"] = DiskClass
		a.create(pvcs, vm, pvc)
	}
}
