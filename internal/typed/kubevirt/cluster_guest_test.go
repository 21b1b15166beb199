package kubevirt_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm/vmdrain"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

const theInterfaces = ".spec.template.spec.domain.devices.interfaces"

// mac returns the address of an interface in the VM's template.
func (r *vmResource) mac(index int) string {
	return r.Field(theVM, fmt.Sprintf("%s[%d].macAddress", theInterfaces, index))
}

// cloudVM has a guest that remembers its first MAC address. An apply succeeds only if the guest has its network.
func (r *vmResource) cloudVM() *kubevirt.VM {
	root := rootFrom("a")
	root.Keep = true
	vm := r.vm(root)
	vm.CloudInit = &kubevirt.CloudInit{UserData: "packages: [qemu-guest-agent]"}
	vm.WaitForGuest = true
	return vm
}

// restart runs the action.
func (r *vmResource) restart(t *testing.T, vm *kubevirt.VM) {
	t.Helper()
	scope := &typed.Scope{Engine: r.Engine()}
	scope.Wait = true
	ctx, cancel := context.WithTimeout(t.Context(), r.Timeout)
	defer cancel()
	require.NoError(t, kubevirt.Restart(ctx, scope, vm.Meta))
}

// replaceInstance does what a drain does to a VM that does not migrate.
func (r *vmResource) replaceInstance(t *testing.T) {
	t.Helper()
	instance := r.UID(theInstance)
	r.Delete(theInstance)
	require.Eventually(t, func() bool {
		next := r.Get(theInstance)
		return next != nil && string(next.GetUID()) != instance
	}, r.Timeout, 100*time.Millisecond)
}

// oldVM writes what a version of the provider wrote that assigned no MAC addresses.
type oldVM struct{ *kubevirt.VM }

func (oldVM) Preflight(context.Context, *typed.Scope) (kubevirt.Facts, error) {
	return kubevirt.Facts{}, nil
}

// startOldVM returns the VM's spec, and the address that KubeVirt has drawn for its instance.
func (r *vmResource) startOldVM(t *testing.T) (*kubevirt.VM, string) {
	t.Helper()
	standin.SkipWithRealOperators(t)
	vm := r.cloudVM()
	r.Apply(oldVM{vm})
	require.Empty(t, r.mac(0))
	require.NotEmpty(t, r.Status.Interfaces[0].MAC)
	return vm, r.Status.Interfaces[0].MAC
}

func testNetworkOutlivesRestarts(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	vm := r.cloudVM()
	r.Apply(vm)
	mac := r.mac(0)
	online := []kubevirt.Interface{{Name: "default", MAC: mac, IPAddresses: []string{"192.0.2.1"}}}
	require.Equal(t, online, r.Status.Interfaces)

	r.replaceInstance(t)
	r.Apply(vm)
	require.Equal(t, online, r.Status.Interfaces)

	for _, edit := range []string{", macAddress: '02:00:00:00:00:09'", ""} {
		devices := "{interfaces: [{name: default, masquerade: {}" + edit + "}]}"
		r.Edit(theVM, "{spec: {template: {spec: {domain: {devices: "+devices+"}}}}}")
		r.Refresh(vm).Has(theInterfaces + " was changed by someone")
		r.Apply(vm)
		require.Equal(t, mac, r.mac(0))
	}
}

func testOldVMIsChanged(t *testing.T, r *vmResource) {
	vm, mac := r.startOldVM(t)
	instance := r.UID(theInstance)
	plan := r.TryPlan(vm).Succeeded().Lacks("without its network")
	// The provider asks for these only if something else has changed.
	require.Len(t, plan.Changes.Keys(), 1)
	require.Len(t, plan.Changes.Entry(changeset.Update, vm.Main()), 1)

	// KubeVirt asks for a restart once the address is in the template, but none is needed.
	vm.RestartOnChange = true
	vm.Labels = map[string]string{"team": "a"}
	planned := r.TryPlan(vm).Has("keeps the MAC address of its interface default", mac)
	require.Contains(t, planned.Changes.String(), "macAddress: (kept from the instance)")
	r.Apply(vm).Lacks("needs a restart")
	require.Equal(t, mac, r.mac(0))
	require.Contains(t, r.Field(theVM, ".status.conditions"), "RestartRequired")
	require.False(t, r.Status.RestartRequired)
	require.Equal(t, instance, r.UID(theInstance))

	vm.Memory = resource.MustParse("2Gi")
	r.Apply(vm)
	require.NotEqual(t, instance, r.UID(theInstance))
	require.Equal(t, mac, r.Status.Interfaces[0].MAC)
}

