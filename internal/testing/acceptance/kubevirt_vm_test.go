package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

const (
	vmAddress   = "kubewright_kubevirt_vm.vm"
	theVM       = "VirtualMachine/vm"
	theInstance = "VirtualMachineInstance/vm"
	guestSpec   = ".spec.template.spec"
	small       = "memory = \"1Gi\"\n"
	scratchDisk = "disks = [{ name = \"root\", container_disk = \"guest.test/tiny\" }]\n"
)

// virtualMachine writes the VM $NS/vm with these arguments.
func virtualMachine(w *acctest.Workspace, arguments string) {
	w.WriteResource("kubevirt_vm", "vm", "name = \"vm\"\nnamespace = \"$NS\"\n"+arguments)
}

// disks returns the disks argument. Each entry defaults to 1Gi of standin.DiskClass.
func disks(entries ...string) string {
	for i, entry := range entries {
		entries[i] = fmt.Sprintf(`merge({ capacity = "1Gi", storage_class = %q }, { %s })`, standin.DiskClass, entry)
	}
	return "disks = [" + strings.Join(entries, ", ") + "]\n"
}

// rootFrom returns an entry for disks that imports an image.
func rootFrom(image string) string {
	return `name = "root", image_url = "http://images.test/` + image + `"`
}

// TestKubeVirt runs its cases one after another. Parallel cases would queue behind the whole suite, and other
// packages would wait that long for the operator.
func TestKubeVirt(t *testing.T) {
	t.Parallel()
	cluster := acctest.SharedCluster(t)
	standin.KubeVirt.Run(t, cluster)
	for name, test := range map[string]func(*testing.T, *acctest.Workspace){
		"lifecycle":               vmLifecycle,
		"import templated disks":  vmImportWithTemplatedDisks,
		"generate for foreign VM": vmGenerateConfigForForeignVM,
		"restart action":          vmRestartAction,
		"address changes":         vmAddressChanges,
		"Windows example":         windowsExample,
		"VM as a host example":    vmHostExample,
	} {
		t.Run(name, func(t *testing.T) { test(t, acctest.WorkspaceOn(cluster.For(t))) })
	}
}

// vmWithAllArguments takes the number of cores, the root disk's image, and further arguments.
const vmWithAllArguments = `
	memory      = "2048Mi"
	cpu_cores   = %d
	running     = false
	wait        = false
	node        = "node1"
	firmware    = "efi-secure-boot"
	tolerations = [{ key = "vms", operator = "Exists" }]
	networks    = [{ name = "pod" }, { name = "lan", multus = "net/lan", mac_address = "02:00:00:00:00:01" }]
	service = {
	  type         = "LoadBalancer"
	  ports        = [{ port = 22 }, { port = 53, protocol = "UDP" }]
	  external_ips = ["192.0.2.7"]
	}
	overrides = {
	  spec = { template = { spec = { domain = { devices = { rng = {} }, cpu = { model = "host-passthrough" } } } } }
	}
	disks = [
	  { name = "root", capacity = "1Gi", registry_image = "guest.test/%s" },
	  { name = "copy", capacity = "1Gi", clone = "theirs", bus = "sata" },
	  { name = "local", capacity = "1Gi", volume_name = "$NS" },
	  { name = "theirs", claim_name = "theirs" },
	]
	%s`

func vmLifecycle(t *testing.T, w *acctest.Workspace) {
	declare := func(cores int, image, arguments string) {
		virtualMachine(w, fmt.Sprintf(vmWithAllArguments, cores, image, arguments))
	}
	w.Create(acctest.PVC("theirs", "''"))
	declare(2, "tiny", "")
	w.Apply()
	requireAllVMArguments(t, w)
	require.Contains(t, requireGeneratedConfigPlansEmpty(t, w, vmAddress, "$NS/vm"), "host-passthrough")

	// A new image recreates the disk in an update, and never replaces the VM.
	declare(2, "other", "")
	w.PlanFails().Has("root: changing registry_image recreates the disk", "allow_data_loss")
	declare(2, "other", "allow_data_loss = true")
	w.Plan().Has("import will start again", `~ "DataVolume.cdi.kubevirt.io/$NS/vm-root"`, "0 to destroy")

	// An update keeps the firmware's UUID, and a write-only password reaches only the Secret.
	firmware := w.Field(theVM, guestSpec+".domain.firmware")
	require.Contains(t, firmware, "uuid")
	w.Write("password.tf", `variable "password" { ephemeral = true }`)
	w.Env = []string{"TF_VAR_password=" + marker + ": 1", "TF_LOG=DEBUG"}
	declare(4, "tiny", "wo_version = \"1\"\ncloud_init = { password_wo = var.password }")
	requireNoMarker(t, "the log", w.Apply().Text)
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	require.YAMLEq(t, "{password: '"+marker+": 1', ssh_pwauth: true, chpasswd: {expire: false}}",
		w.Field("Secret/vm-cloud-init", ".data.userdata"))
	require.Equal(t, firmware, w.Field(theVM, guestSpec+".domain.firmware"))

	w.Env = w.Env[:1]
	w.Destroy()
	require.Equal(t, "theirs", w.List("PersistentVolumeClaim", "")[0].GetName())
}

