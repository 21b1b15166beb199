package acceptance

import (
	"net/http"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const shortTimeouts = `timeouts = { create = "8s", update = "8s" }`

func TestOrphanPropagation(t *testing.T) {
	w := acctest.NewWorkspace(t)
	const options = `delete_options = { propagation_policy = "Orphan", grace_period_seconds = 0 }`
	w.Blueprint("test", options, acctest.ConfigMap("parent", "1"))
	w.Apply()
	parent := "{apiVersion: v1, kind: ConfigMap, name: parent, uid: " + w.UID("ConfigMap/parent") + "}"
	w.Create(acctest.ConfigMap("child, ownerReferences: ["+parent+"]", "1"))
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/parent"))
	require.Empty(t, w.Field("ConfigMap/child", ".metadata.ownerReferences"))
}

func TestWaitForConditionPathAndOutput(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	w.Blueprint("test", noWait+`
		wait_for = [{ condition = "Available" }, { path = ".status.phase", value = "Up" }]
		outputs  = { address = { path = ".status.address" }, ports = { path = ".status.ports" } }`,
		acctest.Widget("w", "{}"))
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

func TestWaitRunsOut(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	declare := func(status string) {
		w.Blueprint("test", shortTimeouts+"\nwait_for = [{ object = \"Widget/w\", condition = \"Available\" }]",
			acctest.Widget("w", "{}, status: "+status))
	}
	declare("{}")
	apply := w.Start("apply", "-auto-approve")
	w.Await(widget)
	w.Edit(widget, `{status: {conditions: [
		{type: Available, status: 'False', reason: NoFuel, message: the tank is empty}]}}`)
	output, _ := apply.Wait()
	output.Has("timed out waiting for:",
		"Widget.$NS.test/$NS/w: condition Available is False (NoFuel): the tank is empty")

	declare("{conditions: [{type: Available, status: 'True'}]}")
	w.Apply().Has("is tainted, so").Lacks("would fail")

	// After an update that timed out, the plan is not empty although nothing is left to write.
	declare("{conditions: [{type: Available, status: 'False'}]}")
	w.ApplyFails().Has("timed out")
	w.Plan().Has("the last apply did not finish")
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

func TestFailedDestroyKeepsTheResourceInState(t *testing.T) {
	w := acctest.NewWorkspace(t)
	stuck := acctest.ConfigMap("stuck, finalizers: [example.com/never]", "1")
	w.Blueprint("test", `timeouts = { delete = "3s" }`, stuck)
	w.Run(0, "apply", "-auto-approve")
	w.Run(1, "destroy", "-auto-approve").
		Has("timed out waiting for deletion", "held by the finalizer example.com/never")
	require.NotNil(t, w.State("test"))
	w.Edit("ConfigMap/stuck", "{metadata: {finalizers: null}}")
}
