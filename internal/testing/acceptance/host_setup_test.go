package acceptance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// prepared returns the lab's kubernetes argument, with some attributes overridden.
func prepared(overrides string) string {
	return "kubernetes = merge(" + lab.KubernetesArgument + ", { " + overrides + " })\n"
}

func TestHostSetupLifecycle(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	const (
		address = "kubewright_host_setup.h"
		steps   = `steps = [
		  { name = "first", run = "echo first >>log" },
		  { name = "guarded", check = "test -e /root/done", run = "ls /root/allowed; touch /root/done", sudo = true },
		  { run = "echo last >>log" },
		]
		`
	)
	requireLog := func(want string) {
		t.Helper()
		require.Equal(t, want, h.Run("xargs </home/tester/log"))
	}
	hostSetup(w, steps)
	w.Plan()
	require.Zero(t, h.Logins())

	// A failed create is resumed, not tainted.
	w.ApplyFails().Has(`step "guarded" on h failed with exit code 2`)
	h.Run("touch /root/allowed")
	w.Apply()
	requireLog("first last")

	h.Run("rm /root/done")
	w.Run(0, "apply", "-auto-approve", "-replace", address).Has("guarded: its check fails").Lacks("first: its")
	requireLog("first last first last")

	hostSetup(w, steps+"lifecycle { create_before_destroy = true }")
	w.ApplyFails("-replace", address).
		Has(`step "first" has been run on h for another resource`, "With create_before_destroy")

	// After another state has imported the host, a destroy here leaves the records alone.
	other := acctest.WorkspaceOn(w.Cluster)
	other.ProviderWith("hosts = { h = " + h.Settings("") + " }")
	hostSetup(other, steps)
	other.Write("import.tf", "import {\nto = "+address+"\nid = \"h\"\n}")
	other.Run(0, "apply", "-auto-approve")
	w.Destroy()
	other.PlanIsEmpty()
	requireLog("first last first last")

	other.ProviderWith("hosts = { h = { gone = true } }")
	other.Destroy()
	require.Nil(t, other.State("h"))
}
