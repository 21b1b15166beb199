package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

// restartAction returns the action kubewright_restart_<kind>.<name>, which restarts $NS/<name>.
func restartAction(kind, name string) string {
	return fmt.Sprintf(`
		action "kubewright_restart_%s" %[2]q {
		  config {
		    namespace = "$NS"
		    name      = %[2]q
		  }
		}`, kind, name)
}

func TestRestartRolloutAction(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.SkipWithoutNodes()
	w.UseNewTerraform()
	w.Blueprint("test", "", acctest.Deployment("web", 1, image))
	w.Write("actions.tf", restartAction("rollout", "web")+restartAction("rollout", "absent"))
	w.Run(0, "apply", "-auto-approve")
	before := onlyPod(t, w)
	w.Apply("-invoke", "action.kubewright_restart_rollout.web")
	require.NotEqual(t, before, onlyPod(t, w))
	w.ApplyFails("-invoke", "action.kubewright_restart_rollout.absent").Has("Deployment.apps/$NS/absent does not exist")
}

// vmRestartAction is a case of TestKubeVirt. Its create also checks that a disk's import logs its progress.
func vmRestartAction(t *testing.T, w *acctest.Workspace) {
	standin.SkipWithRealOperators(t)
	w.UseNewTerraform()
	virtualMachine(w, small+disks(rootFrom("flaky")))
	w.Write("actions.tf", restartAction("vm", "vm"))
	w.Env = []string{"TF_LOG=INFO"}
	w.Run(0, "apply", "-auto-approve").Has("populating a disk", "42.00%")
	require.Equal(t, "Running", w.State("vm").Attributes.Status)
	require.Equal(t, "192.0.2.1", w.State("vm").Attributes.IPAddress)

	w.Env = nil
	before := w.UID(theInstance)
	w.Apply("-invoke", "action.kubewright_restart_vm.vm")
	require.NotEqual(t, before, w.UID(theInstance))
	require.Equal(t, "Running", w.Field(theInstance, ".status.phase"))
}
