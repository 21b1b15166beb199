package acceptance

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// breakable renders an object that the API server rejects if the value "key" is "broken".
var breakable = `{{ if eq (toString .Values.key) "broken" }}` + rejected + "\n{{ end }}"

func TestInvalidInputLeavesTheReleaseAsItWas(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, `{{ $_ := required "a key is needed" .Values.key }}`))
	w.Release("test", localChart+setKey("1"))
	w.Apply()

	w.Release("test", localChart+setKey("1")+`version = "newest"`)
	w.PlanFails().Has("neither a version")
	w.Release("test", localChart)
	w.PlanFails().Has("a key is needed")

	w.Release("test", localChart+setKey("1"))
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

func TestFailedInstallIsDestroyedOrReplaced(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, breakable))
	w.Release("test", localChart+setKey("broken"))
	w.ApplyFails().Has("spec.replicas")
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/settings"))
	require.Zero(t, revisions(w))

	w.ApplyFails().Has("spec.replicas")
	w.Release("test", localChart)
	w.Apply().Has("tainted")
}

func TestAtomicFailureIsPlannedAgain(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, breakable))
	w.Release("test", localChart+setKey("broken")+"atomic = true")
	w.ApplyFails().Has("the release was uninstalled")
	require.Nil(t, w.State("test"))

	w.Release("test", localChart+setKey("good")+"atomic = true")
	w.Apply()
	w.Release("test", localChart+setKey("broken")+"atomic = true")
	w.ApplyFails().Has("rolled back to revision 1")
	w.Plan().Has(`"good" -> "broken"`)
}

// gate is a chart that never becomes ready if the value "key" is set.
var gate = acctest.NewChart("1.0.0", settings, `{{ if .Values.key }}{apiVersion: v1, kind: Pod, metadata: {name: gate},
  spec: {schedulingGates: [{name: kubewright.io/test}], containers: [{name: app, image: app}]}}{{ end }}`)

func TestInterruptedReleaseRecovers(t *testing.T) {
	t.Parallel()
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

func TestChartThatChangesAfterThePlanIsNotInstalled(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", acctest.Secret("s", "reviewed")))
	w.Release("test", localChart)
	w.Run(0, "plan", "-out", "plan")
	w.Chart(acctest.NewChart("1.0.0", acctest.Secret("s", "not reviewed")))
	w.ApplyFails("plan").Has("source_digest")
	require.Empty(t, w.List("Secret", ""))
}
