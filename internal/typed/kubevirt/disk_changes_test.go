package kubevirt

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestValidateDiskChanges(t *testing.T) {
	root := newDisk("root", "2Gi", Origin{ImageURL: "a"})
	keptRoot := root
	keptRoot.Keep = true
	clone := newDisk("copy", "2Gi", Origin{Clone: "vm-root"})
	smaller := newDisk("root", "1Gi", root.Origin)
	otherImage := newDisk("root", "1Gi", Origin{ImageURL: "b"})
	withClass := newDisk("root", "2Gi", Origin{ImageURL: "a", StorageClass: "fast"})
	withChecksum := func(checksum string) Disk {
		d := root
		d.Checksum = checksum
		return d
	}
	for name, test := range map[string]struct {
		prior, planned []Disk
		allowDataLoss  bool
		want           string
	}{
		"larger":  {[]Disk{smaller}, []Disk{root}, false, ""},
		"smaller": {[]Disk{root}, []Disk{smaller}, true, "root: a disk cannot shrink. Set capacity to at least 2Gi"},

		"other image":          {[]Disk{root}, []Disk{otherImage}, false, "root: changing image_url recreates"},
		"other image, allowed": {[]Disk{root}, []Disk{otherImage}, true, ""},
		"other checksum":       {[]Disk{withChecksum("a")}, []Disk{withChecksum("b")}, false, "changing checksum"},
		"checksum respelt":     {[]Disk{withChecksum("a")}, []Disk{withChecksum("A")}, false, ""},
		"checksum added":       {[]Disk{root}, []Disk{withChecksum("a")}, false, ""},
		"checksum removed":     {[]Disk{withChecksum("a")}, []Disk{root}, false, ""},
		"class set, was unset": {[]Disk{root}, []Disk{withClass}, false, ""},
		"class unset, was set": {[]Disk{withClass}, []Disk{root}, false, ""},

		"clone of a removed disk": {
			[]Disk{root}, []Disk{clone}, true, "copy: root would be deleted before it is copied",
		},
		"clone of a kept disk":    {[]Disk{keptRoot}, []Disk{clone}, false, ""},
		"clone beside its source": {[]Disk{root}, []Disk{root, clone}, false, ""},
		"source removed later":    {[]Disk{root, clone}, []Disk{clone}, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			err := newVM(test.planned...).ValidateDiskChanges(newVM(test.prior...), test.allowDataLoss)
			requireError(t, test.want, err)
		})
	}
}

func TestChangedArgument(t *testing.T) {
	existing := Disk{Origin: Origin{StorageClass: "slow", VolumeName: "pv", VolumeMode: "Filesystem"}}
	for want, origin := range map[string]Origin{
		"":               {StorageClass: "slow", AccessModes: DefaultAccessMode},
		"image_url":      {ImageURL: "a"},
		"registry_image": {RegistryImage: "a"},
		"clone":          {Clone: "a"},
		"storage_class":  {StorageClass: "fast"},
		"volume_name":    {VolumeName: "other"},
		"volume_mode":    {VolumeMode: "Block"},
		"access_modes":   {AccessModes: "ReadWriteMany"},
	} {
		require.Equal(t, want, newVM().changedArgument(Disk{Origin: origin}, existing))
	}
}

func TestLiveDiskPrefersThePVCsValues(t *testing.T) {
	dataVolume := kubetest.FromYAML(t,
		"spec: {source: {http: {url: a}}, storage: {resources: {requests: {storage: 1Gi}}}}")
	live := newLiveDisk(dataVolume, nil)
	require.Equal(t, Origin{ImageURL: "a"}, live.Origin)
	require.Equal(t, "1Gi", live.Capacity.String())

	live = newLiveDisk(dataVolume, kubetest.FromYAML(t, `
metadata: {annotations: {kubewright.io/capacity: 2Gi}}
spec: {storageClassName: fast, resources: {requests: {storage: 2176Mi}}}`))
	require.Equal(t, Origin{ImageURL: "a", StorageClass: "fast"}, live.Origin)
	require.Equal(t, "2Gi", live.Capacity.String())
}

