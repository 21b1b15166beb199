package upgrade

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// The API server rejects a negative replica count.
var (
	invalid = acctest.Deployment("web", -1, "image: web")
	valid   = acctest.Deployment("web", 0, "image: web")
)

// declarations write the resource "test" with these documents.
var declarations = map[string]func(w workspace, documents ...string){
	"blueprint": func(w workspace, documents ...string) {
		w.Blueprint("test", "wait = false", documents...)
	},
	"release": func(w workspace, documents ...string) {
		w.Chart(acctest.NewChart("1.0.0", documents...))
		w.Release("test", "chart = \"./app\"\nwait = false")
	},
}

// forEachType runs a test with a blueprint and with a Helm release. A final destroy must leave nothing.
func forEachType(t *testing.T, test func(t *testing.T, w workspace, declare func(...string))) {
	t.Parallel()
	for name, declare := range declarations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			before := w.stableObjects()
			test(t, w, func(documents ...string) { declare(w, documents...) })
			w.Destroy()
			w.requireOnly(before)
		})
	}
}

func leaveTainted(t *testing.T, w workspace, declare func(...string)) {
	declare(acctest.ConfigMap("c", "1"), invalid)
	w.ApplyFails()
	require.Equal(t, "tainted", w.State("test").Status)
	require.NotNil(t, w.Get("ConfigMap/c"))
	w.upgrade()
}

func TestTaintedIsDestroyed(t *testing.T) { forEachType(t, leaveTainted) }

func TestTaintedIsReplaced(t *testing.T) {
	forEachType(t, func(t *testing.T, w workspace, declare func(...string)) {
		leaveTainted(t, w, declare)
		declare(acctest.ConfigMap("c", "2"), valid)
		w.Apply()
		require.Equal(t, "2", w.Field("ConfigMap/c", ".data.key"))
		require.NotNil(t, w.Get("Deployment/web"))
	})
}

// A failed create that created a PVC saves no state, and leaves its objects with the owner "none".
func TestAbandonedObjectsAreResumed(t *testing.T) {
	const (
		pvc   = "PersistentVolumeClaim/data"
		owner = ".metadata.labels['kubewright.io/owner']"
	)
	forEachType(t, func(t *testing.T, w workspace, declare func(...string)) {
		declare(acctest.PVC("data", "absent"), invalid)
		w.ApplyFails()
		require.Nil(t, w.State("test"))
		abandoned := pvc
		const revision = "Secret/sh.helm.release.v1.test.v1"
		if w.Get(revision) != nil {
			abandoned = revision // A Helm release changes the owner only on its storage Secret.
		}
		require.Equal(t, "none", w.Field(abandoned, owner))
		uid := w.UID(pvc)

		w.upgrade()
		declare(acctest.PVC("data", "absent"), valid, acctest.Secret("added", "1"))
		w.Apply()
		require.Equal(t, uid, w.UID(pvc))
		require.Equal(t, w.State("test").Attributes.ID, w.Field(pvc, owner))
	})
}

func TestFailedUpdateIsFinished(t *testing.T) {
	forEachType(t, func(t *testing.T, w workspace, declare func(...string)) {
		declare(acctest.ConfigMap("c", "1"), valid)
		w.Apply()
		uid := w.UID("ConfigMap/c")
		declare(acctest.ConfigMap("c", "2"), acctest.Secret("reverted", "1"), invalid)
		w.ApplyFails()
		require.NotNil(t, w.Get("Secret/reverted"))

		w.upgrade()
		declare(acctest.ConfigMap("c", "1"), valid)
		w.Apply()
		require.Equal(t, uid, w.UID("ConfigMap/c"))
		require.Equal(t, "1", w.Field("ConfigMap/c", ".data.key"))
		require.Nil(t, w.Get("Secret/reverted"))
	})
}
