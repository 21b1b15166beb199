package kubevirt

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

func TestValidateDisks(t *testing.T) {
	blank := newDisk("a", "1Gi", Origin{})
	for name, test := range map[string]struct {
		disks []Disk
		want  string
	}{
		"every kind":        {[]Disk{blank, {Name: "b", PVC: "b"}, {Name: "c", ContainerDisk: "c"}}, ""},
		"no capacity":       {[]Disk{{Name: "a"}}, "a: it needs a capacity"},
		"duplicate name":    {[]Disk{blank, blank}, "a: another disk has that name"},
		"cloud-init's name": {[]Disk{{Name: "cloudinit", PVC: "a"}}, "another disk has that name"},
		"two sources":       {[]Disk{newDisk("a", "1Gi", Origin{ImageURL: "u", Clone: "b"})}, "set only one of"},
		"clone of itself":   {[]Disk{newDisk("a", "1Gi", Origin{Clone: "vm-a"})}, "cannot be a clone of itself"},
		"clone of namesake": {[]Disk{newDisk("a", "1Gi", Origin{Clone: "other/vm-a"})}, ""},
		"PVC with capacity": {[]Disk{{Name: "a", PVC: "b", Capacity: blank.Capacity}}, "take no capacity"},
		"empty drive":       {[]Disk{{Name: "a", CDROM: true}}, ""},
		"blank CD-ROM":      {[]Disk{{Name: "a", CDROM: true, Capacity: blank.Capacity}}, "is an empty drive"},
		"CD-ROM on virtio":  {[]Disk{{Name: "a", CDROM: true, Bus: "virtio"}}, "cannot be on the bus virtio"},
		"checksum of a PVC": {[]Disk{{Name: "a", PVC: "a", Checksum: "md5:a"}}, "works only with image_url"},
		"Secret for a PVC":  {[]Disk{{Name: "a", PVC: "a", SecretName: "a"}}, "secret_name works only with"},
		"same boot order": {
			[]Disk{{Name: "a", PVC: "a", BootOrder: 1}, {Name: "b", PVC: "b", BootOrder: 1}}, "b: another disk has the",
		},
		"PVC of its own disk": {[]Disk{{Name: "a", PVC: "vm-root"}}, "one of the VM's own disks"},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVM(test.disks...)
			v.CloudInit = &CloudInit{}
			scope := &typed.Scope{}
			scope.Inventory.Records = map[object.ID]inventory.Record{
				v.dataVolumeID(Disk{Name: "root"}): {HoldsData: true},
			}
			requireError(t, test.want, v.Validate(scope))
		})
	}
}

func TestValidateOtherArguments(t *testing.T) {
	for want, v := range map[string]*VM{
		"two are named a":                  {Networks: []Network{{Name: "a"}, {Name: "a", Multus: "a"}}},
		"only one network can be the pod":  {Networks: []Network{{Name: "a"}, {Name: "b"}}},
		"masquerade works only on the pod": {Networks: []Network{{Name: "a", Multus: "a", Binding: "masquerade"}}},
		"is a multicast address":           {Networks: []Network{{Name: "a", MAC: "01:00:00:00:00:01"}}},
		"replace the whole user data":      {CloudInit: &CloudInit{User: "a", UserData: "b"}},
		"only one of user_data and":        {CloudInit: &CloudInit{UserData: "a", WriteOnlyUserData: "b"}},
		"node_port needs the type":         {Service: &expose.Service{Ports: []expose.Port{{NodePort: 30022}}}},
		"a BIOS has no EFI variables":      {PersistentEFI: true},
		"cannot be overridden": {
			Meta: typed.Meta{Overrides: typed.Fields{"spec": typed.Fields{"running": true}}},
		},
	} {
		require.ErrorContains(t, v.Validate(&typed.Scope{}), want)
	}
}

func TestBuildMinimalVM(t *testing.T) {
	objects := build(t, newVM(Disk{Name: "root", ContainerDisk: "tiny"}), Facts{})
	require.Len(t, objects, 1)
	spec := object.Map(objects["VirtualMachine/vm"].Object, "spec")
	require.Equal(t, "Always", spec["runStrategy"])
	requireYAML(t, "{kubewright.io/vm: vm}", object.Field(spec, "template", "metadata", "labels"))
	requireYAML(t, `
domain:
  cpu: {cores: 1}
  resources: {requests: {memory: 1Gi}}
  devices: {disks: [{name: root, disk: {bus: virtio}}], interfaces: [{name: default, masquerade: {}}]}
networks: [{name: default, pod: {}}]
volumes: [{name: root, containerDisk: {image: tiny}}]`, object.Field(spec, "template", "spec"))
}

