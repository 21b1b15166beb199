package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

func TestRestartRolloutAction(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.NeedsNodes()
	w.UseNewTerraform()
	w.Blueprint("test", "", acctest.Deployment("web", 1, image))
	w.Write("actions.tf", restartAction("rollout", "web")+restartAction("rollout", "absent"))
	w.Apply()
	before := onlyPod(t, w)
	w.Apply("-invoke", "action.kubewright_restart_rollout.web")
	require.NotEqual(t, before, onlyPod(t, w))
	w.ApplyFails("-invoke", "action.kubewright_restart_rollout.absent").Has("Deployment.apps/$NS/absent does not exist")
}

func TestRestartRolloutThatCannotFinish(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.NeedsNodes()
	w.UseNewTerraform()
	w.Create(acctest.Deployment("web", 1, image))
	restart := func(arguments string) {
		w.Write("actions.tf", strings.Replace(restartAction("rollout", "web"), "config {", "config {\n"+arguments, 1))
	}
	const action, stamp = "action.kubewright_restart_rollout.web", ".spec.template.metadata.annotations"
	w.Edit("Deployment/web", "{spec: {template: {spec: {nodeSelector: {absent: label}}}}}")

	restart(`timeout = "3s"`)
	w.ApplyFails("-invoke", action).Has("timed out", "Deployment.apps/$NS/web", "nodes are available")
	first := w.Field("Deployment/web", stamp)
	restart("wait = false")
	w.Apply("-invoke", action)
	second := w.Field("Deployment/web", stamp)
	require.NotEqual(t, first, second)

	w.Edit("Deployment/web", "{spec: {paused: true}}")
	w.ApplyFails("-invoke", action).Has("is paused")
	require.Equal(t, second, w.Field("Deployment/web", stamp))
}

func restartAction(what, name string) string {
	return fmt.Sprintf("action \"kubewright_restart_%s\" %[2]q {\nconfig {\nnamespace = \"$NS\"\nname = %[2]q\n}\n}\n", what, name)
}

func vmRestartAction(t *testing.T, w *acctest.Workspace) {
	standin.SkipOriginals(t)
	w.UseNewTerraform()
	virtualMachine(w, small+scratchDisk)
	w.Write("actions.tf", restartAction("vm", "vm"))
	w.Apply()
	before := w.UID(theInstance)
	w.Apply("-invoke", "action.kubewright_restart_vm.vm")
	require.NotEqual(t, before, w.UID(theInstance))
	require.Equal(t, "Running", w.Field(theInstance, ".status.phase"))

	virtualMachine(w, small+scratchDisk+"running = false")
	w.Apply()
	w.ApplyFails("-invoke", "action.kubewright_restart_vm.vm").Has("is not running")
}
