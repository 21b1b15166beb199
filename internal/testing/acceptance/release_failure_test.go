package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// breakable is refused by the server while the value "key" is "broken".
var breakable = `{{ if eq (toString .Values.key) "broken" }}` + rejected + "\n{{ end }}"

func TestFaultyInputLeavesTheReleaseAsItWas(t *testing.T) {
	w := acctest.NewWorkspace(t)
	server := acctest.NewChartServer(t, false)
	good := acctest.NewChart("1.0.0", settings).With("values.schema.json", `{"properties": {"port": {"type": "integer"}}}`)
	server.Publish(good,
		acctest.NewChart("2.0.0", settings, `{{ required "a licence is needed" .Values.licence }}`),
		acctest.NewChart("3.0.0", settings, "{{ .Values.key"),
		acctest.NewChart("4.0.0", settings, "{apiVersion: v1, kind: ConfigMap, data: {}}"),
		acctest.NewChart("5.0.0", settings, "a: b: c"))
	from := func(chart, version string) string {
		return fmt.Sprintf("repository = %q\nchart = %q\nversion = %q\n", server.URL, chart, version)
	}
	w.Release("test", from("app", "1.0.0"))
	w.Apply()

	for arguments, cause := range map[string]string{
		from("absent", "1.0.0"): "the repository has no such chart",
		from("app", "9.9.9"):    `no version matches "9.9.9". The newest are 5.0.0, 4.0.0`,
		from("app", "newest"):   "neither a version",
		from("app", "2.0.0"):    "a licence is needed",
		from("app", "3.0.0"):    "app/templates/1.yaml:1",
		from("app", "4.0.0"):    "app/templates/1.yaml",
		from("app", "5.0.0"):    "app/templates/1.yaml",
		`chart = "./absent"`:    "./absent: there is no such folder or archive",
		from("app", "1.0.0") + `values = ["", "a: 1\n b: 2"]`:          "values[1]",
		from("app", "1.0.0") + `values = ["values.yaml"]`:              "To read a file, use file()",
		from("app", "1.0.0") + `values = ["port: http"]`:               "port",
		from("app", "1.0.0") + `set = [{ name = "a[x]", value = "" }]`: `"a[x]" is not a name`,
	} {
		w.Release("test", arguments)
		w.PlanFails().Has(cause)
	}
	w.Release("test", from("app", "1.0.0"))
	w.PlanIsEmpty()
	require.Equal(t, 1, revisions(w))
}

func TestFailedUpgradeIsPlannedAgain(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, breakable))
	w.Release("test", localChart+setKey("good"))
	w.Apply()
	w.Release("test", localChart+setKey("broken"))
	w.ApplyFails().Has("Deployment.apps/$NS/web (app/templates/1.yaml", "spec.replicas")
	require.Equal(t, "failed", w.State("test").Attributes.Status)
	w.Plan().Has("revision 2 is failed", `"good" -> "broken"`)
	w.Plan("-refresh=false")

	w.Release("test", localChart+setKey("good"))
	w.Apply()
	require.Equal(t, "good", w.Field("ConfigMap/settings", ".data.key"))
}

func TestFailedInstall(t *testing.T) {
	t.Run("is found by destroy", func(t *testing.T) {
		w := acctest.NewWorkspace(t)
		w.Chart(acctest.NewChart("1.0.0", settings, breakable))
		w.Release("test", localChart+setKey("broken"))
		w.ApplyFails()
		w.Destroy()
		require.Nil(t, w.Get("ConfigMap/settings"))
		require.Zero(t, revisions(w))

		w.ApplyFails()
		w.Release("test", localChart)
		w.Apply().Has("tainted")
	})
	t.Run("is found by destroy although its history could not be read", func(t *testing.T) {
		w := acctest.NewWorkspace(t)
		proxy := w.ThroughProxy()
		var written atomic.Bool
		proxy.Intercept(func(response http.ResponseWriter, r *http.Request, next http.Handler) {
			if written.Load() && r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/secrets") {
				acctest.Refuse(response, http.StatusForbidden)
				return
			}
			written.CompareAndSwap(false, acctest.IsWrite(r) && strings.HasSuffix(r.URL.Path, "/settings"))
			next.ServeHTTP(response, r)
		})
		w.Chart(acctest.NewChart("1.0.0", settings))
		w.Release("test", localChart)
		w.ApplyFails().Has("reading the history")
		w.ProviderWith("")
		w.Destroy()
		require.Nil(t, w.Get("ConfigMap/settings"))
	})
	for _, atomic := range []string{"atomic = false", "atomic = true"} {
		t.Run("never costs a volume with "+atomic, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Chart(acctest.NewChart("1.0.0", acctest.Claim("data", "a"), breakable))
			w.Release("test", localChart+setKey("broken")+noWait+"\n"+atomic)
			w.ApplyFails().Has("no state was saved")
			uid := w.UID(claim)
			w.Release("test", localChart+noWait)
			w.Apply().Has("Resumed a release")
			require.Equal(t, uid, w.UID(claim))
		})
	}
}

