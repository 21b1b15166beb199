package provider_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/acctest/standin"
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