func TestBuildVMForWindows(t *testing.T) {
	iso := newDisk("iso", "1Gi", Origin{ImageURL: "http://a"})
	iso.CDROM = true
	iso.BootOrder = 2
	iso.Checksum = "MD5:AB"
	iso.SecretName = "login"
	root := newDisk("root", "1Gi", Origin{RegistryImage: "a"})
	root.BootOrder = 1
	root.SecretName = "robot"
	drivers := Disk{Name: "drivers", CDROM: true, ContainerDisk: "virtio", SecretName: "pull"}
	v := newVM(root, iso, drivers, Disk{Name: "empty", CDROM: true, Bus: "scsi"})
	v.Firmware = firmwareSecureBoot
	v.TPM = true
	v.PersistentEFI = true
	v.EvictionStrategy = "LiveMigrate"
	v.Networks = []Network{}
	objects := build(t, v, Facts{})
	require.Len(t, objects, 3)
	requireYAML(t, `
evictionStrategy: LiveMigrate
domain:
  cpu: {cores: 1}
  resources: {requests: {memory: 1Gi}}
  features: {acpi: {}, smm: {enabled: true}}
  firmware: {bootloader: {efi: {secureBoot: true, persistent: true}}}
  devices:
    autoattachPodInterface: false
    tpm: {persistent: true}
    disks:
    - {name: root, bootOrder: 1, disk: {bus: virtio}}
    - {name: iso, bootOrder: 2, cdrom: {bus: sata}}
    - {name: drivers, cdrom: {bus: sata}}
    - {name: empty, cdrom: {bus: scsi}}
volumes:
- {name: root, dataVolume: {name: vm-root}}
- {name: iso, dataVolume: {name: vm-iso}}
- {name: drivers, containerDisk: {image: virtio, imagePullSecret: pull}}`, templateSpec(objects["VirtualMachine/vm"]))
	requireYAML(t, "http: {url: 'http://a', checksum: 'md5:ab', secretRef: login}",
		object.Field(objects["DataVolume/vm-iso"].Object, "spec", "source"))
	requireYAML(t, "registry: {url: 'docker://a', secretRef: robot}",
		object.Field(objects["DataVolume/vm-root"].Object, "spec", "source"))
}

func TestBuildPinsTheVMByItsNodesHostname(t *testing.T) {
	v := newVM()
	v.Node = "node1"
	vm := build(t, v, Facts{hostname: "host1"})["VirtualMachine/vm"]
	require.Equal(t, "kubernetes.io/hostname=host1", nodeSelectorOf(vm).String())
}

func TestBuildDataVolume(t *testing.T) {
	const storage = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	for name, test := range map[string]struct {
		origin Origin
		want   string
	}{
		"blank": {Origin{}, "{source: {blank: {}}, storage: {" + storage + "}}"},
		"URL": {
			Origin{ImageURL: "http://a", StorageClass: "a", VolumeMode: "Block"},
			"{source: {http: {url: 'http://a'}}, storage: {storageClassName: a, volumeMode: Block, " + storage + "}}",
		},
		"registry": {
			Origin{RegistryImage: "a"},
			"{source: {registry: {url: 'docker://a'}}, storage: {" + storage + "}}",
		},
		"clone": {Origin{Clone: "a"}, "{source: {pvc: {namespace: ns, name: a}}, storage: {" + storage + "}}"},
		"on a PV": {
			Origin{VolumeName: "pv"},
			"{source: {blank: {}}, pvc: {volumeName: pv, storageClassName: '', " + storage + "}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dataVolume := build(t, newVM(newDisk("a", "1Gi", test.origin)), Facts{})["DataVolume/vm-a"]
			requireYAML(t, test.want, dataVolume.Object["spec"])

			want := test.origin.normalized("ns")
			want.AccessModes = DefaultAccessMode
			origin, capacity := parseDataVolume(dataVolume)
			require.Equal(t, want, origin)
			require.Equal(t, "1Gi", capacity.String())
		})
	}
}

func TestEquivalentOriginsHaveTheSameAnnotation(t *testing.T) {
	annotation := func(origin Origin) string {
		dataVolume := build(t, newVM(newDisk("a", "1Gi", origin)), Facts{})["DataVolume/vm-a"]
		return dataVolume.GetAnnotations()[originAnnotation]
	}
	require.Equal(t, annotation(Origin{Clone: "b"}), annotation(Origin{Clone: "ns/b"}))
	require.Equal(t, annotation(Origin{RegistryImage: "b"}), annotation(Origin{RegistryImage: "docker://b"}))
	require.NotEqual(t, annotation(Origin{Clone: "b"}), annotation(Origin{Clone: "c"}))
}

func TestServiceSelectsOnlyThisVMsPods(t *testing.T) {
	v := newVM()
	v.Service = &expose.Service{Ports: []expose.Port{{Port: 22}}}
	service := build(t, v, Facts{})["Service/vm"]
	requireYAML(t, "{kubewright.io/vm: vm}", object.Field(service.Object, "spec", "selector"))
}

func TestOnlyKeptDisksAreAnnotated(t *testing.T) {
	objects := build(t, newVM(Disk{Name: "root"}, Disk{Name: "data", Keep: true}), Facts{})
	require.False(t, hasKeepAnnotation(objects["DataVolume/vm-root"]))
	require.True(t, hasKeepAnnotation(objects["DataVolume/vm-data"]))
}

func TestKeptDisks(t *testing.T) {
	const kept = "annotations: {kubewright.io/keep-disk: 'true'}"
	const owned = "labels: {kubewright.io/vm: vm, " + ownership.Label + ": a}"
	for name, test := range map[string]struct {
		kind, metadata string
		keeps, assigns bool
	}{
		"not kept":           {"DataVolume", "name: a, labels: {kubewright.io/vm: vm}", false, false},
		"left by this VM":    {"DataVolume", kept + ", labels: {kubewright.io/vm: vm}", true, true},
		"left by another VM": {"DataVolume", kept + ", labels: {kubewright.io/vm: other}", true, false},
		"still owned":        {"DataVolume", kept + ", " + owned, true, false},
		"not yet annotated":  {"DataVolume", "name: vm-data", true, false},
		"another kind":       {"DataSource", kept + ", name: vm-data", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			u := kubetest.FromYAML(t, "{apiVersion: cdi.kubevirt.io/v1beta1, metadata: {"+test.metadata+"}}")
			u.SetKind(test.kind)
			disks := newVM(Disk{Name: "root"}, Disk{Name: "data", Keep: true}).disksKeptOnDestroy()
			require.Equal(t, test.keeps, disks.Keeps(u))
			require.Equal(t, test.assigns, disks.Assigns(u))
		})
	}
}
