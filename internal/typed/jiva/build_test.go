package jiva

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func newVolume() *Volume {
	return &Volume{
		Meta:         typed.Meta{Namespace: "ns", Name: "db"},
		Capacity:     2,
		Replicas:     2,
		ReplicaClass: "fast",
		Filesystem:   "xfs",
		PVC:          &PVC{PVCName: typed.PVCName{Namespace: "app", Name: "data"}, StorageClass: "jiva-db"},
	}
}

func TestParseCapacity(t *testing.T) {
	for text, want := range map[string]Gibibytes{"4Gi": 4, "2048Mi": 2, "1Ti": 1024} {
		got, err := ParseCapacity(text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, text := range []string{"5G", "1.5Gi", "0", "-1Gi", "5GB", ""} {
		_, err := ParseCapacity(text)
		require.ErrorContains(t, err, "a whole number of gibibytes", text)
	}
	require.Equal(t, Gibibytes(5), volumeCapacity(typedtest.Object(t, "{spec: {capacity: 5G}}")))
}

func TestBuild(t *testing.T) {
	v := newVolume()
	v.Policy = typedtest.Fields(t, "{target: {disableMonitor: true}, replica: {nodeSelector: {}}}")
	objects := typedtest.Build(t, v, Facts{operatorVersion: "3.6.0", pvcRequest: 3})

	typedtest.RequireFields(t, `{replicaSC: fast, serviceAccountName: default,
		target: {replicationFactor: 2, disableMonitor: true}, replica: {}}`,
		objects["JivaVolumePolicy"]["spec"])
	typedtest.RequireFields(t, `{apiVersion: openebs.io/v1, kind: JivaVolume,
		metadata: {namespace: ns, name: db, annotations: {openebs.io/volume-policy: db},
			labels: {openebs.io/persistent-volume: db, openebs.io/component: jiva-volume}},
		spec: {pv: db, capacity: 2Gi, accessType: mount},
		versionDetails: {desired: 3.6.0, status: {current: 3.6.0, dependentsUpgraded: true}}}`,
		objects["JivaVolume"])
	require.Equal(t, true, objects["StorageClass"]["allowVolumeExpansion"])
	typedtest.RequireFields(t, `{csi: {driver: jiva.csi.openebs.io, volumeHandle: db, fsType: xfs},
		capacity: {storage: 2Gi}, claimRef: {namespace: app, name: data}, accessModes: [ReadWriteOnce],
		storageClassName: jiva-db, volumeMode: Filesystem, persistentVolumeReclaimPolicy: Retain}`,
		objects["PersistentVolume"]["spec"])
	typedtest.RequireFields(t, `{volumeName: db, resources: {requests: {storage: 3Gi}}, accessModes: [ReadWriteOnce],
		storageClassName: jiva-db, volumeMode: Filesystem}`,
		objects["PersistentVolumeClaim"]["spec"])
}

func TestBuildOrdersTheObjects(t *testing.T) {
	for want, change := range map[string]func(*Volume){
		"JivaVolumePolicy JivaVolume StorageClass PersistentVolume PersistentVolumeClaim": func(*Volume) {},
		"JivaVolumePolicy JivaVolume PersistentVolume PersistentVolumeClaim": func(v *Volume) {
			v.PVC.StorageClass = "other"
		},
		"JivaVolumePolicy JivaVolume": func(v *Volume) { v.PVC = nil },
	} {
		v := newVolume()
		change(v)
		desired, err := v.Build(Facts{})
		require.NoError(t, err)
		byWave := make([]string, len(desired.Objects))
		for _, o := range desired.Objects {
			byWave[o.Wave] = o.Object.GetKind()
		}
		require.Equal(t, want, strings.Join(byWave, " "))
	}
}

func TestBuildRejectsFieldsThatHaveNoEffect(t *testing.T) {
	for _, c := range []struct{ overrides, policy, want string }{
		{"{spec: {policy: {}}}", "{}", "overrides: the operator overwrites or ignores spec.policy"},
		{"{spec: {capacity: 1Gi}}", "{}", "overrides: the operator overwrites or ignores spec.capacity"},
		{"{}", "{replicaSC: a}", "policy: it cannot set"},
		{"{}", "{target: {replicationFactor: 1}}", "policy: it cannot set"},
	} {
		v := newVolume()
		v.Overrides = typedtest.Fields(t, c.overrides)
		v.Policy = typedtest.Fields(t, c.policy)
		_, err := v.Build(Facts{})
		require.ErrorContains(t, err, c.want)
	}
}

func TestImportIsTheInverseOfBuild(t *testing.T) {
	// An import reads only the fields of a policy that a field manager has set.
	managedFields := typedtest.Fields(t, `{metadata: {managedFields: [{manager: kubewright, operation: Apply,
		fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:replicaSC": {}, "f:serviceAccountName": {},
		"f:target": {"f:replicationFactor": {}, "f:disableMonitor": {}}}}}]}}`)
	for name, change := range map[string]func(*Volume){
		"defaults":       func(*Volume) {},
		"policy":         func(v *Volume) { v.Policy = typedtest.Fields(t, "{target: {disableMonitor: true}}") },
		"pinned version": func(v *Volume) { v.PinnedVersion = "3.5.0" },
		"block": func(v *Volume) {
			v.Block = true
			v.Filesystem = ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := newVolume()
			want.Policy = typed.Fields{}
			change(want)
			objects := typedtest.Build(t, want, Facts{})
			object.Merge(objects["JivaVolumePolicy"], managedFields)
			server := newServer()
			for _, content := range objects {
				text, err := json.Marshal(content)
				require.NoError(t, err)
				server.Objects = append(server.Objects, string(text))
			}
			got, inv, err := Importer.Import(t.Context(), server.Scope(t), want.Meta)
			require.NoError(t, err)
			require.Equal(t, want, got)
			require.Len(t, inv.Records, len(objects))
		})
	}
}

func TestImmutableChanges(t *testing.T) {
	for _, c := range []struct {
		change           func(v, old *Volume)
		argument, reason string
	}{
		{func(v, _ *Volume) { v.Capacity = 1 }, "capacity", "cannot shrink"},
		{func(_, old *Volume) {
			old.PVC = nil
			old.Capacity = 1
		}, "capacity", "grows only through a bound PVC"},
		{func(v, _ *Volume) { v.Replicas = 1 }, "replicas", "cannot have fewer replicas"},
		{func(v, _ *Volume) { v.ReplicaClass = "b" }, "replica_storage_class", "cannot move from the class fast"},
		{func(v, _ *Volume) { v.Policy = typed.Fields{"a": 1} }, "policy", "reads a policy only when it creates"},
		{func(v, _ *Volume) { v.Block = true }, "volume_mode", "mode cannot change"},
		{func(v, _ *Volume) { v.Filesystem = "ext4" }, "fs_type", "cannot change from xfs"},
		{func(v, _ *Volume) { v.PVC.Name = "b" }, "claim", "stays bound to PersistentVolumeClaim/app/data"},
		{func(v, _ *Volume) { v.PVC = nil }, "claim", "stays bound to PersistentVolumeClaim/app/data"},
		{change: func(v, _ *Volume) { v.Capacity = 3 }},
		{change: func(v, _ *Volume) { v.Replicas = 3 }},
		{change: func(v, _ *Volume) { v.Policy = typed.Fields{} }},
		{change: func(v, _ *Volume) {
			v.Policy = typed.Fields{"target": typed.Fields{"nodeSelector": typed.Fields{}}}
		}},
		{change: func(_, old *Volume) { old.PVC = nil }},
	} {
		v := newVolume()
		old := newVolume()
		c.change(v, old)
		reasons := v.ImmutableChanges(old)
		require.Contains(t, reasons[c.argument], c.reason)
		delete(reasons, c.argument)
		require.Empty(t, reasons)
	}
}
