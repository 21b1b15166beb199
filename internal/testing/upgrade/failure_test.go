package upgrade

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// The API server refuses the first.
var (
	broken = acctest.Deployment("web", -1, "image: web")
	mended = acctest.Deployment("web", 0, "image: web")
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

// afterFailure runs a test for blueprints and for releases. Its destroy must then leave nothing.
func afterFailure(t *testing.T, test func(t *testing.T, w workspace, declare func(...string))) {
	t.Parallel()
	for name, declare := range declarations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			before := w.settledObjects()
			test(t, w, func(documents ...string) { declare(w, documents...) })
			w.Destroy()
			w.requireOnly(before)
		})
	}
}

func leaveTainted(t *testing.T, w workspace, declare func(...string)) {
	declare(acctest.ConfigMap("c", "1"), broken)
	w.ApplyFails()
	require.Equal(t, "tainted", w.State("test").Status)
	require.NotNil(t, w.Get("ConfigMap/c"))
	w.upgrade()
}

func TestTaintedIsDestroyed(t *testing.T) { afterFailure(t, leaveTainted) }

func TestTaintedIsMended(t *testing.T) {
	afterFailure(t, func(t *testing.T, w workspace, declare func(...string)) {
		leaveTainted(t, w, declare)
		declare(acctest.ConfigMap("c", "2"), mended)
		w.Apply()
		require.Equal(t, "2", w.Field("ConfigMap/c", ".data.key"))
		require.NotNil(t, w.Get("Deployment/web"))
	})
}

// A failed create that made a claim saves no state, and leaves its objects with the owner "none".
func TestAbandonedObjectsAreResumed(t *testing.T) {
	const (
		claim = "PersistentVolumeClaim/data"
		owner = ".metadata.labels['kubewright.io/owner']"
	)
	afterFailure(t, func(t *testing.T, w workspace, declare func(...string)) {
		declare(acctest.Claim("data", "absent"), broken)
		w.ApplyFails()
		require.Nil(t, w.State("test"))
		abandoned := claim
		if revision := "Secret/sh.helm.release.v1.test.v1"; w.Get(revision) != nil {
			abandoned = revision // A release's objects keep the id that no state has.
		}
		require.Equal(t, "none", w.Field(abandoned, owner))
		uid := w.UID(claim)

		w.upgrade()
		declare(acctest.Claim("data", "absent"), mended, acctest.Secret("added", "1"))
		w.Apply()
		require.Equal(t, uid, w.UID(claim))
		require.Equal(t, w.State("test").Attributes.ID, w.Field(claim, owner))
	})
}

func TestFailedUpdateIsFinished(t *testing.T) {
	afterFailure(t, func(t *testing.T, w workspace, declare func(...string)) {
		declare(acctest.ConfigMap("c", "1"), mended)
		w.Apply()
		uid := w.UID("ConfigMap/c")
		declare(acctest.ConfigMap("c", "2"), acctest.Secret("reverted", "1"), broken)
		w.ApplyFails()
		require.NotNil(t, w.Get("Secret/reverted"))

		w.upgrade()
		declare(acctest.ConfigMap("c", "1"), mended)
		w.Apply()
		require.Equal(t, uid, w.UID("ConfigMap/c"))
		require.Equal(t, "1", w.Field("ConfigMap/c", ".data.key"))
		require.Nil(t, w.Get("Secret/reverted"))
	})
}
