package jiva

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func newServer(objects ...string) *typedtest.Server {
	return &typedtest.Server{CustomKinds: []schema.GroupVersionKind{volumeKind, policyKind}, Objects: objects}
}

// liveVolume returns a healthy JivaVolume that matches newVolume, with pairs of old and new text replaced.
func liveVolume(replacements ...string) string {
	return strings.NewReplacer(replacements...).Replace(`{apiVersion: openebs.io/v1, kind: JivaVolume,
		metadata: {namespace: ns, name: db, labels: {openebs.io/persistent-volume: db}},
		spec: {accessType: mount, capacity: 2Gi, policy: {replicaSC: fast, target: {replicationFactor: 2}},
			iscsiSpec: {targetIP: "fd00::1", targetPort: 3260, iqn: iqn.db}},
		versionDetails: {desired: 3.6.0},
		status: {phase: Ready, status: RW, replicaCount: 2, replicaStatus: [{mode: RW}, {mode: RW}]}}`)
}

func livePV(capacity string) string {
	return `{apiVersion: v1, kind: PersistentVolume, metadata: {name: db}, spec: {capacity: {storage: ` + capacity + `},
		csi: {driver: jiva.csi.openebs.io, volumeHandle: db}, claimRef: {namespace: app, name: data}}}`
}

func livePVC(request, phase string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: app, name: data},
		spec: {resources: {requests: {storage: %s}}}, status: {phase: %s}}`, request, phase)
}

func TestPreflightRejects(t *testing.T) {
	const staleService = `{apiVersion: v1, kind: Service,
		metadata: {namespace: ns, name: stale, labels: {openebs.io/persistent-volume: db}}}`
	smaller := liveVolume("2Gi", "1Gi")
	for want, objects := range map[string][]string{
		"JivaVolume.openebs.io/other/db has the same name":         {liveVolume("namespace: ns", "namespace: other")},
		"PersistentVolume/db has another capacity":                 {livePV("1Gi")},
		"an earlier volume of this name has left Service/ns/stale": {staleService},
		"has the access type block":                                {liveVolume("mount", "block")},
		"stores its replicas in the class slow":                    {liveVolume("fast", "slow")},
		"has 3 replicas, and cannot have fewer":                    {liveVolume("Factor: 2", "Factor: 3")},
		"can grow only through a bound PVC":                        {smaller},
		"cannot grow until it is bound":                            {smaller, livePVC("1Gi", "Pending")},
		"lacks allowVolumeExpansion: true":                         {smaller, livePVC("1Gi", "Bound")},
	} {
		v := newVolume()
		v.PVC.StorageClass = "other"
		_, err := v.Preflight(t.Context(), newServer(objects...).Scope(t))
		require.ErrorContains(t, err, want)
	}
	_, err := newVolume().Preflight(t.Context(), new(typedtest.Server).Scope(t))
	require.ErrorContains(t, err, "Jiva 3.1 or later is not installed")
}

func TestPreflightAccepts(t *testing.T) {
	for name, c := range map[string]struct {
		objects      []string
		wantRequest  Gibibytes
		wantWarnings int
	}{
		"new volume":                  {},
		"matching PersistentVolume":   {objects: []string{livePV("2Gi")}},
		"new policy before bootstrap": {objects: []string{liveVolume("fast", "slow", "Ready", "Failed")}},
		"growth in the managed class": {[]string{liveVolume("2Gi", "1Gi"), livePVC("1Gi", "Bound")}, 1, 0},
		"volume was expanded by hand": {[]string{liveVolume("2Gi", "3Gi"), livePVC("3Gi", "Bound")}, 3, 1},
		"replicas were added by hand": {[]string{liveVolume("Factor: 2", "Factor: 3")}, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVolume()
			v.PinnedVersion = "3.5.0"
			scope := newServer(c.objects...).Scope(t, v.Main())
			facts, err := v.Preflight(t.Context(), scope)
			require.NoError(t, err)
			require.Equal(t, Facts{operatorVersion: "3.5.0", pvcRequest: c.wantRequest}, facts)
			require.Len(t, scope.Warnings, c.wantWarnings)
		})
	}
}

func TestMountingPods(t *testing.T) {
	pod := func(namespace, name, pvc string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s},
			spec: {volumes: [{persistentVolumeClaim: {claimName: %s}}]}}`, namespace, name, pvc)
	}
	unrelatedPV := strings.NewReplacer("db", "other", "data", "other").Replace(livePV("1Gi"))
	server := newServer(livePV("2Gi"), unrelatedPV,
		pod("app", "user", "data"), pod("app", "a", "other"), pod("ns", "b", "data"))
	v := newVolume()
	pods, err := v.mountingPods(t.Context(), server.Scope(t))
	require.NoError(t, err)
	require.Equal(t, []object.ID{{Kind: "Pod", Namespace: "app", Name: "user"}}, typed.IDsOf(pods))

	require.ErrorContains(t, v.checkTerminating(pods), "is mounted by Pod/app/user")
	pods[0].SetDeletionTimestamp(new(metav1.Now()))
	require.NoError(t, v.checkTerminating(pods))
}