func TestAtomic(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, breakable))
	w.Release("test", localChart+setKey("broken")+"atomic = true")
	w.ApplyFails().Has("spec.replicas", "the release was uninstalled")
	require.Nil(t, w.State("test"))
	require.Nil(t, w.Get("ConfigMap/settings"))

	w.Release("test", localChart+setKey("good")+"atomic = true")
	w.Apply()
	w.Chart(acctest.NewChart("2.0.0", settings, acctest.Claim("data", "a"), acctest.Secret("new", "1"), acctest.Deployment("web", 1, "image: absent, imagePullPolicy: Never")))
	w.Release("test", localChart+setKey("slow")+`atomic = true
		timeouts      = { update = "5s" }
		ignore_fields = [{ object = "Deployment/web", path = ".spec.replicas" }]`)
	w.ApplyFails().Has("Deployment.apps/$NS/web", "rolled back to revision 1", "left new objects that hold data")
	require.Equal(t, "good", w.Field("ConfigMap/settings", ".data.key"))
	require.Nil(t, w.Get("Secret/new"))
	require.NotNil(t, w.Get(claim))
	w.Helm("history", "test").Has("failed", "Rollback to 1")
	w.Plan().Has(`"good" -> "slow"`)
}

func TestAtomicNeverUninstallsInAnUpdate(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", acctest.Claim("data", "a"), breakable))
	w.Release("test", localChart+noWait)
	w.Apply()
	uid := w.UID(claim)
	w.Delete("Secret/sh.helm.release.v1.test.v1")
	w.Release("test", localChart+setKey("broken")+noWait+"\natomic = true")
	w.ApplyFails().Has("was not uninstalled")
	require.Equal(t, uid, w.UID(claim))
}

// gate is never ready until a test says so.
var gate = acctest.NewChart("1.0.0", settings, `{{ if .Values.key }}{apiVersion: v1, kind: Pod, metadata: {name: gate},
  spec: {schedulingGates: [{name: kubewright.io/test}], containers: [{name: app, image: app}]}}{{ end }}`)

func TestInterruptedReleaseRecovers(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "Ctrl-C": syscall.SIGINT} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			proxy := w.ThroughProxy()
			w.Chart(acctest.NewChart("1.0.0", append(optionalParts, settings)...))
			w.Release("test", localChart)
			signalAtWrite(w, proxy, "/settings", signal)
			w.Apply()

			w.Release("test", localChart+`values = ["extra: true"]`)
			signalAtWrite(w, proxy, "/extra", signal)
			w.Release("test", localChart)
			w.Apply()
			require.Nil(t, w.Get("ConfigMap/extra"))
			w.Helm("history", "test").Lacks("pending")
		})
	}
}

func TestReleaseRecoversFromAKilledHelmCLI(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(gate)
	w.Release("test", localChart)
	w.Apply()
	upgrade := w.HelmCommand("upgrade", "test", "./app", "--set", "key=theirs", "--wait")
	require.NoError(t, upgrade.Start())
	w.Await("Pod/gate")
	require.NoError(t, upgrade.Process.Kill())
	require.Error(t, upgrade.Wait())

	history := storage.Init(driver.NewSecrets(corev1.NewForConfigOrDie(w.Config).Secrets(w.Namespace)))
	pending, err := history.Get("test", 2)
	require.NoError(t, err)
	pending.Info.LastDeployed = pending.Info.LastDeployed.Add(-time.Hour)
	require.NoError(t, history.Update(pending))

	w.Apply().Has("revision 2 is pending-upgrade", `- "Pod/$NS/gate"`, "Recovered a release")
	require.Nil(t, w.Get("Pod/gate"))
}

func TestRunningOperationIsNotTrampled(t *testing.T) {
	statusOf := func(w *acctest.Workspace) string {
		var status struct{ Info struct{ Status string } }
		require.NoError(t, json.Unmarshal([]byte(w.Helm("status", "test", "-o", "json").Text), &status))
		return status.Info.Status
	}
	// It is longer than the silence after which an operation of ours counts as dead.
	const impatient = `timeouts = { create = "16s", update = "16s" }`

	t.Run("of the helm CLI", func(t *testing.T) {
		w := acctest.NewWorkspace(t)
		w.Chart(gate)
		w.Release("test", localChart+impatient)
		w.Apply()
		upgrade := w.HelmCommand("upgrade", "test", "./app", "--set", "key=theirs", "--wait")
		require.NoError(t, upgrade.Start())
		t.Cleanup(func() { _ = upgrade.Wait() })
		w.Await("Pod/gate")
		w.ApplyFails().Has("another operation is in progress", "revision 2 has been pending-upgrade")
		require.Equal(t, "pending-upgrade", statusOf(w))
		w.Helm("rollback", "test", "1")
	})
	t.Run("of another apply", func(t *testing.T) {
		w := acctest.NewWorkspace(t)
		w.Chart(gate)
		w.Release("test", localChart+setKey("1"))
		first := w.Start("apply", "-auto-approve")
		w.Await("Pod/gate")
		second := acctest.WorkspaceOn(w.Cluster)
		second.Chart(gate)
		second.Release("test", localChart+impatient)
		second.ApplyFails().Has("another operation is in progress")
		require.Equal(t, "pending-install", statusOf(w))
		first.Signal(syscall.SIGINT)
		first.Wait()
	})
}

func TestChartThatChangesAfterThePlanIsNotInstalled(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", acctest.Secret("s", "reviewed")))
	w.Release("test", localChart)
	w.Run(0, "plan", "-out", "plan")
	w.Chart(acctest.NewChart("1.0.0", acctest.Secret("s", "not reviewed")))
	w.ApplyFails("plan").Has("source_digest")
	require.Empty(t, w.List("Secret", ""))
}
