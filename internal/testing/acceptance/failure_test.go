package acceptance

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// rejected is a workload that the API server rejects, after the objects of earlier stages were applied.
var rejected = acctest.Deployment("web", -1, image)

func TestFailedCreateKeepsStateForDestroy(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"), rejected)
	w.ApplyFails().Has("Deployment.apps/$NS/web (test.yaml:4): " +
		"spec.replicas: Invalid value: -1: must be greater than or equal to 0")
	require.Equal(t, "tainted", w.State("test").Status)
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/c"))
}

func TestFailedUpdateIsPlannedAgainAndPrunesNothing(t *testing.T) {
	w := acctest.NewWorkspace(t)
	original := []string{acctest.ConfigMap("changed", "1"), acctest.ConfigMap("old", "1")}
	w.Blueprint("test", "", original...)
	w.Apply()
	w.Blueprint("test", "", acctest.ConfigMap("changed", "2"), acctest.ConfigMap("new", "1"), rejected)
	w.ApplyFails()
	require.NotNil(t, w.Get("ConfigMap/old"))
	w.Plan().Has("the last apply did not finish", `+ "Deployment.apps/$NS/web"`, `- "ConfigMap/$NS/old"`)

	// Going back undoes the half that was done.
	w.Blueprint("test", "", original...)
	w.Apply().Has(`~ "ConfigMap/$NS/changed"`, `- "ConfigMap/$NS/new"`)
	require.Equal(t, "1", w.Field("ConfigMap/changed", ".data.key"))
	require.Nil(t, w.Get("ConfigMap/new"))
}

// signalAtWrite signals an apply once the server has stored its write of an object.
func signalAtWrite(w *acctest.Workspace, proxy *acctest.Proxy, suffix string, signal syscall.Signal) acctest.Output {
	return signalAt(w, proxy, signal, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, suffix) })
}

func signalAt(
	w *acctest.Workspace, proxy *acctest.Proxy, signal syscall.Signal, matches func(*http.Request) bool,
) acctest.Output {
	written := make(chan struct{})
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if !acctest.IsWrite(r) || !matches(r) {
			next.ServeHTTP(rw, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		close(written)
		<-r.Context().Done()
	})
	defer proxy.Intercept(nil)
	apply := w.Start("apply", "-auto-approve")
	<-written
	apply.Signal(signal)
	output, _ := apply.Wait()
	return output
}

func TestKilledApplyIsFinishedByTheNext(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	documents := []string{acctest.ConfigMap("c", "1"), acctest.PVC("data", "a"), acctest.Deployment("web", 0, image)}
	w.Blueprint("test", noWait, documents...)
	signalAtWrite(w, proxy, "/data", syscall.SIGKILL)
	require.Nil(t, w.State("test"))
	uid := w.UID(claim)
	w.Apply().Has("Resumed objects", "PersistentVolumeClaim/$NS/data")
	require.Equal(t, uid, w.UID(claim))

	// A killed update shows as drift if the change is taken back.
	const extended = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: '1', added: '1'}}"
	w.Blueprint("test", noWait, append(documents[1:], extended)...)
	signalAtWrite(w, proxy, "/c", syscall.SIGKILL)
	w.Blueprint("test", noWait, documents...)
	w.Apply().Has(".data.added was changed by an earlier apply of this resource")
	require.JSONEq(t, `{"key": "1"}`, w.Field("ConfigMap/c", ".data"))
}

func TestInterruptedWriteIsFoundByDestroy(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	signalAtWrite(w, proxy, "/c", syscall.SIGINT).Has("ConfigMap/$NS/c")
	require.NotNil(t, w.Get("ConfigMap/c"))
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/c"))
}

func TestKeepHoldsAfterAFailedUpdate(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Apply()
	w.Blueprint("test", `on_destroy = "keep"`, acctest.ConfigMap("c", "1"), rejected)
	w.ApplyFails()
	w.Destroy()
	require.NotNil(t, w.Get("ConfigMap/c"))
}

func TestFailedRefreshOrDestroyKeepsTheResourceInState(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Run(0, "apply", "-auto-approve")
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(rw, r) })
	w.PlanFails().Has("Cannot refresh").Lacks("missing")
	w.Run(1, "destroy", "-auto-approve", "-refresh=false").Has("Cannot delete")
	require.NotNil(t, w.State("test"))
}

func TestFailedCreateOfAVolumeIsNotTainted(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", noWait, acctest.PVC("data", "a"), rejected)
	w.ApplyFails().Has("no state was saved", "PersistentVolumeClaim/$NS/data")
	require.Nil(t, w.State("test"))
}
