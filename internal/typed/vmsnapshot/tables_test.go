package vmsnapshot

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

func parseObject(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	if text == "" {
		return nil
	}
	return &unstructured.Unstructured{Object: parse[typed.Fields](t, text)}
}

func TestPersistentDisks(t *testing.T) {
	const dataVolume = "volumes: [{name: a, dataVolume: {name: pvc}}]"
	for spec, want := range map[string][]disk{
		dataVolume: {{"a", "pvc"}},
		"volumes: [{name: a, persistentVolumeClaim: {claimName: pvc}}]":                    {{"a", "pvc"}},
		"volumes: [{name: a, persistentVolumeClaim: {claimName: pvc, readOnly: true}}]":    nil,
		"volumes: [{name: a, hostDisk: {path: /a, type: Disk}}]":                           {{name: "a"}},
		"volumes: [{name: a, containerDisk: {image: i}}, {name: b, cloudInitNoCloud: {}}]": nil,
		dataVolume + ", domain: {devices: {disks: [{name: a, cdrom: {}}]}}":                nil,
		dataVolume + ", domain: {devices: {disks: [{name: b, cdrom: {}}]}}":                {{"a", "pvc"}},
		dataVolume + ", domain: {devices: {disks: [{name: a, disk: {readonly: true}}]}}":   nil,
		"domain: {devices: {tpm: {}}}":                                                     nil,
		"domain: {devices: {tpm: {persistent: true}}}":                                     {{name: stateDisk}},
		"domain: {devices: {tpm: {persistent: true, enabled: false}}}":                     nil,
		"domain: {firmware: {bootloader: {efi: {persistent: true}}}}":                      {{name: stateDisk}},
	} {
		template := parse[virtv1.VirtualMachineInstanceTemplateSpec](t, "spec: {"+spec+"}")
		require.Equal(t, want, persistentDisks(&template), spec)
	}
}

func TestPower(t *testing.T) {
	const running, ended = "status: {phase: Running}", "status: {phase: Succeeded}"
	for _, test := range []struct {
		spec, instance, halted string
		starts                 bool
	}{
		{"{runStrategy: Always}", "", "{runStrategy: Halted}", true},
		{"{runStrategy: Halted}", running, "{runStrategy: Halted}", false},
		{"{running: true}", running, "{running: false}", true},
		{"{running: false}", "", "{running: false}", false},
		{"{runStrategy: Manual}", running, "{runStrategy: Halted}", true},
		{"{runStrategy: Manual}", ended, "{runStrategy: Halted}", false},
		{"{runStrategy: RerunOnFailure}", running, "{runStrategy: Halted}", true},
		{"{runStrategy: RerunOnFailure}", "", "{}", false},
	} {
		p := powerOf(parseObject(t, "spec: "+test.spec), parseObject(t, test.instance))
		require.Equal(t, test.starts, p.Starts, test)
		require.Equal(t, parse[typed.Fields](t, test.halted), typed.ToFields(p.halted()), test)
		require.Equal(t, parse[typed.Fields](t, test.spec), typed.ToFields(p.resumed()), test)
	}
}

