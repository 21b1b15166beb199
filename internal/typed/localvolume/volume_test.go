package localvolume

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const node = `{apiVersion: v1, kind: Node, metadata: {name: node1, labels: {kubernetes.io/hostname: node1.test}},
	status: {nodeInfo: {machineID: abc}}}`

func newVolume() *Volume {
	return &Volume{
		Meta:     typed.Meta{Name: "data"},
		Host:     "node1",
		Node:     "node1",
		Path:     "/mnt/data",
		Capacity: "1Gi",
		PVC:      &PVC{PVCName: typed.PVCName{Namespace: "ns", Name: "app"}},
	}
}

// livePV returns the PersistentVolume with these further fields in its claimRef.
func livePV(phase, claimRef string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: data},
		spec: {claimRef: {namespace: ns, %s}}, status: {phase: %s}}`, claimRef, phase)
}

// hostReplying returns a Scope.Hosts whose host gives the same reply to every script.
func hostReplying(t *testing.T, reply sshtest.Reply) func(string) (*remote.Host, error) {
	h := sshtest.NewHost(t, "node1", sshtest.Fake(func(string) sshtest.Reply { return reply }))
	return func(string) (*remote.Host, error) { return h, nil }
}

func TestBuild(t *testing.T) {
	v := newVolume()
	objects := typedtest.Build(t, v, Facts{hostname: "node1.test"})
	require.Len(t, objects, 1)
	typedtest.RequireFields(t, `{local: {path: /mnt/data}, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
		persistentVolumeReclaimPolicy: Retain, claimRef: {namespace: ns, name: app},
		nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [
			{key: kubernetes.io/hostname, operator: In, values: [node1.test]}]}]}}}`,
		objects["PersistentVolume"]["spec"])

	v.PVC.Create = true
	v.Overrides = typedtest.Fields(t, "{spec: {accessModes: [ReadWriteMany]}}")
	typedtest.RequireFields(t,
		`{volumeName: data, storageClassName: "", accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}`,
		typedtest.Build(t, v, Facts{})["PersistentVolumeClaim"]["spec"])
}

func TestImportIsTheInverseOfBuild(t *testing.T) {
	want := newVolume()
	want.StorageClass = "local"
	for facts, nodes := range map[Facts][]string{{hostname: "node1.test"}: {node}, {}: nil} {
		pv, err := json.Marshal(typedtest.Build(t, want, facts)["PersistentVolume"])
		require.NoError(t, err)
		server := typedtest.Server{Objects: append(nodes, string(pv))}
		got, inv, err := Importer.Import(t.Context(), server.Scope(t), want.Meta)
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Equal(t, []object.ID{want.Main()}, inv.IDs())
	}

	server := typedtest.Server{Objects: []string{livePV("Bound", "name: app")}}
	_, _, err := Importer.Import(t.Context(), server.Scope(t), want.Meta)
	require.ErrorContains(t, err, "PersistentVolume/data is not a local volume")
}

func TestPreflight(t *testing.T) {
	for name, c := range map[string]struct {
		objects       []string
		allowDataLoss bool
		wantErr       string
	}{
		"new volume":           {objects: []string{node}},
		"missing node":         {wantErr: "Node/node1 does not exist"},
		"bound to our PVC":     {objects: []string{node, livePV("Bound", "name: app, uid: a")}},
		"reserved for another": {objects: []string{node, livePV("Available", "name: other")}},
		"bound to another": {
			objects: []string{node, livePV("Bound", "name: other, uid: a")},
			wantErr: "holds the data of PersistentVolumeClaim/ns/other",
		},
		"data loss allowed": {objects: []string{node, livePV("Bound", "name: other, uid: a")}, allowDataLoss: true},
	} {
		t.Run(name, func(t *testing.T) {
			scope := (&typedtest.Server{Objects: c.objects}).Scope(t)
			scope.AllowDataLoss = c.allowDataLoss
			facts, err := newVolume().Preflight(t.Context(), scope)
			typedtest.RequireError(t, c.wantErr, err)
			if err == nil {
				require.Equal(t, Facts{hostname: "node1.test"}, facts)
			}
		})
	}
}

func TestPreflightWarnsIfTheHostIsAnotherMachine(t *testing.T) {
	for machineID, wantWarnings := range map[string]int{"abc\n": 0, "": 0, "other\n": 1} {
		scope := (&typedtest.Server{Objects: []string{node}}).Scope(t)
		scope.Planning = false
		scope.Hosts = hostReplying(t, sshtest.Reply{Output: machineID})
		_, err := newVolume().Preflight(t.Context(), scope)
		require.NoError(t, err)
		require.Len(t, scope.Warnings, wantWarnings, machineID)
	}
}

func TestObserve(t *testing.T) {
	for name, c := range map[string]struct {
		phase     string
		checkCode int
		hostErr   error
		imported  bool
		wantDrift string
		wantErr   string
	}{
		"healthy":           {phase: "Bound"},
		"deleted PVC":       {phase: "Released", wantDrift: "PersistentVolume/data: it still refers to a deleted PVC"},
		"changed directory": {phase: "Bound", checkCode: 1, wantDrift: "directory /mnt/data"},
		"host is gone":      {phase: "Bound", hostErr: remote.ErrGone},
		"host is unknown":   {phase: "Bound", hostErr: remote.ErrUnknown, wantDrift: remote.ErrUnknown.Error()},
		"no such host":      {phase: "Bound", hostErr: errors.New("no such host"), wantErr: "no such host"},
		"guessed host":      {phase: "Bound", hostErr: errors.New("no such host"), imported: true},
	} {
		t.Run(name, func(t *testing.T) {
			scope := &typed.Scope{Hosts: hostReplying(t, sshtest.Reply{Code: c.checkCode})}
			scope.Inventory.Importing = c.imported
			if c.hostErr != nil {
				scope.Hosts = func(string) (*remote.Host, error) { return nil, c.hostErr }
			}
			pv := typedtest.Object(t, livePV(c.phase, "name: app, uid: a"))
			status, findings, err := newVolume().Observe(t.Context(), scope, pv)
			typedtest.RequireError(t, c.wantErr, err)
			require.Equal(t, Status(c.phase), status)
			require.Equal(t, c.wantDrift == "", len(findings) == 0, findings)
			require.Contains(t, fmt.Sprint(findings), c.wantDrift)
		})
	}
}

func TestDestroyChecksThatTheVolumeIsUnused(t *testing.T) {
	v := newVolume()
	pv := []object.ID{v.Main()}
	for name, c := range map[string]struct {
		pvcMetadata string
		owned       []object.ID
		wantErr     string
	}{
		"PVC remains":        {"name: app", pv, "is bound to PersistentVolumeClaim/ns/app"},
		"PVC is gone":        {"name: other", pv, ""},
		"PVC is terminating": {"name: app, deletionTimestamp: '2020-01-01T00:00:00Z'", pv, ""},
		"PVC is deleted too": {"name: app", append(pv, v.PVC.ID()), ""},
		"volume is not ours": {"name: app", nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			pvc := "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: ns, " + c.pvcMetadata + "}}"
			server := typedtest.Server{Objects: []string{livePV("Bound", "name: app, uid: a"), pvc}}
			typedtest.RequireError(t, c.wantErr, v.checkUnused(t.Context(), server.Scope(t, c.owned...)))
		})
	}
}
