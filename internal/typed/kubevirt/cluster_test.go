package kubevirt_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

const (
	theVM       = "VirtualMachine/vm"
	theInstance = "VirtualMachineInstance/vm"
	rootPVC     = "PersistentVolumeClaim/vm-root"
)

type vmResource struct {
	enginetest.Typed[kubevirt.Facts, kubevirt.Status]
}

func TestWithKubeVirt(t *testing.T) {
	t.Parallel()
	cluster := acctest.SharedCluster(t)
	standin.KubeVirt.Run(t, cluster)
	for name, test := range map[string]func(*testing.T, *vmResource){
		"cloud-init":                   testCloudInit,
		"kept disks":                   testKeptDisks,
		"undeclared templated disk":    testUndeclaredTemplatedDisk,
		"unschedulable":                testUnschedulable,
		"power and restarts":           testPowerAndRestarts,
		"restart action":               testRestartAction,
		"expand and recreate":          testExpandAndRecreate,
		"failed imports":               testFailedImports,
		"disk appears after preflight": testDiskAppearsAfterPreflight,
		"network outlives restarts":    testNetworkOutlivesRestarts,
		"old VM is changed":            testOldVMIsChanged,
		"old VM is restarted":          testOldVMIsRestarted,
		"old VM is drained":            testOldVMIsDrained,
		"old VM is replaced":           testOldVMIsReplaced,
		"old VM is stopped":            testOldVMIsStopped,
		"bridged pod network":          testBridgedPodNetwork,
		"wait for the guest":           testWaitForGuest,
		"persistent state":             testPersistentState,
		"checksum and credentials":     testChecksumAndCredentials,
		"unable to migrate":            testUnableToMigrate,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &vmResource{}
			r.Resource = enginetest.On(t, cluster.For(t))
			test(t, r)
		})
	}
}

// vm returns the spec of a small running VM in the test's namespace.
func (r *vmResource) vm(disks ...kubevirt.Disk) *kubevirt.VM {
	return &kubevirt.VM{
		Meta:    typed.Meta{Namespace: r.Namespace, Name: "vm"},
		Cores:   1,
		Memory:  resource.MustParse("1Gi"),
		Disks:   disks,
		Running: true,
	}
}

var containerDisk = kubevirt.Disk{Name: "root", ContainerDisk: "guest.test/tiny"}

func blankDisk(name string) kubevirt.Disk {
	origin := kubevirt.Origin{StorageClass: standin.DiskClass}
	return kubevirt.Disk{Name: name, Capacity: resource.MustParse("1Gi"), Origin: origin}
}

func rootFrom(image string) kubevirt.Disk {
	disk := blankDisk("root")
	disk.ImageURL = "http://images.test/" + image
	return disk
}

func testCloudInit(t *testing.T, r *vmResource) {
	const secret, volumes = "Secret/vm-cloud-init", ".spec.template.spec.volumes"
	r.Wait = false
	vm := r.vm(containerDisk)
	vm.CloudInit = &kubevirt.CloudInit{User: "no", AuthorizedKeys: []string{"key a: #b"}}
	r.Apply(vm)
	require.YAMLEq(t, "{user: {name: 'no'}, ssh_pwauth: false, ssh_authorized_keys: ['key a: #b']}",
		r.Field(secret, ".data.userdata"))
	require.Contains(t, r.Field(theVM, volumes), `"cloudInitNoCloud":{"secretRef":{"name":"vm-cloud-init"}}`)

	r.Await(theInstance)
	vm.CloudInit = &kubevirt.CloudInit{Password: "a: 1"}
	r.Apply(vm)
	require.True(t, r.Status.RestartRequired, "KubeVirt itself sees no change")

	tooLongToInline := "#cloud-config\n#" + strings.Repeat("x", 3000)
	vm.CloudInit = &kubevirt.CloudInit{UserData: tooLongToInline, NetworkData: "version: 2"}
	r.Apply(vm)
	require.Equal(t, tooLongToInline, r.Field(secret, ".data.userdata"))
	require.Contains(t, r.Field(theVM, volumes), "networkDataSecretRef")
}

