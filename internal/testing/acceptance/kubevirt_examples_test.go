package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// These are cases of TestKubeVirt.

const inTestNamespace = "namespace = \"$NS\"\nstorage_class = \"" + standin.DiskClass + "\"\n"

func windowsExample(t *testing.T, w *acctest.Workspace) {
	standin.SkipWithRealOperators(t)
	const domain = ".spec.domain"
	const instance = "VirtualMachineInstance/windows"
	useExample(t, w, "windows", inTestNamespace+fmt.Sprintf(`
		iso           = { url = "http://images.test/private.iso", checksum = %q, secret_name = "login" }
		drivers_image = "guest.test/agent"`, standin.ImageChecksum))
	w.Apply()
	require.JSONEq(t, `[
		{"name": "system", "bootOrder": 1, "disk": {"bus": "virtio"}},
		{"name": "installer", "bootOrder": 2, "cdrom": {"bus": "sata"}},
		{"name": "drivers", "cdrom": {"bus": "sata"}}]`, w.Field(instance, domain+".devices.disks"))
	require.JSONEq(t, `{"persistent": true}`, w.Field(instance, domain+".devices.tpm"))
	require.JSONEq(t, `{"persistent": true, "secureBoot": true}`, w.Field(instance, domain+".firmware.bootloader.efi"))

	generated := requireGeneratedConfigPlansEmpty(t, w, "kubewright_kubevirt_vm.windows", "$NS/windows")
	require.Regexp(t, `(?s)"cdrom".*tpm += true`, generated)
	require.NotRegexp(t, `mac_address += "|macAddress|bootOrder`, generated)

	uid := w.UID(instance)
	w.Run(0, "apply", "-auto-approve", "-var", "installed=true").Has(`"192.0.2.1"`).Lacks("needs a restart")
	require.Equal(t, uid, w.UID(instance))
	w.Destroy()
	require.Empty(t, w.List("PersistentVolumeClaim", ""))
}

// vmHostExample has a test host play the guest, at the address that the stand-in reports.
func vmHostExample(t *testing.T, w *acctest.Workspace) {
	standin.SkipWithRealOperators(t)
	h := acctest.NewHost(t, map[string]string{"/etc/sudoers.d/zz-cloud": lab.HostUser + " ALL=(ALL) NOPASSWD:ALL\n"})
	_, public := lab.NewSSHKey()
	w.Write("key", h.PrivateKey)
	w.Write("key.pub", public)
	useExample(t, w, "vm-host", inTestNamespace+fmt.Sprintf(`
		network   = "lan"
		image_url = "http://images.test/a"
		ssh       = { user = %q, private_key_path = "key", known_hosts_path = "known_hosts" }`, lab.HostUser))
	override := func(arguments string) {
		w.Write("test_override.tf", fmt.Sprintf(`resource "kubewright_kubevirt_vm" "build" {
			annotations = { %q = %q }
			%s
		}`, standin.GuestAddressAnnotation, h.Address, arguments))
	}
	override("")
	w.Apply().Has("2 added")
	require.Equal(t, "Managed by Terraform.", h.Run("cat /etc/motd"))

	// A restart makes the address unknown in the plan, so the host is checked again, but not replaced.
	override("cpu_cores = 2\nrestart_on_change = true")
	w.Apply().Has("0 added, 2 changed, 0 destroyed")

	// A VM that was stopped by hand has no address, and the next apply starts it.
	w.Edit("VirtualMachine/build", "{spec: {runStrategy: Halted}}")
	w.AwaitGone("VirtualMachineInstance/build")
	w.Apply().Has("0 added, 2 changed, 0 destroyed")
	w.Destroy()
}

// vmAddressChanges applies a saved plan after the guest's address has changed.
func vmAddressChanges(t *testing.T, w *acctest.Workspace) {
	standin.SkipWithRealOperators(t)
	const arguments = small + `
		disks             = [{ name = "root", container_disk = "guest.test/agent" }]
		networks          = [{ name = "lan", multus = "lan" }]
		wait_for_guest    = true
		eviction_strategy = "LiveMigrate"
		node              = "node1"
		`
	w.Write("outputs.tf", `output "address" { value = kubewright_kubevirt_vm.vm.interfaces[0].ip_addresses[0] }`)
	virtualMachine(w, arguments)
	w.Run(0, "apply", "-auto-approve")
	require.Equal(t, "192.0.2.1", w.Output("address"))
	w.Run(0, "plan").Has("No changes", "The VM vm cannot migrate", "It may run on only one node")

	virtualMachine(w, arguments+`labels = { team = "a" }`)
	w.Plan("-out", "plan")
	w.Edit(theVM, fmt.Sprintf("{metadata: {annotations: {%s: 192.0.2.99}}}", standin.GuestAddressAnnotation))
	w.AwaitField(theInstance, `.status.interfaces[?(@.name=="lan")].ipAddress`, "192.0.2.99")
	w.Run(0, "apply", "plan")
	require.Equal(t, "192.0.2.99", w.Output("address"))
}