func TestPVCsOfARestore(t *testing.T) {
	target := target{
		source: parseObject(t, "{metadata: {name: saved}, status: {restoreSize: 3Gi}}"),
		pvc: parse[corev1.PersistentVolumeClaim](t, `
metadata:
  name: root
  labels: {app: a}
  ownerReferences: [{apiVersion: v, kind: DataVolume, name: root, uid: u, controller: true}]
  annotations:
    cdi.kubevirt.io/storage.contentType: kubevirt
    cdi.kubevirt.io/storage.import.endpoint: http://images.test/a
    k8s.io/CloneRequest: a/b
    kubewright.io/capacity: 2Gi
    pv.kubernetes.io/bind-completed: "yes"
    volume.kubernetes.io/selected-node: node1
spec:
  volumeName: old
  dataSourceRef: {kind: VolumeImportSource, name: import}
  resources: {requests: {storage: 2Gi}}
status: {capacity: {storage: 1Gi}}`),
	}
	staged := target.stagedPVC()
	require.Equal(t, map[string]string{selectedNodeAnnotation: "node1"}, staged.Annotations)
	require.Empty(t, staged.Labels)
	require.Equal(t, "saved", staged.Spec.DataSource.Name)
	require.Nil(t, staged.Spec.DataSourceRef)

	restored := target.restoredPVC("new")
	require.Equal(t, map[string]string{
		contentTypeAnnotation:           "kubevirt",
		kubevirt.PopulatedForAnnotation: "root",
		selectedNodeAnnotation:          "node1",
		"kubewright.io/capacity":        "2Gi",
	}, restored.Annotations)
	require.Equal(t, target.pvc.OwnerReferences, restored.OwnerReferences)
	require.Equal(t, "3Gi", restored.Spec.Resources.Requests.Storage().String())

	previous := target.previousPVC()
	require.Equal(t, "old", previous.Spec.VolumeName)
	require.Equal(t, "1Gi", previous.Spec.Resources.Requests.Storage().String())
}

func TestSettled(t *testing.T) {
	const saving = "the storage has not finished saving it"
	for status, want := range map[string]string{
		"{}": "KubeVirt has not started on it yet",
		"{conditions: [{type: Progressing, reason: not bound}]}":            "not bound",
		"{phase: Succeeded, error: {message: full}}":                        saving + " (full)",
		"{phase: Succeeded, error: {message: VolumeSnapshots (a) missing}}": "",
		"{phase: Succeeded, readyToUse: true}":                              "",
		"{phase: Failed}":                                                   "",
	} {
		require.Equal(t, want, settled(parseObject(t, "status: "+status)).Reason, status)
	}
}

func TestCheckSameStorage(t *testing.T) {
	then := parse[corev1.PersistentVolumeClaimSpec](t, "{storageClassName: a, volumeMode: Filesystem}")
	check := func(now string) error { return checkSameStorage(parse[corev1.PersistentVolumeClaimSpec](t, now), then) }
	require.NoError(t, check("{storageClassName: a}"))
	require.ErrorContains(t, check("{storageClassName: b}"), `it has the StorageClass "b"`)
	require.ErrorContains(t, check("{storageClassName: a, volumeMode: Block}"), "volume mode Block, but")
}

// A later version of the provider must be able to finish this version's restore.
func TestJournalFormat(t *testing.T) {
	vm := parseObject(t, `metadata: {annotations: {kubewright.io/restore: '{"snapshot": "before",
  "runStrategy": "Always", "starts": true,
  "swaps": [{"staged": "s", "restored": {"spec": {"volumeName": "new"}},
  "previous": {"metadata": {"name": "p"}}, "keepPrevious": true}]}'}}`)
	want := swap{Staged: "s", KeepPrevious: true}
	want.Restored.Spec.VolumeName = "new"
	want.Previous.Name = "p"
	j, err := journalOf(vm)
	require.NoError(t, err)
	require.Equal(t, &journal{Snapshot: "before", Swaps: []swap{want}, power: power{"Always", true}}, j)

	_, err = journalOf(parseObject(t, "metadata: {annotations: {kubewright.io/restore: '{'}}"))
	require.ErrorContains(t, err, "cannot be read")
}

func TestAMACAddressMayBeSpeltAnotherWay(t *testing.T) {
	vm := parseObject(t, `spec: {template: {spec: {domain: {devices: {interfaces: [
		{name: same, macAddress: 02-00-00-00-00-0A}, {name: other, macAddress: 02-00-00-00-00-0B}]}}}}}`)
	const saved = "02:00:00:00:00:0a"
	r := restore{scope: &typed.Scope{}}
	r.warnOfChangedMACs(vm, []virtv1.Interface{{Name: "same", MacAddress: saved}, {Name: "other", MacAddress: saved}})
	require.Len(t, r.scope.Warnings, 1)
	require.Contains(t, r.scope.Warnings[0].Summary, "The interface other")
}