func testKeptDisks(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	r.Wait = false
	kept := blankDisk("data")
	kept.Keep = true
	both := r.vm(rootFrom("a"), kept)
	r.Apply(both)
	rootUID := r.UID("DataVolume/vm-root")
	dataUID := r.UID("DataVolume/vm-data")
	r.Destroy(both)
	r.Apply(both)
	require.NotEqual(t, rootUID, r.UID("DataVolume/vm-root"))
	r.AwaitField("DataVolume/vm-data", ".status.phase", "Succeeded")

	r.TryPlan(r.vm(kept)).FailedWith("DataVolume.cdi.kubevirt.io/$NS/vm-root", "allow_data_loss")
	onlyRoot := r.vm(rootFrom("a"))
	r.Apply(onlyRoot)
	r.Destroy(onlyRoot)
	require.Nil(t, r.Get(rootPVC))

	otherSource := kept
	otherSource.ImageURL = "http://images.test/b"
	r.TryApply(r.vm(otherSource)).FailedWith("changing image_url recreates the disk")
	r.Apply(r.vm(kept))
	require.Equal(t, dataUID, r.UID("DataVolume/vm-data"))
}

func testUndeclaredTemplatedDisk(_ *testing.T, r *vmResource) {
	r.Create(standin.TemplatedVM)
	r.IfExists = ownership.IfExistsAdopt
	r.TryApply(r.vm(rootFrom("a"))).FailedWith("has the disk primary", "data_volume_name")
}

func testUnschedulable(t *testing.T, r *vmResource) {
	vm := r.vm(containerDisk)
	vm.Memory = resource.MustParse("1Ti")
	r.Timeout = 15 * time.Second
	r.TryApply(vm).
		FailedWith("timed out", "ErrorUnschedulable", "nodes are available", "No node offers KVM", "no state was saved")
	vmUID := r.UID(theVM)
	stuckUID := r.UID(theInstance)

	// The instance that could not start is replaced, although RestartOnChange is false.
	r.Timeout = 20 * time.Second
	report := r.TryApply(r.vm(containerDisk))
	require.Equal(t, vmUID, r.UID(theVM))
	require.NotEqual(t, stuckUID, r.UID(theInstance))
	standin.SkipWithRealOperators(t)
	report.Succeeded()
}

func testPowerAndRestarts(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	// A disk without a StorageClass waits for its first consumer.
	root := kubevirt.Disk{Name: "root", Capacity: resource.MustParse("1Gi")}
	vm := r.vm(root)
	vm.Networks = []kubevirt.Network{{Name: "lan", Multus: "lan"}, {Name: "pod"}}
	vm.Running = false
	r.Apply(vm)
	interfaces := []kubevirt.Interface{{Name: "lan", MAC: r.mac(0)}, {Name: "pod", MAC: r.mac(1)}}
	require.Equal(t, kubevirt.Status{Summary: "Stopped", Interfaces: interfaces}, r.Status)

	interfaces[1].IPAddresses = []string{"192.0.2.2"}
	running := kubevirt.Status{Summary: "Running", IPAddress: "192.0.2.2", Interfaces: interfaces}
	vm.Running = true
	r.Apply(vm)
	require.Equal(t, running, r.Status)

	instanceUID := r.UID(theInstance)
	vm.Memory = resource.MustParse("2Gi")
	r.Apply(vm).Has("The VM needs a restart")
	require.True(t, r.Status.RestartRequired)
	require.Equal(t, instanceUID, r.UID(theInstance))

	vm.RestartOnChange = true
	r.Refresh(vm).Has("it needs a restart")
	r.TryApply(vm).Succeeded()
	require.Equal(t, running, r.Status)
	require.Equal(t, "2Gi", r.Field(theInstance, ".spec.domain.resources.requests.memory"))

	// A disk that is added to a running VM waits for the next restart, so the apply must not wait for it.
	vm.RestartOnChange = false
	vm.Disks = []kubevirt.Disk{root, {Name: "more", Capacity: root.Capacity, Keep: true}}
	r.Apply(vm).Has("The VM needs a restart")

	vm.Disks = []kubevirt.Disk{root}
	r.Edit(theVM, "{spec: {runStrategy: Halted}}")
	r.Refresh(vm).Has(".spec.runStrategy was changed by someone")
	r.Apply(vm)
	require.Equal(t, "Running", r.Status.Summary)

	vm.Running = false
	r.Apply(vm)
	require.Nil(t, r.Get(theInstance))
}