func requireAllVMArguments(t *testing.T, w *acctest.Workspace) {
	t.Helper()
	const domain = guestSpec + ".domain"
	assigned := w.Field(theVM, domain+".devices.interfaces[0].macAddress")
	require.Regexp(t, "^02:", assigned)
	require.JSONEq(t, `[
		{"name": "pod", "masquerade": {}, "macAddress": "`+assigned+`"},
		{"name": "lan", "bridge": {}, "macAddress": "02:00:00:00:00:01"}]`,
		w.Field(theVM, domain+".devices.interfaces"))
	require.JSONEq(t, `{"cores": 2, "model": "host-passthrough"}`, w.Field(theVM, domain+".cpu"))
	require.Equal(t, "{}", w.Field(theVM, domain+".devices.rng"))
	require.Equal(t, "true", w.Field(theVM, domain+".features.smm.enabled"))
	require.Equal(t, "docker://guest.test/tiny", w.Field("DataVolume/vm-root", ".spec.source.registry.url"))
	require.Equal(t, w.Namespace, w.Field("DataVolume/vm-copy", ".spec.source.pvc.namespace"))
	require.Equal(t, "1Gi", w.Field("DataVolume/vm-local", ".spec.pvc.resources.requests.storage"))
	require.JSONEq(t, `{"kubewright.io/vm": "vm"}`, w.Field("Service/vm", ".spec.selector"))
	require.Equal(t, []acctest.Endpoint{
		{Name: "tcp-22", Address: "192.0.2.7", Port: 22},
		{Name: "udp-53", Address: "192.0.2.7", Port: 53},
	}, w.State("vm").Attributes.Endpoints)
}

func vmImportWithTemplatedDisks(t *testing.T, w *acctest.Workspace) {
	const dataVolume = "DataVolume/primary"
	w.Create(standin.TemplatedVM)
	w.Await(dataVolume)
	uid := w.UID(dataVolume)

	virtualMachine(w, small+disks(rootFrom("a")+`, data_volume_name = "primary", keep = true`)+noWait)
	w.Run(0, "import", vmAddress, w.Expand("$NS/vm"))
	w.Apply().Has("0 added, 1 changed, 0 destroyed").Lacks("+ image_url", "+ data_volume_name")
	require.NotRegexp(t, `"running"|dataVolumeTemplates`, w.Field(theVM, ".spec"))
	require.Empty(t, w.Get(dataVolume).GetOwnerReferences())
	w.Destroy()
	require.Equal(t, uid, w.UID(dataVolume))
}

// foreignVM has fields that no argument describes.
const foreignVM = `
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: vm}
spec:
  running: false
  template:
    spec:
      networks: [{name: lan, multus: {networkName: lan}}]
      nodeSelector: {zone: a}
      volumes:
      - {name: root, containerDisk: {image: guest.test/tiny}}
      - {name: init, cloudInitNoCloud: {userData: "#cloud-config"}}
      domain:
        resources: {requests: {memory: 1Gi}}
        devices:
          interfaces: [{name: lan, bridge: {}, model: e1000}]
          disks: [{name: root, bootOrder: 1, disk: {bus: sata}}, {name: init, cdrom: {bus: sata}}]`

func vmGenerateConfigForForeignVM(t *testing.T, w *acctest.Workspace) {
	w.Create(foreignVM)
	fields := func() (values []string) {
		for _, path := range []string{".networks", ".nodeSelector", ".volumes", ".domain.devices"} {
			values = append(values, w.Field(theVM, guestSpec+path))
		}
		return values
	}
	before := fields()
	other, plan := generateConfig(w, vmAddress, "$NS/vm")
	// The change adds the provider's label, and replaces spec.running with runStrategy.
	plan.Has("1 to import, 0 to add, 1 to change, 0 to destroy")
	other.Apply()
	require.Equal(t, before, fields())
	require.Equal(t, "Halted", w.Field(theVM, ".spec.runStrategy"))
}
