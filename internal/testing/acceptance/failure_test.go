package acceptance

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// rejected is an object of the last stage but one that the server refuses.
var rejected = acctest.Deployment("web", -1, image)

func TestFailedCreateKeepsStateForDestroy(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"), rejected)
	w.ApplyFails().Has("Deployment.apps/$NS/web (test.yaml:4): spec.replicas: Invalid value (hidden): must be greater than or equal to 0")
	require.Equal(t, "tainted", w.State("test").Status)
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/c"))
}

func TestFailedCreateNeverCostsWhatWasThereOrHoldsData(t *testing.T) {
	for name, scenario := range map[string]struct{ existing, arguments, document, name string }{
		"adopted": {acctest.ConfigMap("c", "theirs"), `if_exists = "adopt"`, acctest.ConfigMap("c", "ours"), "ConfigMap/$NS/c"},
		"volume":  {"", "", acctest.Claim("data", "a"), "PersistentVolumeClaim/$NS/data"},
		"kept":    {"", `on_destroy = "keep"`, acctest.ConfigMap("c", "ours"), "ConfigMap/$NS/c"},
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			if scenario.existing != "" {
				w.Create(scenario.existing)
			}
			w.Blueprint("test", noWait+"\n"+scenario.arguments, scenario.document, rejected)
			w.ApplyFails().Has("no state was saved", scenario.name)
			require.Nil(t, w.State("test"))
			uid := w.UID(scenario.name)

			// The fix changes the set of objects, too.
			w.Blueprint("test", noWait+"\n"+scenario.arguments, scenario.document, acctest.Secret("forgotten", "1"))
			w.Apply().Has("Resumed objects")
			require.Equal(t, uid, w.UID(scenario.name))
		})
	}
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

// signalAtWrite signals an apply once the server has carried out its write of an object.
func signalAtWrite(w *acctest.Workspace, proxy *acctest.Proxy, pathSuffix string, signal syscall.Signal) acctest.Output {
	return signalAt(w, proxy, signal, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, pathSuffix) })
}

func signalAt(w *acctest.Workspace, proxy *acctest.Proxy, signal syscall.Signal, isMeant func(*http.Request) bool) acctest.Output {
	written := make(chan struct{})
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if !acctest.IsWrite(r) || !isMeant(r) {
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
	documents := []string{acctest.ConfigMap("c", "1"), acctest.Claim("data", "a"), acctest.Deployment("web", 0, image)}
	w.Blueprint("test", noWait, documents...)
	signalAtWrite(w, proxy, "/data", syscall.SIGKILL)
	require.Nil(t, w.State("test"))
	uid := w.UID(claim)
	w.Apply().Has("Resumed objects", "PersistentVolumeClaim/$NS/data")
	require.Equal(t, uid, w.UID(claim))

	// A killed update shows as drift if the change is taken back.
	w.Blueprint("test", noWait, append(documents[1:], "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: '1', added: '1'}}")...)
	signalAtWrite(w, proxy, "/c", syscall.SIGKILL)
	w.Blueprint("test", noWait, documents...)
	w.Apply().Has(".data.added was changed by kubewright")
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

func TestOnlyNotFoundMeansGone(t *testing.T) {
	for name, fault := range map[string]acctest.Interceptor{
		"forbidden": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { acctest.Refuse(w, http.StatusForbidden) },
		"server error": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			acctest.Refuse(w, http.StatusInternalServerError)
		},
		"wrong address": func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) },
		"gateway 404": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.URL.Path, "/namespaces/") {
				next = http.NotFoundHandler()
			}
			next.ServeHTTP(w, r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			proxy := w.ThroughProxy()
			w.Blueprint("test", "", acctest.Deployment("web", 0, image))
			w.Apply()
			proxy.Intercept(fault)
			w.PlanFails().Has("Cannot refresh").Lacks("missing")
			w.Run(1, "destroy", "-auto-approve", "-refresh=false")
			require.NotNil(t, w.State("test"))
		})
	}
}

func TestPassingFaultsAreRiddenOut(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	var seen sync.Map
	var faults atomic.Int32
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, again := seen.LoadOrStore(r.Method+r.URL.String(), true); again {
			next.ServeHTTP(rw, r)
			return
		}
		switch faults.Add(1) % 4 {
		case 0:
			acctest.Refuse(rw, http.StatusTooManyRequests)
		case 1:
			acctest.Refuse(rw, http.StatusServiceUnavailable)
		case 2:
			acctest.Refuse(rw, http.StatusInternalServerError)
		case 3: // The request is carried out, but the reply is lost.
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
	})
	for _, value := range []string{"1", "2"} {
		seen.Clear()
		w.Blueprint("test", "", configMaps(12, value)...)
		w.Apply()
		require.Equal(t, value, w.Field("ConfigMap/c11", ".data.key"))
	}
	w.Destroy()
	require.Empty(t, w.List("ConfigMap", "kubewright.io/owner"))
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
