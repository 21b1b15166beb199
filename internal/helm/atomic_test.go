package helm_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestFailedInstallIsSavedEvenIfItsHistoryCannotBeRead(t *testing.T) {
	r := newRelease(t, chartOf(settings))
	proxy := r.ThroughProxy()
	var written atomic.Bool
	proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if written.Load() && request.Method == http.MethodGet && strings.HasSuffix(request.URL.Path, "/secrets") {
			acctest.WriteAPIError(w, http.StatusForbidden)
			return
		}
		if acctest.IsWrite(request) && strings.HasSuffix(request.URL.Path, "/settings") {
			written.Store(true)
		}
		next.ServeHTTP(w, request)
	})
	r.TryApply().FailedWith("reading the history")
	require.True(t, r.IsInState())

	proxy.Intercept(nil)
	r.Destroy()
	require.Nil(t, r.Get("ConfigMap/settings"))
}

func TestFailedInstallWithAVolumeIsResumed(t *testing.T) {
	for _, isAtomic := range []bool{false, true} {
		t.Run(fmt.Sprint("atomic=", isAtomic), func(t *testing.T) {
			r := newRelease(t, chartOf(acctest.PVC("data", "a"), breakable))
			r.Wait = false
			r.Spec.Atomic = isAtomic
			r.SetKey("broken")
			r.TryApply().FailedWith("no state was saved")
			require.False(t, r.IsInState())
			uid := r.UID(pvc)

			r.SetKey("good")
			r.Apply().Has("Resumed a release")
			require.Equal(t, uid, r.UID(pvc))
		})
	}
}

func TestAtomicUninstallsAFailedInstall(t *testing.T) {
	r := newRelease(t, chartOf(settings, breakable))
	r.Spec.Atomic = true
	r.SetKey("broken")
	r.TryApply().FailedWith("spec.replicas", "the release was uninstalled")
	require.False(t, r.IsInState())
	require.Nil(t, r.Get("ConfigMap/settings"))
	require.Zero(t, r.Revisions())
}

func TestAtomicRollsBackAfterATimeoutAndLeavesNewVolumes(t *testing.T) {
	r := newRelease(t, chartOf(settings))
	r.Spec.Atomic = true
	r.SetKey("good")
	r.Apply()

	neverReady := acctest.Deployment("web", 1, "image: absent, imagePullPolicy: Never")
	r.SetChart(chartOf(settings, acctest.PVC("data", "a"), acctest.Secret("new", "1"), neverReady))
	r.SetKey("slow")
	r.IgnoreReplicas()
	r.Timeout = 5 * time.Second
	report := r.TryApply().FailedWith("Deployment.apps/$NS/web", "rolled back to revision 1")
	report.Has("left new objects that hold data PersistentVolumeClaim/$NS/data")
	require.Equal(t, "good", r.Key())
	require.Nil(t, r.Get("Secret/new"))
	require.Equal(t, r.Inventory.Owner, ownership.OwnerOf(r.Get(pvc)))
	r.CLI.Helm("history", "test").Has("failed", "Rollback to 1")
	r.requirePlanned(r.TryPlan().Succeeded(), "update ConfigMap/$NS/settings")
}

func TestAtomicNeverUninstallsInAnUpdate(t *testing.T) {
	r := newRelease(t, chartOf(acctest.PVC("data", "a"), breakable))
	r.Wait = false
	r.Apply()
	uid := r.UID(pvc)

	r.Delete("Secret/sh.helm.release.v1.test.v1")
	r.Spec.Atomic = true
	r.SetKey("broken")
	r.TryApply().FailedWith("was not uninstalled")
	require.Equal(t, uid, r.UID(pvc))
}
