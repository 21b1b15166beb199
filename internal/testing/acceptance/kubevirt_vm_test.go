package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

const (
	theVM       = "VirtualMachine/vm"
	theInstance = "VirtualMachineInstance/vm"
	rootClaim   = "PersistentVolumeClaim/vm-root"
	guestSpec   = ".spec.template.spec"
	small       = "memory = \"1Gi\"\n"
	scratchDisk = "disks = [{ name = \"root\", container_disk = \"guest.test/tiny\" }]\n"
)

func virtualMachine(w *acctest.Workspace, arguments string) {
	w.Typed("kubevirt_vm", "vm", "name = \"vm\"\nnamespace = \"$NS\"\n"+arguments)
}

func disks(entries ...string) string {
	for i, entry := range entries {
		entries[i] = fmt.Sprintf("merge({ capacity = \"1Gi\", storage_class = %q }, { %s })", standin.DiskClass, entry)
	}
	return "disks = [" + strings.Join(entries, ", ") + "]\n"
}

func rootFrom(image string) string {
	return `name = "root", image_url = "http://images.test/` + image + `"`
}

func TestKubeVirt(t *testing.T) {
	t.Parallel()
	standin.KubeVirt.Run(t, acctest.SharedCluster(t))
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"whole API": vmWholeAPI, "cloud-init": vmCloudInit, "import": vmImport, "generated": vmGeneratedFromAStranger, "kept disks": vmKeptDisks, "unschedulable": vmUnschedulable,
		"power": vmPower, "restart action": vmRestartAction, "disks": vmDisks, "failed imports": vmFailedImports,
	})
}