func testRestartAction(t *testing.T, r *vmResource) {
	vm := r.vm(containerDisk)
	vm.Running = false
	scope := &typed.Scope{Engine: r.Engine()}
	require.ErrorContains(t, kubevirt.Restart(t.Context(), scope, vm.Meta), "/vm does not exist")
	r.Apply(vm)
	require.ErrorContains(t, kubevirt.Restart(t.Context(), scope, vm.Meta), "/vm is not running")
}

func testExpandAndRecreate(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	const dataPVC = "PersistentVolumeClaim/vm-data"
	data := blankDisk("data")
	r.Apply(r.vm(rootFrom("a"), data))
	rootUID := r.UID(rootPVC)
	dataUID := r.UID(dataPVC)

	larger := rootFrom("a")
	larger.Capacity = resource.MustParse("2Gi")
	r.Refresh(r.vm(larger, data)).Has("it has not grown from 1Gi yet")
	planned := r.TryPlan(r.vm(larger, data)).Changes
	require.Contains(t, planned.Keys(), r.Expand("update PersistentVolumeClaim/$NS/vm-root"))
	r.IfExists = ownership.IfExistsUse // The objects that the resource created stay its own.
	r.Apply(r.vm(larger, data))
	require.Equal(t, rootUID, r.UID(rootPVC))
	require.Equal(t, "2176Mi", r.Field(rootPVC, ".status.capacity.storage"), "it includes the filesystem overhead")

	r.IfExists = ownership.IfExistsFail
	r.TryPlan(r.vm(rootFrom("b"), data)).FailedWith("root: changing image_url recreates the disk", "allow_data_loss")
	r.AllowDataLoss = true
	r.TryPlan(r.vm(rootFrom("a"), data)).FailedWith("root: a disk cannot shrink", "at least 2Gi")
	r.TryPlan(r.vm(kubevirt.Disk{Name: "root", PVC: "vm-root"})).FailedWith("one of the VM's own disks")

	// The data disk is not recreated for a setting that only spells out its default. The VM is started
	// again although its run strategy is ignored.
	data.VolumeMode = "Filesystem"
	vm := r.vm(rootFrom("b"), data)
	r.Ignore = []engine.Ignore{{Object: new(vm.Main()), Path: object.MustParsePath(".spec.runStrategy")}}
	r.Apply(vm).Has("A disk will be recreated", "$NS/vm-root").Lacks("vm-data")
	require.NotEqual(t, rootUID, r.UID(rootPVC))
	require.Equal(t, dataUID, r.UID(dataPVC))
	require.Equal(t, "Running", r.Status.Summary)

	r.Destroy(vm)
	require.Empty(t, r.List("PersistentVolumeClaim", ""))
}

func testFailedImports(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	r.Timeout = 15 * time.Second
	report := r.TryApply(r.vm(rootFrom("converted")))
	uid := r.UID(rootPVC)
	report.FailedWith("timed out", "has no scratch space", "no state was saved",
		fmt.Sprintf("prime-%s-scratch: its phase is Pending", uid))
	r.Timeout = time.Minute
	r.Wait = false
	r.Apply(r.vm(rootFrom("converted")))
	require.Equal(t, uid, r.UID(rootPVC))

	// The disk is empty, so correcting it needs no allow_data_loss.
	r.Wait = true
	corrected := rootFrom("flaky")
	corrected.Capacity = resource.MustParse("2Gi")
	require.Contains(t, r.TryPlan(r.vm(corrected)).Succeeded().Changes.String(), "recreate DataVolume")
	r.Apply(r.vm(corrected)).Has("A disk's import will start again")
	require.NotEqual(t, uid, r.UID(rootPVC))
}

func testDiskAppearsAfterPreflight(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	r.Wait = false
	scope := &typed.Scope{Engine: r.Engine()}
	vm := r.vm(rootFrom("a"))
	facts, err := vm.Preflight(t.Context(), scope)
	require.NoError(t, err)

	r.Apply(r.vm(rootFrom("b")))
	r.AwaitField("DataVolume/vm-root", ".status.phase", "Succeeded")
	dataVolume := r.Get("DataVolume/vm-root")
	err = vm.PreApply(t.Context(), scope, facts, engine.Snapshot{object.IDOf(dataVolume): dataVolume})
	require.ErrorContains(t, err, "changing image_url recreates the disk")
}
