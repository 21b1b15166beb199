package acceptance

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const shortTimeouts = `timeouts = { create = "8s", update = "8s", delete = "12s" }`

func TestWaitForPods(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.NeedsNodes()
	for _, tag := range []string{"nginx:1.19.0", "nginx:1.19.3"} {
		w.Blueprint("test", `delete_options = { propagation_policy = "Foreground" }`,
			acctest.Deployment("web", 2, fmt.Sprintf("image: %q, readinessProbe: {httpGet: {port: 80}, periodSeconds: 1}", tag)),
			acctest.Job("once", "sleep 1", ""))
		w.Run(0, "apply", "-auto-approve")
		require.Equal(t, "2", w.Field(web, ".status.updatedReplicas"))
		require.Equal(t, "2", w.Field(web, ".status.readyReplicas"))
		require.Equal(t, "1", w.Field("Job/once", ".status.succeeded"))
	}
	w.PlanIsEmpty()
	w.Destroy()
	require.Empty(t, w.List("Pod", ""))
}

func TestOrphanPropagation(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", `delete_options = { propagation_policy = "Orphan", grace_period_seconds = 0 }`, acctest.ConfigMap("parent", "1"))
	w.Apply()
	w.Create(acctest.ConfigMap("child, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: parent, uid: "+w.UID("ConfigMap/parent")+"}]", "1"))
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/parent"))
	require.Empty(t, w.Field("ConfigMap/child", ".metadata.ownerReferences"))
}

func TestWaitForConditionPathAndOutput(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	w.Blueprint("test", noWait+`
		wait_for = [{ condition = "Available" }, { path = ".status.phase", value = "Up" }]
		outputs  = { address = { path = ".status.address" }, ports = { path = ".status.ports" } }`, acctest.Widget("w", "{}"))
	apply := w.Start("apply", "-auto-approve")
	w.Await(widget)
	w.Edit(widget, "{status: {phase: Up, conditions: [{type: Available, status: 'True'}]}}")
	w.Edit(widget, "{status: {address: first, ports: [80, 443]}}")
	output, _ := apply.Wait()
	output.Has("Apply complete")
	require.Equal(t, map[string]string{"address": "first", "ports": "[80,443]"}, w.State("test").Attributes.Results)

	w.Edit(widget, "{status: {address: second}}")
	w.Apply().Has("0 changed")
	require.Equal(t, "second", w.State("test").Attributes.Results["address"])
}

func TestLostLabelIsNotTakenForDeletion(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy, watching := w.ThroughProxy(), make(chan struct{})
	noteWatch := sync.OnceFunc(func() { close(watching) })
	proxy.Intercept(func(response http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("watch") {
			noteWatch()
		}
		next.ServeHTTP(response, r)
	})
	w.Blueprint("test", `wait_for = [for name in ["a", "b"] : { object = "ConfigMap/${name}", path = ".data.done", value = "yes" }]`,
		acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1"))
	apply := w.Start("apply", "-auto-approve")
	select {
	case <-watching:
	case <-time.After(time.Minute):
		t.Fatal("the apply never watched")
	}
	w.Edit("ConfigMap/a", "{metadata: {labels: {kubewright.io/owner: null}}}")
	w.Edit("ConfigMap/a", "{data: {done: 'yes'}}")
	w.Edit("ConfigMap/b", "{data: {done: 'yes'}}")
	output, _ := apply.Wait()
	output.Has("Apply complete")
}

func TestWaitRunsOut(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	declare := func(status string) {
		w.Blueprint("test", shortTimeouts+"\nwait_for = [{ object = \"Widget/w\", condition = \"Available\" }]", acctest.Widget("w", "{}, status: "+status))
	}
	declare("{}")
	apply := w.Start("apply", "-auto-approve")
	w.Await(widget)
	w.Edit(widget, "{status: {conditions: [{type: Available, status: 'False', reason: NoFuel, message: the tank is empty}]}}")
	output, _ := apply.Wait()
	output.Has("timed out waiting for: Widget.$NS.test/$NS/w: condition Available is False (NoFuel): the tank is empty")

	declare("{conditions: [{type: Available, status: 'True'}]}")
	w.Apply().Has("is tainted, so").Lacks("would fail")

	// After an update that timed out, the plan is not empty although nothing is left to write.
	declare("{conditions: [{type: Available, status: 'False'}]}")
	w.ApplyFails().Has("timed out")
	w.Plan().Has("the last apply did not finish")
}

func TestFailedWaitSaysWhy(t *testing.T) {
	for name, scenario := range map[string]struct {
		document string
		says     []string
	}{
		"missing secret": {
			acctest.Deployment("web", 1, image+", envFrom: [{secretRef: {name: absent}}]"),
			[]string{"timed out", "Deployment.apps/$NS/web", "pod web-", `container app: CreateContainerConfigError: secret "absent" not found`, "Warning Failed"},
		},
		"unschedulable": {
			acctest.Deployment("web", 1, image+", resources: {requests: {cpu: 999}}"),
			[]string{"timed out", "Unschedulable", "Insufficient cpu", "Warning FailedScheduling"},
		},
		"no pod at all": {
			acctest.Deployment("web", 1, image) + "\n      serviceAccountName: absent",
			[]string{"timed out", "ReplicaFailure", `serviceaccount "absent" not found`},
		},
		"invalid image": {
			acctest.Deployment("web", 1, "image: NOT/valid:!"),
			[]string{"will not recover", "InvalidImageName"},
		},
		"failed job": {
			acctest.Job("once", "exit 3", ""),
			[]string{"will not recover", "Job.batch/$NS/once", "BackoffLimitExceeded", "exit code 3"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.NeedsNodes()
			timeouts := `timeouts = { create = "20s" }`
			if scenario.says[0] != "timed out" {
				timeouts = ""
			}
			w.Blueprint("test", timeouts, scenario.document)
			w.ApplyFails().Has(scenario.says...)
		})
	}
}

func TestCtrlCStopsAWait(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	watching := make(chan struct{})
	signal := sync.OnceFunc(func() { close(watching) })
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("watch") {
			signal()
		}
		next.ServeHTTP(rw, r)
	})
	w.Blueprint("test", `wait_for = [{ condition = "Never" }]`, acctest.ConfigMap("c", "1"))
	apply := w.Start("apply", "-auto-approve")
	<-watching
	apply.Signal(syscall.SIGINT)
	output, _ := apply.Wait()
	output.Has("interrupted waiting for: ConfigMap/$NS/c")
	require.NotNil(t, w.State("test"))
}