func vmWholeAPI(t *testing.T, w *acctest.Workspace) {
	w.Create("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: theirs}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
	declare := func(cores int) {
		virtualMachine(w, fmt.Sprintf(`
			memory      = "2048Mi"
			cpu_cores   = %d
			running     = false
			wait        = false
			node        = "node1"
			firmware    = "efi-secure-boot"
			tolerations = [{ key = "vms", operator = "Exists" }]
			networks    = [{ name = "pod" }, { name = "lan", multus = "net/lan", mac_address = "02:00:00:00:00:01" }]
			service     = { type = "LoadBalancer", ports = [{ port = 22 }, { port = 53, protocol = "UDP" }], external_ips = ["192.0.2.7"] }
			overrides   = { spec = { template = { spec = { domain = { devices = { rng = {} }, cpu = { model = "host-passthrough" } } } } } }
			disks = [
			  { name = "root", capacity = "1Gi", registry_image = "guest.test/tiny" },
			  { name = "copy", capacity = "1Gi", clone = "theirs", bus = "sata" },
			  { name = "local", capacity = "1Gi", volume_name = "$NS" },
			  { name = "theirs", claim_name = "theirs" },
			]`, cores))
	}
	declare(2)
	w.Apply()
	require.JSONEq(t, `[{"name": "pod", "masquerade": {}}, {"name": "lan", "bridge": {}, "macAddress": "02:00:00:00:00:01"}]`, w.Field(theVM, guestSpec+".domain.devices.interfaces"))
	require.JSONEq(t, `{"cores": 2, "model": "host-passthrough"}`, w.Field(theVM, guestSpec+".domain.cpu"))
	require.Equal(t, []string{"{}", "true", "docker://guest.test/tiny", w.Namespace, "1Gi"}, []string{
		w.Field(theVM, guestSpec+".domain.devices.rng"), w.Field(theVM, guestSpec+".domain.features.smm.enabled"), w.Field("DataVolume/vm-root", ".spec.source.registry.url"),
		w.Field("DataVolume/vm-copy", ".spec.source.pvc.namespace"), w.Field("DataVolume/vm-local", ".spec.pvc.resources.requests.storage"),
	})
	require.JSONEq(t, `{"kubewright.io/vm": "vm"}`, w.Field("Service/vm", ".spec.selector"))
	require.Equal(t, []acctest.Endpoint{{Name: "tcp-22", Address: "192.0.2.7", Port: 22}, {Name: "udp-53", Address: "192.0.2.7", Port: 53}}, w.State("vm").Attributes.Endpoints)

	require.Contains(t, requireGeneratedConfigPlansEmpty(t, w, "kubewright_kubevirt_vm.vm", "$NS/vm"), "host-passthrough")

	firmware := w.Field(theVM, guestSpec+".domain.firmware")
	require.Contains(t, firmware, "uuid")
	declare(4)
	w.Apply()
	require.Equal(t, firmware, w.Field(theVM, guestSpec+".domain.firmware"))
	w.Destroy()
	require.Equal(t, "theirs", w.List("PersistentVolumeClaim", "")[0].GetName())
}

func vmCloudInit(t *testing.T, w *acctest.Workspace) {
	_, key := lab.NewKey()
	declare := func(cloudInit string) {
		virtualMachine(w, small+scratchDisk+"wait = false\nwo_version = \"1\"\ncloud_init = { "+cloudInit+" }")
	}
	userData := func() string { return w.Field("Secret/vm-cloud-init", ".data.userdata") }
	declare(fmt.Sprintf("user = \"no\", ssh_authorized_keys = [%q]", acctest.SavedOnWindows(strings.TrimSpace(key)+" a: #b")))
	w.Apply()
	require.YAMLEq(t, fmt.Sprintf("{user: {name: 'no'}, ssh_pwauth: false, ssh_authorized_keys: [%q]}", strings.TrimSpace(key)+" a: #b"), userData())
	require.True(t, strings.HasPrefix(userData(), "#cloud-config\n"))
	require.Contains(t, w.Field(theVM, guestSpec+".volumes"), `"cloudInitNoCloud":{"secretRef":{"name":"vm-cloud-init"}}`)

	w.Await(theInstance)
	w.Write("password.tf", `variable "password" { ephemeral = true }`)
	w.Env = []string{"TF_VAR_password=" + marker + ": 1", "TF_LOG=DEBUG"}
	declare("password_wo = var.password")
	requireNoMarker(t, "the log", w.Apply().Text)
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	require.YAMLEq(t, "{password: '"+marker+": 1', ssh_pwauth: true, chpasswd: {expire: false}}", userData())
	require.True(t, w.State("vm").Attributes.RestartRequired) // KubeVirt itself sees no change.

	w.Env = w.Env[:1]
	long := "#cloud-config\n#" + strings.Repeat("x", 3000)
	declare(fmt.Sprintf("user_data = \"\\ufeff%s\", network_data = \"version: 2\"", strings.Replace(long, "\n", `\r\n`, 1)))
	w.Apply()
	require.Equal(t, long, userData())
	require.Contains(t, w.Field(theVM, guestSpec+".volumes"), "networkDataSecretRef")
}

func vmImport(t *testing.T, w *acctest.Workspace) {
	w.Create(`{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: vm}, spec: {running: true,
  dataVolumeTemplates: [{metadata: {name: primary}, spec: {source: {http: {url: "http://images.test/a"}},
    pvc: {storageClassName: ` + standin.DiskClass + `, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}],
  template: {spec: {volumes: [{name: root, dataVolume: {name: primary}}], domain: {resources: {requests: {memory: 1Gi}}, devices: {disks: [{name: root}]}}}}}}`)
	w.Await("DataVolume/primary")
	uid := w.UID("DataVolume/primary")
	const hasty = small + "wait = false\n"
	virtualMachine(w, hasty+disks(rootFrom("a"))+`if_exists = "adopt"`)
	w.ApplyFails().Has("has the disk primary", "data_volume_name")

	virtualMachine(w, hasty+disks(rootFrom("a")+`, data_volume_name = "primary", keep = true`))
	w.Run(0, "import", "kubewright_kubevirt_vm.vm", w.Expand("$NS/vm"))
	w.Apply().Has("0 added, 1 changed, 0 destroyed").Lacks("+ image_url", "+ data_volume_name")
	require.NotRegexp(t, `"running"|dataVolumeTemplates`, w.Field(theVM, ".spec"))
	require.Empty(t, w.Get("DataVolume/primary").GetOwnerReferences())
	w.Destroy()
	require.Equal(t, uid, w.UID("DataVolume/primary"))
}

func vmGeneratedFromAStranger(t *testing.T, w *acctest.Workspace) {
	w.Create(`{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: vm}, spec: {running: false, template: {spec: {
  networks: [{name: lan, multus: {networkName: lan}}], nodeSelector: {zone: a},
  volumes: [{name: root, containerDisk: {image: guest.test/tiny}}, {name: init, cloudInitNoCloud: {userData: "#cloud-config"}}],
  domain: {resources: {requests: {memory: 1Gi}}, devices: {interfaces: [{name: lan, bridge: {}, model: e1000}],
    disks: [{name: root, bootOrder: 1, disk: {bus: sata}}, {name: init, cdrom: {bus: sata}}]}}}}}}`)
	fields := func() (values []string) {
		for _, path := range []string{".networks", ".nodeSelector", ".volumes", ".domain.devices"} {
			values = append(values, w.Field(theVM, guestSpec+path))
		}
		return values
	}
	before := fields()
	other, plan := generateConfig(w, "kubewright_kubevirt_vm.vm", "$NS/vm")
	plan.Has("1 to import, 0 to add, 1 to change, 0 to destroy") // It lacks our label, and has running for runStrategy.
	other.Apply()
	require.Equal(t, before, fields())
	require.Equal(t, "Halted", w.Field(theVM, ".spec.runStrategy"))
}

func vmKeptDisks(t *testing.T, w *acctest.Workspace) {
	const hasty, kept = small + "wait = false\n", `name = "data", keep = true`
	virtualMachine(w, hasty+disks(rootFrom("a"), kept))
	w.Apply()
	root, data := w.UID("DataVolume/vm-root"), w.UID("DataVolume/vm-data")
	w.Apply("-replace", "kubewright_kubevirt_vm.vm")
	require.NotEqual(t, root, w.UID("DataVolume/vm-root"))

	virtualMachine(w, hasty+disks(kept))
	w.PlanFails().Has("DataVolume.cdi.kubevirt.io/$NS/vm-root", "allow_data_loss")
	virtualMachine(w, hasty+disks(rootFrom("a")))
	w.Apply()
	w.Destroy()
	require.Nil(t, w.Get(rootClaim))

	virtualMachine(w, hasty+disks(kept+`, image_url = "http://images.test/b"`))
	w.ApplyFails().Has("another image_url takes a new disk")
	virtualMachine(w, hasty+disks(kept))
	w.Apply()
	require.Equal(t, data, w.UID("DataVolume/vm-data"))
}

func vmUnschedulable(t *testing.T, w *acctest.Workspace) {
	virtualMachine(w, "memory = \"1Ti\"\ntimeouts = { create = \"10s\" }\n"+scratchDisk)
	w.ApplyFails().Has("timed out", "ErrorUnschedulable", "nodes are available", "No node offers KVM", "no state was saved")
	vm, stuck := w.UID(theVM), w.UID(theInstance)

	// The instance that could not start is replaced, although no restart was asked for.
	virtualMachine(w, small+"timeouts = { create = \"20s\" }\n"+scratchDisk)
	output, exit := w.Start("apply", "-auto-approve").Wait()
	require.Equal(t, vm, w.UID(theVM))
	require.NotEqual(t, stuck, w.UID(theInstance))
	standin.SkipOriginals(t)
	require.Zero(t, exit, output.Text)
}

func vmPower(t *testing.T, w *acctest.Workspace) {
	standin.SkipOriginals(t)
	// Without a class, the disk waits for its first consumer.
	const rest = "disks = [{ name = \"root\", capacity = \"1Gi\" }]\nnetworks = [{ name = \"lan\", multus = \"lan\" }, { name = \"pod\" }]\n"
	state := func() []any {
		attributes := w.State("vm").Attributes
		return []any{attributes.Status, attributes.IPAddress, attributes.RestartRequired}
	}
	virtualMachine(w, small+rest+"running = false")
	w.Apply()
	require.Equal(t, []any{"Stopped", "", false}, state())
	virtualMachine(w, small+rest)
	w.Apply()
	require.Equal(t, []any{"Running", "192.0.2.2", false}, state())

	instance := w.UID(theInstance)
	virtualMachine(w, "memory = \"2Gi\"\n"+rest)
	w.Apply().Has("The VM needs a restart")
	require.Equal(t, []any{"Running", "192.0.2.2", true}, state())
	require.Equal(t, instance, w.UID(theInstance))

	virtualMachine(w, "memory = \"2Gi\"\nrestart_on_change = true\n"+rest)
	w.Run(0, "apply", "-auto-approve")
	require.Equal(t, []any{"Running", "192.0.2.2", false}, state())
	require.Equal(t, "2Gi", w.Field(theInstance, ".spec.domain.resources.requests.memory"))

	// A disk that is added meanwhile waits for the restart, and the apply does not.
	virtualMachine(w, "memory = \"2Gi\"\n"+strings.Replace(rest, "}]", `}, { name = "more", capacity = "1Gi", keep = true }]`, 1))
	w.Apply().Has("The VM needs a restart")
	virtualMachine(w, "memory = \"2Gi\"\n"+rest)

	w.Edit(theVM, "{spec: {runStrategy: Halted}}")
	w.Apply().Has(".spec.runStrategy was changed by someone")
	require.Equal(t, "Running", w.State("vm").Attributes.Status)
	virtualMachine(w, "memory = \"2Gi\"\nrunning = false\n"+rest)
	w.Apply()
	require.Nil(t, w.Get(theInstance))
}

func vmDisks(t *testing.T, w *acctest.Workspace) {
	standin.SkipOriginals(t)
	const data = `name = "data"`
	virtualMachine(w, small+disks(rootFrom("a"), data))
	w.Apply()
	root, other := w.UID(rootClaim), w.UID("PersistentVolumeClaim/vm-data")
	virtualMachine(w, small+disks(rootFrom("a")+`, capacity = "2Gi"`, data)+`if_exists = "use"`) // What it has made stays its own.
	w.Apply()
	require.Equal(t, []string{root, "2176Mi"}, []string{w.UID(rootClaim), w.Field(rootClaim, ".status.capacity.storage")}) // With room for the filesystem.
	virtualMachine(w, small+disks(rootFrom("a"), data)+"allow_data_loss = true")
	w.PlanFails().Has("root: a disk cannot shrink, and this one has 2Gi")
	virtualMachine(w, small+disks(rootFrom("b"), data))
	w.PlanFails().Has("root: another image_url takes a new disk", "allow_data_loss")

	virtualMachine(w, small+`disks = [{ name = "root", claim_name = "vm-root" }]`+"\nallow_data_loss = true")
	w.PlanFails().Has("is of one of the VM's own disks")
	virtualMachine(w, small+disks(`name = "copy", clone = "vm-root"`, data)+"allow_data_loss = true")
	w.PlanFails().Has("copy: root would be deleted before it is copied")

	virtualMachine(w, small+disks(rootFrom("b"), data+`, volume_mode = "Filesystem"`)+
		"allow_data_loss = true\nignore_fields = [{ object = \"VirtualMachine/vm\", path = \".spec.runStrategy\" }]")
	w.Apply().Has("A disk will be made anew", `~ "DataVolume.cdi.kubevirt.io/$NS/vm-root"`, "0 destroyed")
	require.NotEqual(t, root, w.UID(rootClaim))
	require.Equal(t, []string{other, "Running"}, []string{w.UID("PersistentVolumeClaim/vm-data"), w.State("vm").Attributes.Status})
	w.Destroy()
	require.Empty(t, w.List("PersistentVolumeClaim", ""))
}

func vmFailedImports(t *testing.T, w *acctest.Workspace) {
	standin.SkipOriginals(t)
	virtualMachine(w, small+disks(rootFrom("converted"))+`timeouts = { create = "8s" }`)
	w.ApplyFails().Has("timed out", "has no scratch space", "no state was saved")
	uid := w.UID(rootClaim)
	virtualMachine(w, small+disks(rootFrom("converted"))+"wait = false")
	w.Apply()
	require.Equal(t, uid, w.UID(rootClaim))

	virtualMachine(w, small+disks(rootFrom("corrupt"))+"allow_data_loss = true")
	w.ApplyFails().Has("will not recover", "its phase is Failed", "invalid format of the image")
	virtualMachine(w, small+disks(rootFrom("flaky"))+"allow_data_loss = true")
	w.Env = []string{"TF_LOG=INFO"}
	w.Apply().Has("filling a disk", "42.00%")
}

func TestMachinesAreCheckedWithoutACluster(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Provider(`kubernetes = { config_path = "not-yet-written" }`)
	var reasons []string
	for i, fault := range [][3]string{
		{"kubevirt_vm", small + `disks = [{ name = "a" }]`, "a: it needs a capacity"},
		{"kubevirt_vm", small + disks(rootFrom("a")+`, clone = "b"`), "set only one of image_url"},
		{"kubevirt_vm", small + disks(`name = "b", clone = "a-b"`), "cannot be a clone of itself"},
		{"kubevirt_vm", small + disks(`name = "a", claim_name = "b"`), "take no capacity"},
		{"kubevirt_vm", small + `networks = [{ name = "a" }, { name = "b" }]`, "only one can be the pod network"},
		{"kubevirt_vm", small + `cloud_init = { user = "a", user_data = "b" }`, "is the whole of it"},
		{"kubevirt_vm", small + `service = { ports = [{ port = 22, node_port = 30022 }] }`, "node_port needs the type"},
		{"container_vm", `image = "a"`, "no one could log in"},
	} {
		w.Typed(fault[0], fmt.Sprint("r", i), "name = \"a\"\n"+fault[1])
		reasons = append(reasons, fault[2])
	}
	w.PlanFails().Has(reasons...)
	virtualMachine(w, "memory = 4096")
	w.PlanFails().Has("must be a size with its unit")
}