func testOldVMIsRestarted(t *testing.T, r *vmResource) {
	vm, mac := r.startOldVM(t)
	r.restart(t, vm)
	require.Empty(t, r.Refresh(vm).Drift)
	require.True(t, r.TryPlan(vm).Succeeded().Changes.IsEmpty())
	r.Apply(vm)
	require.Equal(t, mac, r.Status.Interfaces[0].MAC)

	// The action's patch must not hold on to the list.
	vm.Networks = []kubevirt.Network{}
	vm.WaitForGuest = false
	r.Apply(vm)
	require.Empty(t, r.Field(theVM, theInterfaces))
}

func testOldVMIsDrained(t *testing.T, r *vmResource) {
	vm, mac := r.startOldVM(t)
	node := r.Namespace + ".test"
	r.Edit(theInstance, "{status: {nodeName: "+node+"}}")
	require.NoError(t, vmdrain.Prepare(t.Context(), r.RunWithKubectl, "another-"+node))
	require.Empty(t, r.mac(0))

	// Someone else writes the VM between the first read and the first patch.
	conflict := sync.OnceFunc(func() { r.Edit(theVM, "{metadata: {labels: {team: a}}}") })
	require.NoError(t, vmdrain.Prepare(t.Context(), func(ctx context.Context, title, script string) (string, error) {
		if strings.HasPrefix(script, "kubectl patch") {
			conflict()
		}
		return r.RunWithKubectl(ctx, title, script)
	}, node))
	r.replaceInstance(t)
	require.Empty(t, r.Refresh(vm).Drift)
	require.True(t, r.TryPlan(vm).Succeeded().Changes.IsEmpty())
	vm.Labels = map[string]string{"site": "a"}
	r.Apply(vm)
	require.Equal(t, mac, r.mac(0))
	require.Equal(t, mac, r.Status.Interfaces[0].MAC)
}

func testOldVMIsReplaced(t *testing.T, r *vmResource) {
	vm, mac := r.startOldVM(t)
	r.Destroy(vm)
	r.Apply(vm)
	require.Equal(t, mac, r.Status.Interfaces[0].MAC)
}

func testOldVMIsStopped(t *testing.T, r *vmResource) {
	const warning = "The VM vm may start without its network"
	vm, _ := r.startOldVM(t)
	vm.Running = false
	r.Apply(oldVM{vm})
	r.TryPlan(vm).Has(warning, "mac_address")
	vm.Labels = map[string]string{"team": "a"}
	r.Apply(vm)
	r.TryPlan(vm).Has(warning)

	vm.Running = true
	r.Timeout = 15 * time.Second
	r.TryApply(vm).FailedWith("its guest agent is connected, but reports no IP address").Has(warning)
	require.NotEmpty(t, r.mac(0))
}

func testBridgedPodNetwork(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	vm := r.cloudVM()
	vm.Networks = []kubevirt.Network{{Name: "pod", Binding: "bridge"}}
	r.Apply(vm)
	first := r.Status.Interfaces[0].MAC
	r.restart(t, vm)
	r.Apply(vm).Lacks("may lose its network", "needs a restart")
	require.Empty(t, r.mac(0))
	require.NotEqual(t, first, r.Status.Interfaces[0].MAC)
}

func testWaitForGuest(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	r.Wait = false
	vm := r.vm(containerDisk)
	r.Apply(vm)
	r.AwaitField(theInstance, ".status.phase", "Running")
	vm.WaitForGuest = true
	r.Timeout = 5 * time.Second
	r.TryApply(vm).FailedWith("timed out", "its guest agent has not connected", "qemu-guest-agent")

	r.Timeout = time.Minute
	vm.RestartOnChange = true
	vm.Disks[0].ContainerDisk = "guest.test/agent"
	vm.Networks = []kubevirt.Network{{Name: "dark", Multus: "no-dhcp"}, {Name: "lan", Multus: "lan"}}
	r.Apply(vm)
	require.Equal(t, []kubevirt.Interface{
		{Name: "dark", MAC: r.mac(0)},
		{Name: "lan", MAC: r.mac(1), IPAddresses: []string{"192.0.2.2"}},
	}, r.Status.Interfaces)
}

