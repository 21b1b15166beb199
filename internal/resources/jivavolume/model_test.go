package jivavolume

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/modeltest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

var arguments = attr.Arguments{"name": "db", "capacity": "2Gi", "claim": attr.Arguments{"name": "data"}}

func newModel(t *testing.T, changes attr.Arguments) *model {
	return modeltest.Read[model](t, New(), modeltest.With(arguments, changes))
}

func TestReconcilerFillsInDefaults(t *testing.T) {
	got, err := newModel(t, attr.Arguments{"namespace": "ns"}).Reconciler(t.Context(), nil)
	require.NoError(t, err)
	require.Equal(t, &jiva.Volume{
		Meta:         typed.Meta{Namespace: "ns", Name: "db"},
		Capacity:     2,
		Replicas:     3,
		ReplicaClass: "openebs-hostpath",
		Filesystem:   "ext4",
		PVC:          &jiva.PVC{PVCName: typed.PVCName{Namespace: "ns", Name: "data"}, StorageClass: "jiva-db"},
	}, got)
}

func TestReconcilerAndImportAreInverses(t *testing.T) {
	want := &jiva.Volume{
		Meta:          typed.Meta{Namespace: "default", Name: "db"},
		Capacity:      5,
		Replicas:      1,
		ReplicaClass:  "fast",
		Block:         true,
		Filesystem:    "xfs",
		Policy:        typed.Fields{"priorityClassName": "high"},
		PVC:           &jiva.PVC{PVCName: typed.PVCName{Namespace: "app", Name: "other"}, StorageClass: ""},
		PinnedVersion: "3.5.0",
	}
	got, err := newModel(t, importArguments(want)).Reconciler(t.Context(), nil)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestRequiresReplace(t *testing.T) {
	for _, c := range []struct {
		argument string
		value    any
		// reason is empty for a change in place.
		reason string
	}{
		{"capacity", "3Gi", ""},
		{"capacity", "2048Mi", ""},
		{"capacity", "1Gi", "cannot shrink"},
		{"replicas", 3, ""},
		{"replicas", 2, "cannot have fewer replicas"},
		{"replica_storage_class", "other", "cannot move from the class openebs-hostpath"},
		{"policy", attr.Arguments{"priorityClassName": "high"}, "reads a policy only when it creates the volume"},
		{"volume_mode", "Block", "mode cannot change"},
		{"fs_type", "xfs", "cannot change from ext4"},
		{"claim", attr.Arguments{"name": "other"}, "stays bound to PersistentVolumeClaim/default/data"},
	} {
		got := newModel(t, attr.Arguments{c.argument: c.value}).RequiresReplace(t.Context(), newModel(t, nil), false)
		if c.reason == "" {
			require.Empty(t, got, c)
			continue
		}
		require.Len(t, got, 1, c)
		require.Equal(t, c.argument, got[0].Argument)
		require.Contains(t, got[0].Reason, c.reason)
	}
}

func TestUnknownValuesReplaceNothing(t *testing.T) {
	m := newModel(t, nil)
	m.Capacity = types.StringUnknown()
	m.Replicas = types.Int64Unknown()
	require.Empty(t, m.RequiresReplace(t.Context(), newModel(t, attr.Arguments{"replicas": 5}), false))
}

func TestPolicyIsComparedOnlyIfTheImportReadIt(t *testing.T) {
	m := newModel(t, attr.Arguments{"policy": attr.Arguments{"priorityClassName": "high"}})
	require.Empty(t, m.RequiresReplace(t.Context(), newModel(t, nil), true))
	objects := map[string]string{"JivaVolumePolicy.openebs.io/default/db": ""}
	require.Len(t, m.RequiresReplace(t.Context(), newModel(t, attr.Arguments{"objects": objects}), true), 1)
}

func TestPlanKeepsTheTargetUnlessThereIsDrift(t *testing.T) {
	prior := newModel(t, attr.Arguments{"target_portal": "192.0.2.1:3260", "iqn": "iqn.db"})
	m := newModel(t, nil)
	m.PlanComputed(nil, newModel(t, nil), prior)
	require.Equal(t, prior.TargetPortal, m.TargetPortal)
	require.Equal(t, prior.IQN, m.IQN)
	require.True(t, m.OperatorVersion.IsUnknown())

	m.PlanComputed(nil, newModel(t, nil), nil)
	require.True(t, m.TargetPortal.IsUnknown())
	require.True(t, m.IQN.IsUnknown())
}

func TestRefreshDoesNotPinTheVersionOfAnImport(t *testing.T) {
	m := newModel(t, nil)
	m.SetStatus(jiva.Status{Version: "3.6.0", Phase: "Ready"}, attr.Observer{Refresh: true})
	require.True(t, m.OperatorVersion.IsNull())
	require.Equal(t, "Ready", m.Phase.ValueString())

	m.OperatorVersion = types.StringValue("3.5.0")
	m.SetStatus(jiva.Status{Version: "3.6.0"}, attr.Observer{Refresh: true})
	require.Equal(t, "3.6.0", m.OperatorVersion.ValueString())
}
