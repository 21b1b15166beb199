package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// hostWorkspace returns a workspace whose provider has a bare test host under the key h.
func hostWorkspace(t *testing.T, files map[string]string) (*acctest.Workspace, *acctest.Host) {
	t.Helper()
	w := acctest.NewWorkspace(t)
	h := acctest.NewHost(t, files)
	w.ProviderWith("hosts = { h = " + h.Settings("") + " }")
	return w, h
}

func hostSetup(w *acctest.Workspace, arguments string) {
	w.WriteResource("host_setup", "h", "host = \"h\"\n"+arguments)
}

func TestHostFacts(t *testing.T) {
	w, h := hostWorkspace(t, map[string]string{"/etc/ssh/sshd_config.d/test.conf": "LogLevel VERBOSE\n"})
	w.Write("main.tf", `
		data "kubewright_ssh_host" "h" {
		  host    = "h"
		  require = { min_cpus = 1, swap_disabled = true, os_family = "debian" }
		}
		locals { h = data.kubewright_ssh_host.h }
		output "facts" {
		  value = nonsensitive(sensitive(join(" ", [
		    local.h.os, local.h.os_version, local.h.os_family, local.h.cpus, local.h.swap_enabled,
		    length(local.h.step_outputs),
		  ])))
		}`)
	w.Plan().Has(`facts = "debian 12 debian ` + h.Run("nproc") + ` false 0"`)
	require.Equal(t, 1, h.Logins())
	require.Equal(t, "1", h.Run("journalctl --identifier sshd | grep -c 'Starting session'"))
}

func TestHostSettingsAreChecked(t *testing.T) {
	w := acctest.NewWorkspace(t)
	hostSetup(w, "")
	w.Provider(`hosts = {
	  a = { address = "a.test", via = "b" }
	  b = { address = "b.test", via = "a" }
	  c = { address = "me@c.test" }
	  d = { address = "d.test", via = "e" }
	}
	kubernetes = { from_host = "f" }`)
	w.PlanFails().Has(
		"via leads back to this host", "address must be a bare name", `via is "e"`, `from_host: "f" is not a key`)
}

func TestLoginsSavedOnWindows(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	w.Write("host_key", acctest.SavedOnWindows(h.HostKey))
	w.Write("key", acctest.SavedOnWindows(h.PrivateKey))
	w.Write("password", acctest.SavedOnWindows(lab.HostPassword))
	const shared = `host_key = file("host_key"), sudo_password = file("password"), `
	w.ProviderWith(fmt.Sprintf("hosts = { key = %s, password = %s }",
		h.Settings(shared+`private_key = file("key")`),
		h.Settings(shared+`private_key = null, password = file("password")`)))
	w.WriteResource("host_setup", "h", `
		for_each = toset(["key", "password"])
		host     = each.key
		steps    = [{ run = "touch /mnt/${each.key}", sudo = true }]`)
	w.Apply()
	require.Equal(t, "key\npassword", h.Run("ls /mnt"))
}

func TestHostThatIsUnknownUntilApply(t *testing.T) {
	w, first := hostWorkspace(t, nil)
	hostSetup(w, `steps = [{ run = "touch ran" }]`)
	for _, h := range []*acctest.Host{first, acctest.NewHost(t, nil)} {
		w.Write("machine.tf", fmt.Sprintf(`resource "terraform_data" "machine" { input = %q }`, h.Address))
		w.ProviderWith("hosts = { h = " + h.Settings("address = terraform_data.machine.output") + " }")
		w.Apply()
		require.Equal(t, "ran", h.Run("ls /home/tester"))
	}
}

func TestHostSecretsAreNeverShown(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	h.Run("echo tester:" + marker + " | chpasswd")
	login := fmt.Sprintf("private_key = null, password = %[1]q, sudo_password = %[1]q", marker)
	w.ProviderWith("hosts = { h = " + h.Settings(login) + " }")
	w.Env = []string{"TF_LOG=DEBUG"}
	// Progress is logged every ten seconds.
	hostSetup(w, `steps = [{ name = "slow", run = "env; cat; ps -efww; sleep 11; exit 1", sudo = true }]`)
	output := w.ApplyFails().Has("still running", `step="step \"slow\""`, "failed with exit code 1")
	requireNoMarker(t, "the log", output.Text+h.Run("journalctl"))
	output.Lacks("PRIVATE KEY")
}