func testPersistentState(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	const uuid, label = ".spec.template.spec.domain.firmware.uuid", "persistent-state-for=vm"
	root := blankDisk("root")
	root.Keep = true
	vm := r.vm(root)
	vm.TPM = true
	r.Apply(vm)
	state := "PersistentVolumeClaim/" + r.List("PersistentVolumeClaim", label)[0].GetName()
	firmware := r.Field(theVM, uuid)
	r.TryApply(r.vm(root)).FailedWith("KubeVirt deletes the stored TPM", "allow_data_loss")

	// The state stays with the kept disk, and the next VM can open it.
	require.NotContains(t, fmt.Sprint(r.Engine().PreviewDestroy(t.Context(), r.Inventory, r.Policy)), "state-for")
	r.Destroy(vm).Has("were kept")
	require.Empty(t, r.Get(state).GetOwnerReferences())
	r.TryApply(r.vm(root)).FailedWith("KubeVirt deletes the stored TPM")
	r.Apply(vm)
	vm.Disks[0].Keep = false
	vm.Labels = map[string]string{"team": "a"}
	r.Apply(vm).Lacks("needs a restart")
	require.Equal(t, firmware, r.Field(theVM, uuid))
	require.Equal(t, r.UID(theVM), r.Field(state, ".metadata.ownerReferences[0].uid"))

	r.Destroy(vm)
	require.Empty(t, r.List("PersistentVolumeClaim", ""))
}

func testChecksumAndCredentials(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	const wrong = "md5:ffffffffffffffffffffffffffffffff"
	vm := r.vm(rootFrom("private"))
	root := &vm.Disks[0]
	root.SecretName = "login"
	root.Checksum = wrong
	r.TryApply(vm).FailedWith("will not recover", "checksum mismatch")

	// A disk that has no data yet needs no allow_data_loss.
	root.Checksum = standin.ImageChecksum
	r.Apply(vm).Has("A disk's import will start again")
	uid := r.UID(rootPVC)

	root.SecretName = "rotated"
	r.Apply(vm)
	require.Equal(t, uid, r.UID(rootPVC))
	root.Checksum = wrong
	r.TryPlan(vm).FailedWith("root: changing checksum recreates the disk")
	r.AllowDataLoss = true
	r.TryPlan(vm).Has("A disk will be recreated")
	require.Contains(t, r.TryPlan(vm).Changes.String(), "recreate DataVolume")
	r.AllowDataLoss = false
	root.Checksum = standin.ImageChecksum

	// The same goes for a disk that an update adds, and the VM keeps running meanwhile.
	instance := r.UID(theInstance)
	iso := rootFrom("iso")
	iso.Name = "iso"
	iso.Checksum = wrong
	vm.Disks = append(vm.Disks, iso)
	r.TryApply(vm).FailedWith("checksum mismatch")
	vm.Disks[1].Checksum = standin.ImageChecksum
	r.Apply(vm).Has("A disk's import will start again")
	require.Equal(t, instance, r.UID(theInstance))

	// A new secret_name changes no field that the plan compares, and state lacks the disk that a failed update added.
	inState := *vm
	private := rootFrom("private")
	private.Name = "private"
	private.SecretName = "misspelt"
	vm.Disks = append(vm.Disks, private)
	r.Wait = false
	r.TryApply(vm).Succeeded()
	r.AwaitField("DataVolume/vm-private", ".status.phase", "ImportInProgress")
	r.Refresh(&inState)
	require.NotContains(t, r.TryPlan(vm).Succeeded().Changes.String(), "recreate")
	vm.Disks[2].SecretName = "login"
	require.Contains(t, r.TryPlan(vm).Succeeded().Changes.String(), "recreate DataVolume")
	r.FailOnImmutable = true
	r.TryPlan(vm).FailedWith("vm-private would have to be recreated")
	r.FailOnImmutable = false
	r.Wait = true
	r.Apply(vm).Has("A disk's import will start again")
}

func testUnableToMigrate(t *testing.T, r *vmResource) {
	standin.SkipWithRealOperators(t)
	const warning = "The VM vm cannot migrate"
	root := blankDisk("root")
	root.AccessModes = "ReadWriteMany"
	vm := r.vm(root)
	vm.EvictionStrategy = "LiveMigrate"
	r.Apply(vm).Lacks(warning)
	require.Equal(t, "LiveMigrate", r.Field(theInstance, ".spec.evictionStrategy"))
	r.TryPlan(vm).Lacks(warning)

	r.Edit(theInstance, `{status: {conditions: [{type: Ready, status: "True"},
		{type: LiveMigratable, status: "False", message: VMI uses a PCI host device}]}}`)
	r.TryPlan(vm).Has(warning, "cannot finish until the VM is stopped", "VMI uses a PCI host device")

	vm.Disks = append(vm.Disks, blankDisk("data"))
	r.Apply(vm).Has(warning, "The disk data can be used on only one node").Lacks("The disk root")
	vm.RestartOnChange = true
	r.Apply(vm).Has("The disk data can be used on only one node").Lacks("KubeVirt says")
}