func TestCheckExpandable(t *testing.T) {
	for want, pvc := range map[string]*unstructured.Unstructured{
		"root cannot grow until its PVC is bound":          kubetest.FromYAML(t, "status: {phase: Pending}"),
		`its StorageClass "" is missing or does not allow`: kubetest.FromYAML(t, "status: {phase: Bound}"),
	} {
		live := newLiveDisk(kubetest.FromYAML(t, "{}"), pvc)
		require.ErrorContains(t, checkExpandable(t.Context(), &typed.Scope{}, Disk{Name: "root"}, live), want)
	}
}

func TestExpandedRequest(t *testing.T) {
	for name, test := range map[string]struct{ request, capacity, want string }{
		"no overhead":              {"1Gi", "2Gi", "2Gi"},
		"with overhead":            {"1088Mi", "2Gi", "2176Mi"},
		"rounded up":               {"1Gi", "2G", "1908Mi"},
		"expanded by hand":         {"1536Mi", "2Gi", "2Gi"},
		"expanded further by hand": {"5Gi", "2Gi", "5Gi"},
	} {
		quantity := resource.MustParse
		got := expandedRequest(quantity(test.request), quantity("1Gi"), quantity(test.capacity))
		require.Equal(t, test.want, got.String(), name)
	}
}

func TestDisksToRecreateFollowsPreflight(t *testing.T) {
	v := newVM(Disk{Name: "outdated"}, Disk{Name: "current"}, Disk{Name: "terminating"}, Disk{Name: "missing"})
	live := engine.Snapshot{
		v.dataVolumeID(v.Disks[0]): kubetest.FromYAML(t, "metadata: {uid: a}"),
		v.dataVolumeID(v.Disks[1]): kubetest.FromYAML(t, "metadata: {uid: b}"),
		v.dataVolumeID(v.Disks[2]): kubetest.FromYAML(t,
			"metadata: {uid: c, deletionTimestamp: '2026-01-01T00:00:00Z'}"),
	}
	facts := Facts{disks: map[types.UID]diskFate{"a": diskIsRecreated, "b": diskStays, "c": diskIsRecreated}}
	disks, err := v.disksToRecreate(t.Context(), &typed.Scope{}, facts, live)
	require.NoError(t, err)
	require.Equal(t, []Disk{{Name: "outdated"}}, disks)
}

func TestOnlyAnUnfinishedImportStartsAgain(t *testing.T) {
	const (
		spec = `spec:
  source: {http: {url: a, secretRef: old, checksum: 'md5:a'}}
  storage: {resources: {requests: {storage: 1Gi}}}
status: `
		unbound  = "spec: {storageClassName: standard}"
		bound    = "spec: {storageClassName: standard, volumeName: a}"
		restored = unbound + "\nmetadata: {annotations: {" + PopulatedForAnnotation + ": a}}"
	)
	same := newDisk("root", "1024Mi", Origin{ImageURL: "a"})
	same.SecretName = "old"
	same.Checksum = "MD5:A"
	corrections := map[string]func(*Disk){
		"secret_name":   func(d *Disk) { d.SecretName = "new" },
		"checksum":      func(d *Disk) { d.Checksum = "md5:b" },
		"image_url":     func(d *Disk) { d.ImageURL = "b" },
		"storage_class": func(d *Disk) { d.StorageClass = "fast" },
		"capacity":      func(d *Disk) { d.Capacity = resource.MustParse("2Gi") },
	}
	for _, test := range []struct {
		status, pvc string
		want        bool
	}{
		{"{phase: ImportInProgress}", bound, true},
		{"{phase: WaitForFirstConsumer}", unbound, true},
		{"{phase: Failed, conditions: [{reason: ChecksumError}]}", unbound, true},
		{"{phase: Failed, conditions: [{reason: ClaimLost}]}", bound, false},
		{"{phase: Pending}", unbound, true},
		{"{phase: Pending}", bound, false},
		{"{phase: Pending}", restored, false},
		{"{phase: Succeeded}", bound, false},
		{"{}", unbound, false},
	} {
		live := newLiveDisk(kubetest.FromYAML(t, spec+test.status), kubetest.FromYAML(t, test.pvc))
		for argument, correct := range corrections {
			corrected := same
			correct(&corrected)
			require.Equal(t, test.want, live.mustImportAgain(corrected), "%s: %v", argument, test)
		}
		spelledOut := same
		spelledOut.StorageClass = "standard"
		require.False(t, live.mustImportAgain(same), test)
		require.False(t, live.mustImportAgain(spelledOut), test)
	}
}
