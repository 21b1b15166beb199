package typed_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func persistentVolume(phase, claimRef string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv, resourceVersion: "7"},
		spec: {claimRef: {namespace: ns, %s}}, status: {phase: %s}}`, claimRef, phase)
}

func TestIsReleased(t *testing.T) {
	require.True(t, typed.RefersToDeletedPVC(typedtest.Object(t, persistentVolume("Released", "name: a, uid: old"))))
	require.False(t, typed.RefersToDeletedPVC(typedtest.Object(t, persistentVolume("Released", "name: a"))))
	require.False(t, typed.RefersToDeletedPVC(typedtest.Object(t, persistentVolume("Bound", "name: a, uid: old"))))
}

func TestRebind(t *testing.T) {
	const pvc = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: ns, name: a, uid: new}}"
	for name, c := range map[string]struct {
		claimRef, forbidden string
		wantPatch           bool
	}{
		"deleted PVC":             {claimRef: "name: a, uid: old", wantPatch: true},
		"current PVC":             {claimRef: "name: a, uid: new"},
		"never bound":             {claimRef: "name: a"},
		"another PVC":             {claimRef: "name: b, uid: old"},
		"volume may not be read":  {claimRef: "name: a, uid: old", forbidden: "PersistentVolume"},
		"the PVC may not be read": {claimRef: "name: a, uid: old", forbidden: "PersistentVolumeClaim"},
	} {
		t.Run(name, func(t *testing.T) {
			server := typedtest.Server{
				Objects:   []string{pvc, persistentVolume("Bound", c.claimRef)},
				Forbidden: c.forbidden,
			}
			require.NoError(
				t,
				server.Scope(t).Rebind(t.Context(), "pv", typed.PVCName{Namespace: "ns", Name: "a"}.ID()),
			)
			if !c.wantPatch {
				require.Empty(t, server.Patches)
				return
			}
			require.Len(t, server.Patches, 1)
			require.YAMLEq(t,
				`{metadata: {resourceVersion: "7"}, spec: {claimRef: {uid: null, resourceVersion: null}}}`,
				server.Patches[0])
		})
	}
}

func TestCanExpand(t *testing.T) {
	classes := []string{
		"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: grows}, allowVolumeExpansion: true}",
		"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fixed}}",
	}
	for _, c := range []struct {
		class, forbidden string
		want             bool
	}{
		{class: "grows", want: true},
		{class: "fixed"},
		{class: "absent"},
		{class: ""},
		{class: "fixed", forbidden: "StorageClass", want: true},
	} {
		server := typedtest.Server{Objects: classes, Forbidden: c.forbidden}
		got, err := server.Scope(t).CanExpand(t.Context(), c.class)
		require.NoError(t, err)
		require.Equal(t, c.want, got, c)
	}
}
