package kubevirtvm

import (
	"encoding/json"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/modeltest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

// modelOf returns the model of a configuration that is written as YAML or JSON.
func modelOf(t *testing.T, arguments string) *model {
	t.Helper()
	return modeltest.FromYAML[model](t, New(), arguments)
}

func vmOf(t *testing.T, arguments string) *kubevirt.VM {
	t.Helper()
	v, err := modelOf(t, arguments).Reconciler(t.Context(), nil)
	require.NoError(t, err)
	return v
}

// reimport returns the VM that the arguments from an import of v describe.
func reimport(t *testing.T, v *kubevirt.VM) *kubevirt.VM {
	t.Helper()
	arguments := importArguments(v)
	arguments["name"] = v.Name
	text, err := json.Marshal(arguments)
	require.NoError(t, err)
	return vmOf(t, string(text))
}

const allArguments = `
name: vm
memory: 2Gi
cpu_cores: 2
firmware: efi
tpm: true
eviction_strategy: External
running: false
node: node1
networks: [{name: pod, binding: bridge}, {name: lan, multus: net/lan, mac_address: "02:00:00:00:00:01"}]
cloud_init: {user: someone, ssh_authorized_keys: [key], network_data: "version: 2"}
service: {type: NodePort, ports: [{name: dns, port: 53, protocol: UDP, target_port: 5353, node_port: 30053}]}
disks:
- {name: root, capacity: 1Gi, data_volume_name: primary, keep: true, bus: sata, image_url: "http://images.test/a",
   checksum: "md5:a", storage_class: fast, volume_name: pv, volume_mode: Block,
   access_modes: [ReadWriteOnce, ReadWriteMany]}
- {name: theirs, claim_name: shared}
- {name: tools, container_disk: guest.test/tools, type: cdrom, boot_order: 1, secret_name: pull}
`

func TestDefaults(t *testing.T) {
	require.Equal(t, &kubevirt.VM{
		Meta:    typed.Meta{Namespace: "default", Name: "vm"},
		Cores:   1,
		Memory:  apiresource.MustParse("1Gi"),
		Running: true,
	}, vmOf(t, "{name: vm, memory: 1Gi}"))
	require.Equal(t, []kubevirt.Network{}, vmOf(t, "networks: []").Networks)
}

func TestAllArguments(t *testing.T) {
	root := kubevirt.Disk{
		Name:           "root",
		Bus:            "sata",
		DataVolumeName: "primary",
		Capacity:       apiresource.MustParse("1Gi"),
		Keep:           true,
		Checksum:       "md5:a",
		Origin: kubevirt.Origin{
			ImageURL:     "http://images.test/a",
			StorageClass: "fast",
			VolumeName:   "pv",
			VolumeMode:   "Block",
			AccessModes:  "ReadWriteMany,ReadWriteOnce",
		},
	}
	port := expose.Port{Name: "dns", Protocol: "UDP", Port: 53, TargetPort: 5353, NodePort: 30053}
	require.Equal(t, &kubevirt.VM{
		Meta:      typed.Meta{Namespace: "default", Name: "vm"},
		Placement: typed.Placement{Node: "node1"},
		Cores:     2,
		Memory:    apiresource.MustParse("2Gi"),
		Firmware:  "efi",

		TPM:              true,
		PersistentEFI:    true,
		EvictionStrategy: "External",

		Networks: []kubevirt.Network{
			{Name: "pod", Binding: "bridge"},
			{Name: "lan", Multus: "net/lan", MAC: "02:00:00:00:00:01"},
		},
		Disks: []kubevirt.Disk{
			root,
			{Name: "theirs", PVC: "shared"},
			{Name: "tools", ContainerDisk: "guest.test/tools", CDROM: true, BootOrder: 1, SecretName: "pull"},
		},
		CloudInit: &kubevirt.CloudInit{
			User:           "someone",
			AuthorizedKeys: []string{"key"},
			NetworkData:    "version: 2",
		},
		Service:         &expose.Service{Type: corev1.ServiceTypeNodePort, Ports: []expose.Port{port}},
		RestartOnChange: true,
		WaitForGuest:    true,
	}, vmOf(t, allArguments+"restart_on_change: true\nwait_for_guest: true"))
}

func TestCloudInitFromWindowsFiles(t *testing.T) {
	v := vmOf(t, `
wo_version: "1"
cloud_init:
  ssh_authorized_keys: ["\ufeffkey a: #b\r\n"]
  password_wo: "\ufeffsecret\r\n"
  user_data: "\ufeff#cloud-config\r\n#a"
  user_data_wo: "\ufeff#cloud-config\r\n#b"
  network_data: "\ufeffversion: 2\r\n"`)
	require.Equal(t, &kubevirt.CloudInit{
		AuthorizedKeys:    []string{"key a: #b"},
		Password:          "secret",
		UserData:          "#cloud-config\n#a",
		WriteOnlyUserData: "#cloud-config\n#b",
		NetworkData:       "version: 2\n",
		WriteOnlyVersion:  "1",
	}, v.CloudInit)
}

func TestImportArgumentsDescribeTheSameVM(t *testing.T) {
	for _, arguments := range []string{
		allArguments,
		"{name: vm, memory: 1Gi, networks: []}",
		"{name: vm, memory: 1Gi, tpm: true}",
		"{name: vm, memory: 1Gi, tpm: true, firmware: efi, persistent_efi: false}",
		"{name: vm, memory: 1Gi, firmware: efi, persistent_efi: true}",
	} {
		require.Equal(t, vmOf(t, arguments), reimport(t, vmOf(t, arguments)))
	}
}

func TestImportArgumentsOmitDefaults(t *testing.T) {
	imported := vmOf(t, `{name: vm, memory: 1Gi, disks: [
  {name: root, capacity: 1Gi, clone: ns/a, bus: virtio, data_volume_name: vm-root, access_modes: [ReadWriteOnce]}]}`)
	want := vmOf(t, "{name: vm, memory: 1Gi, disks: [{name: root, capacity: 1Gi, clone: ns/a}]}")
	require.Equal(t, want, reimport(t, imported))
}

func TestMemoryNeedsAUnit(t *testing.T) {
	request := validator.StringRequest{Path: path.Root("memory"), ConfigValue: types.StringValue("4096")}
	var response validator.StringResponse
	for _, v := range resourceSchema().Attributes["memory"].(schema.StringAttribute).Validators {
		v.ValidateString(t.Context(), request, &response)
	}
	require.ErrorContains(t, diagnostics.AsError(response.Diagnostics), "must be a size with its unit")
}

func TestValidateUpdate(t *testing.T) {
	const otherImage = "disks: [{name: root, capacity: 1Gi, registry_image: b}]"
	prior := modelOf(t, "name: vm\ndisks: [{name: root, capacity: 1Gi, registry_image: a}]")
	require.ErrorContains(t, modelOf(t, otherImage).ValidateUpdate(t.Context(), prior), "changing registry_image")
	require.NoError(t, modelOf(t, otherImage+"\nallow_data_loss: true").ValidateUpdate(t.Context(), prior))

	unknown := modelOf(t, "{}")
	unknown.Disks = types.ListUnknown(prior.Disks.ElementType(t.Context()))
	require.NoError(t, unknown.ValidateUpdate(t.Context(), prior))
}

func TestTurningTheTPMOffLosesData(t *testing.T) {
	prior := modelOf(t, "{name: vm, tpm: true, firmware: efi}")
	require.ErrorContains(t, modelOf(t, "firmware: efi").ValidateUpdate(t.Context(), prior), "deletes the stored TPM")
	for _, arguments := range []string{"allow_data_loss: true", "tpm: true", "{firmware: efi, persistent_efi: true}"} {
		require.NoError(t, modelOf(t, arguments).ValidateUpdate(t.Context(), prior), arguments)
	}
	unknown := modelOf(t, "{}")
	unknown.TPM = types.BoolUnknown()
	require.NoError(t, unknown.ValidateUpdate(t.Context(), prior))
}

func TestCopyProtectionsOnlyAddsKeep(t *testing.T) {
	saved := modelOf(t, "disks: [{name: a}, {name: b, keep: true}, {name: c}]")
	planned := modelOf(t, "disks: [{name: b}, {name: a, keep: true, capacity: 2Gi}, {name: new, keep: true}]")
	require.True(t, saved.CopyProtections(t.Context(), planned))
	want := modelOf(t, "disks: [{name: a, keep: true}, {name: b, keep: true}, {name: c}]")
	require.Equal(t, want.Disks.String(), saved.Disks.String())
	require.False(t, saved.CopyProtections(t.Context(), planned))
}

func TestApplySetsTheComputedAttributes(t *testing.T) {
	m := modelOf(t, "{status: Stopped, ip_address: '', restart_required: false, endpoints: [], interfaces: []}")
	m.PlanComputed(nil, m, nil)
	require.True(t, m.Interfaces.IsUnknown(), "any update may change the addresses")
	m.SetStatus(kubevirt.Status{
		Summary:         "Running",
		IPAddress:       "192.0.2.2",
		RestartRequired: true,
		Interfaces:      []kubevirt.Interface{{Name: "a", MAC: "b"}},
		Endpoints:       []expose.Endpoint{{Name: "ssh"}},
	}, attr.Observer{})
	require.Equal(t, "Running", m.Status.ValueString())
	require.Equal(t, "192.0.2.2", m.IPAddress.ValueString())
	require.True(t, m.RestartRequired.ValueBool())
	require.JSONEq(t, `[{"name": "a", "mac_address": "b", "ip_addresses": []}]`, m.Interfaces.String())
	require.Len(t, m.Endpoints.Elements(), 1)
}
