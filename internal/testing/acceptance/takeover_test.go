package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	unfinished   = `.metadata.labels.kubewright\.io/unfinished`
	takenByOther = "belongs to another resource"
	replaceFirst = "lifecycle { create_before_destroy = true }\n"
)

// declarers write the resource "test" with further arguments. Each has the PVC "vm-home".
var declarers = map[string]func(w *acctest.Workspace, arguments string){
	"blueprint_resource": func(w *acctest.Workspace, arguments string) {
		w.Blueprint("test", noWait+"\n"+arguments, acctest.ConfigMap("c", "1"), acctest.PVC("vm-home", "a"))
	},
	"helm_release": func(w *acctest.Workspace, arguments string) {
		w.Chart(acctest.NewChart("1.0.0", settings, acctest.PVC("vm-home", "a")))
		w.Release("test", localChart+noWait+"\n"+arguments)
	},
	"container_vm": func(w *acctest.Workspace, arguments string) {
		w.WriteResource("container_vm", "test", fmt.Sprintf(`
			name                = "vm"
			namespace           = "$NS"
			image               = "sshd"
			ssh_authorized_keys = [%q]
			home                = { capacity = "1Gi", storage_class = "a" }
			wait                = false
			%s`, scenarioKey, arguments))
	},
}

const homeClaim = "PersistentVolumeClaim/vm-home"

// forEachType runs a test for a blueprint, a release and a typed resource.
func forEachType(t *testing.T, test func(t *testing.T, w *acctest.Workspace, kind string)) {
	t.Parallel()
	for kind := range declarers {
		t.Run(kind, func(t *testing.T) { test(t, acctest.NewWorkspace(t), kind) })
	}
}

func requireIntact(t *testing.T, w *acctest.Workspace, name, uid string) {
	t.Helper()
	require.Equal(t, uid, w.UID(name))
	require.Empty(t, w.Field(name, ".metadata.deletionTimestamp"))
}

func TestSecondStateTakesNothingOver(t *testing.T) {
	forEachType(t, func(t *testing.T, w *acctest.Workspace, kind string) {
		declarers[kind](w, "")
		w.Apply()
		uid := w.UID(homeClaim)

		second := acctest.WorkspaceOn(w.Cluster)
		proxy := second.ThroughProxy()
		declarers[kind](second, `if_exists = "adopt"`)
		second.ApplyFails().Has("Another resource owns this", takenByOther, "add a moved block", "use an import block")
		require.Empty(t, proxy.Writes())
		second.Destroy()
		requireIntact(t, w, homeClaim, uid)
		w.PlanIsEmpty()
	})
}

func TestCreateBeforeDestroyCannotReplace(t *testing.T) {
	forEachType(t, func(t *testing.T, w *acctest.Workspace, kind string) {
		declarers[kind](w, replaceFirst)
		w.Apply()
		uid := w.UID(homeClaim)
		w.ApplyFails("-replace", "kubewright_"+kind+".test").Has(takenByOther, "remove create_before_destroy")
		requireIntact(t, w, homeClaim, uid)
		w.PlanIsEmpty()

		declarers[kind](w, "")
		w.Apply()
		w.Apply("-replace", "kubewright_"+kind+".test")
		require.NotEqual(t, uid, w.UID(homeClaim))
	})
}

func TestRenamedKeyNeedsAMovedBlock(t *testing.T) {
	forEachType(t, func(t *testing.T, w *acctest.Workspace, kind string) {
		declarers[kind](w, `for_each = toset(["old"])`)
		w.Apply()
		uid := w.UID(homeClaim)
		declarers[kind](w, `for_each = toset(["new"])`)
		w.PlanFails().Has("this plan destroys the resource", "add a moved block")

		w.Write("moved.tf", fmt.Sprintf(`moved {
			from = kubewright_%[1]s.test["old"]
			to   = kubewright_%[1]s.test["new"]
		}`, kind))
		w.Apply()
		requireIntact(t, w, homeClaim, uid)
	})
}

func TestOutageIsNoProofThatAReleaseIsDead(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Chart(gate)
	w.Release("test", localChart+setKey("1"))
	first := w.Start("apply", "-auto-approve")
	w.Await("Pod/gate")

	second := acctest.WorkspaceOn(w.Cluster)
	second.Provider("kubernetes = {\n" + proxy.Settings() + "\n}")
	second.Chart(gate)
	second.Release("test", localChart+`timeouts = { create = "25s" }`)
	second.Plan("-out", "plan")

	// The outage begins once the second apply has read the revision, and it is the first to get through again.
	var began atomic.Pointer[time.Time]
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		outage := 14 * time.Second
		if acctest.IsWrite(r) {
			outage += 4 * time.Second
		}
		if since := began.Load(); since != nil && time.Since(*since) < outage {
			acctest.WriteAPIError(rw, http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(rw, r)
		if strings.Contains(r.URL.Query().Get("labelSelector"), "version=1") {
			began.CompareAndSwap(nil, new(time.Now()))
		}
	})
	second.ApplyFails("plan").Has("another operation is in progress")
	w.Helm("status", "test").Has("STATUS: pending-install")
	first.Signal(syscall.SIGINT)
	first.Wait()
}

func TestObjectsThatHelmHasTakenAreLeft(t *testing.T) {
	t.Parallel()
	take := func(w *acctest.Workspace) {
		chart := acctest.NewChart("1.0.0", acctest.ConfigMap("a", "theirs"), acctest.ConfigMap("b", "theirs"))
		w.Chart(chart.Named("theirs"))
		w.Helm("install", "theirs", "./theirs", "--take-ownership")
	}
	for name, declare := range map[string]func(w *acctest.Workspace, documents ...string){
		"blueprint": func(w *acctest.Workspace, documents ...string) { w.Blueprint("test", "", documents...) },
		"release": func(w *acctest.Workspace, documents ...string) {
			w.Chart(acctest.NewChart("1.0.0", documents...))
			w.Release("test", localChart)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			declare(w, acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1"), acctest.ConfigMap("own", "1"))
			w.Apply()
			take(w)
			w.ApplyFails().Has("taken over by the Helm release $NS/theirs", "it belongs to the Helm release $NS/theirs")
			w.Destroy().Has("were left alone")
			require.NotNil(t, w.Get("ConfigMap/b"))
			require.Nil(t, w.Get("ConfigMap/own"))

			w.Helm("uninstall", "theirs")
			w.Apply()
			take(w)
			declare(w, acctest.ConfigMap("own", "1"))
			w.Apply().Has("were left alone")
			require.NotNil(t, w.Get("ConfigMap/a"))
		})
	}
}

func TestObjectThatBecomesAHookIsNotPruned(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.ConfigMap("moving", "1")))
	w.Release("test", localChart)
	w.Apply()
	w.Chart(acctest.NewChart("2.0.0", settings, acctest.Hook("pre-upgrade", "", acctest.ConfigMap("moving", "2"))))
	w.Apply()
	require.Equal(t, "2", w.Field("ConfigMap/moving", ".data.key"))
}