func TestClaimThatWaitsForItsConsumerIsReady(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.Claim("data", "$NS"),
		"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}")
	w.Apply()
	require.Equal(t, "Pending", w.Field(claim, ".status.phase"))

	w.Blueprint("unbound", shortTimeouts, acctest.Claim("unbound", "absent"))
	w.ApplyFails().Has("its phase is Pending", `"absent" not found`)
}

func TestExpiredJobIsNotRunAgain(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.NeedsNodes()
	job := acctest.Job("once", "true", "ttlSecondsAfterFinished: 0")
	w.Blueprint("test", "", job, acctest.ConfigMap("c", "1"))
	w.Apply()
	w.Eventually(func() error {
		if w.Get("Job/once") != nil {
			return errors.New("the Job has not expired")
		}
		return nil
	})
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", job, acctest.ConfigMap("c", "2"), rejected)
	w.ApplyFails()
	w.Blueprint("test", "", job, acctest.ConfigMap("c", "3"))
	w.Apply()
	require.NotContains(t, strings.Join(proxy.Writes(), " "), "/jobs/")

	// Where nothing else is left either, its work is gone too.
	w.Delete("ConfigMap/c")
	w.Apply().Has("Job.batch/$NS/once: missing")
	require.Contains(t, strings.Join(proxy.Writes(), " "), "/jobs/")
}

func TestFinalizers(t *testing.T) {
	const finalizer = "finalizers: [example.com/never]"
	stuck := acctest.ConfigMap("stuck, namespace: $NS-own, "+finalizer, "1")
	for _, ours := range []bool{true, false} {
		t.Run(fmt.Sprintf("ours=%t", ours), func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			if ours {
				w.Blueprint("test", shortTimeouts, acctest.Namespace("$NS-own"), stuck)
				w.Apply()
			} else {
				w.Blueprint("test", strings.Replace(shortTimeouts, "12s", "25s", 1), acctest.Namespace("$NS-own"))
				w.Apply()
				w.Create(stuck)
			}
			w.Run(1, "destroy", "-auto-approve").Has("timed out waiting for deletion", "ConfigMap/$NS-own/stuck", "held by the finalizer example.com/never")
			require.NotNil(t, w.State("test"))
			require.JSONEq(t, `["example.com/never"]`, w.Field("ConfigMap/$NS-own/stuck", ".metadata.finalizers"))

			// An apply waits for what is still being deleted, then makes it again.
			w.Edit("ConfigMap/$NS-own/stuck", "{metadata: {finalizers: null}}")
			w.Blueprint("test", "", acctest.Namespace("$NS-own"), acctest.ConfigMap("stuck, namespace: $NS-own", "2"))
			w.Apply()
			require.Equal(t, "2", w.Field("ConfigMap/$NS-own/stuck", ".data.key"))
		})
	}
}
