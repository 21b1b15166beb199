package kubevirt

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestParseVMIsTheInverseOfBuild(t *testing.T) {
	for name, change := range map[string]func(*VM){
		"defaults":    func(*VM) {},
		"stopped":     func(v *VM) { v.Running = false },
		"EFI":         func(v *VM) { v.Firmware = firmwareEFI },
		"secure boot": func(v *VM) { v.Firmware = firmwareSecureBoot },
		"no networks": func(v *VM) { v.Networks = []Network{} },
		"networks": func(v *VM) {
			v.Networks = []Network{
				{Name: "pod", Binding: "bridge"},
				{Name: "lan", Multus: "net/lan", MAC: "02:00:00:00:00:01"},
				{Name: "fast", Multus: "fast", Binding: "sriov"},
			}
		},
		"TPM and eviction": func(v *VM) {
			v.Firmware = firmwareEFI
			v.TPM = true
			v.PersistentEFI = true
			v.EvictionStrategy = "External"
		},
		"placement": func(v *VM) {
			v.Node = "node1"
			v.NodeSelector = map[string]string{"zone": "a"}
			v.Tolerations = []corev1.Toleration{{Key: "vms", Operator: corev1.TolerationOpExists}}
		},
		"disks": func(v *VM) {
			v.Disks = []Disk{
				{Name: "a", Bus: "virtio", DataVolumeName: "primary"},
				{Name: "b", Bus: "sata", PVC: "shared"},
				{Name: "empty", Bus: "sata", CDROM: true},
				{Name: "c", Bus: "scsi", ContainerDisk: "tools", SecretName: "pull", CDROM: true, BootOrder: 1},
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := newVM()
			change(want)
			got := parseVM(want.Meta, build(t, want, Facts{})["VirtualMachine/vm"])
			if len(got.NodeSelector) == 0 {
				got.NodeSelector = nil
			}
			require.Equal(t, want, got)
		})
	}
}

func TestParseVMCreatedByAnotherTool(t *testing.T) {
	v := parseVM(typed.Meta{}, kubetest.FromYAML(t, `
spec:
  running: false
  template:
    spec:
      domain: {memory: {guest: 2Gi}, firmware: {bootloader: {efi: {}}}}
      volumes: [{name: init, cloudInitNoCloud: {userData: secret}}]`))
	require.Equal(t, &VM{
		Memory:   resource.MustParse("2Gi"),
		Firmware: firmwareSecureBoot,
		Networks: []Network{{Name: "default", Binding: "bridge"}},
	}, v)
}

func TestAdoptedVMMustDeclareItsTemplatedDisks(t *testing.T) {
	vm := kubetest.FromYAML(t, "spec: {dataVolumeTemplates: [{metadata: {name: primary}}]}")
	require.ErrorContains(t, newVM(Disk{Name: "root"}).checkDataVolumeTemplates(vm), `data_volume_name = "primary"`)
	require.NoError(t, newVM(Disk{Name: "root", DataVolumeName: "primary"}).checkDataVolumeTemplates(vm))
	require.NoError(t, newVM().checkDataVolumeTemplates(nil))
}

func TestConversionPatch(t *testing.T) {
	const removed = "running: null, dataVolumeTemplates: null"
	for live, want := range map[string]string{
		"spec: {runStrategy: Manual}":                            "null",
		"spec: {running: false}":                                 "spec: {runStrategy: Always, " + removed + "}",
		"spec: {runStrategy: Manual, dataVolumeTemplates: [{}]}": "spec: {runStrategy: Manual, " + removed + "}",
	} {
		requireYAML(t, want, newVM().conversionPatch(kubetest.FromYAML(t, live)))
	}
}

func TestRemoveOwnerPatch(t *testing.T) {
	dataVolume := kubetest.FromYAML(t, "metadata: {ownerReferences: [{uid: vm}, {uid: other}]}")
	require.Nil(t, removeOwnerPatch(dataVolume, "absent"))
	require.Equal(t, []metav1.OwnerReference{{UID: "other"}},
		object.Field(removeOwnerPatch(dataVolume, "vm"), "metadata", "ownerReferences"))
}
