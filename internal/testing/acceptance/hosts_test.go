package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// hostWorkspace has a bare host under the name h.
func hostWorkspace(t *testing.T, files map[string]string) (*acctest.Workspace, *acctest.Host) {
	t.Helper()
	w := acctest.NewWorkspace(t)
	h := acctest.NewHost(t, files)
	w.ProviderWith("hosts = { h = " + h.Settings("") + " }")
	return w, h
}

func hostSetup(w *acctest.Workspace, arguments string) {
	w.Typed("host_setup", "h", "host = \"h\"\n"+arguments)
}

func TestHostFacts(t *testing.T) {
	w, h := hostWorkspace(t, map[string]string{"/etc/ssh/sshd_config.d/test.conf": "LogLevel VERBOSE\n"})
	read := func(arguments string) {
		w.Write("main.tf", "data \"kubewright_ssh_host\" \"h\" {\nhost = \"h\"\n"+arguments+"\n}\n"+
			"output \"h\" { value = jsonencode([for name in [\"os\", \"os_version\", \"os_family\", \"cpus\", \"swap_enabled\", \"step_outputs\"] : nonsensitive(sensitive(data.kubewright_ssh_host.h[name]))]) }")
	}
	read(`require = { min_cpus = 1, swap_disabled = true, os_family = "debian" }`)
	w.Run(0, "apply", "-auto-approve")
	require.Equal(t, `["debian","12","debian",`+h.Run("nproc")+`,false,[]]`, w.Output("h"))
	require.Equal(t, 1, h.Logins())
	require.Equal(t, "1", h.Run("journalctl --identifier sshd | grep -c 'Starting session'"))

	const steps = `steps = [
	  { check = "test -d /mnt/vms", run = "mkdir /mnt/vms\r\necho made\r\n", sudo = true },
	  { run = "printf '%s|' \"$A\" >/tmp/a; echo $B; id -un", env = { A = "it's $HOME", B = "` + marker + `" } },
	]`
	read("require = { kvm = true, min_cpus = 999, min_memory_mib = 999999999 }\n" + steps)
	w.PlanFails().Has("kvm: there is no /dev/kvm", "min_cpus: it has", "min_memory_mib: it has")
	require.Empty(t, h.Run("ls /mnt"))

	read(steps)
	w.Run(0, "apply", "-auto-approve")
	require.Contains(t, w.Output("h"), `["made","(hidden)\ntester"]`)
	require.Equal(t, "it's $HOME|", h.Run("cat /tmp/a"))
	w.Run(0, "apply", "-auto-approve")
	require.Contains(t, w.Output("h"), `["",`)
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
	w.PlanFails().Has("via leads back to this host", "address must be a bare name", `via is "e"`, `from_host: "f" is not a key`)

	w.Provider(`hosts = { other = {} }`)
	w.PlanFails().Has(`"h" is not a key of the provider's hosts, which are ["other"]`)
	hostSetup(w, `packages = ["git-", "-y"]
		files      = [{ path = "etc/a", content = "", mode = "999" }]
		kubernetes = { version = 1.30, containerd_config = "a =" }`)
	w.PlanFails().Has("packages[0]", "packages[1]", "absolute path", "must be octal", "must be a quoted version", "line 1 is not valid TOML")
}

func TestLoginsSavedOnWindows(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	w.Write("host_key", acctest.SavedOnWindows(h.HostKey))
	w.Write("key", acctest.SavedOnWindows(h.PrivateKey))
	w.Write("password", acctest.SavedOnWindows(lab.HostPassword))
	for i, login := range []string{`private_key = file("key")`, `private_key = null, password = file("password")`} {
		w.ProviderWith("hosts = { h = " + h.Settings(login+`, host_key = file("host_key"), sudo_password = file("password")`) + " }")
		hostSetup(w, fmt.Sprintf(`steps = [{ run = "touch /mnt/%d", sudo = true }]`, i))
		w.Apply()
	}
	require.Equal(t, "0\n1", h.Run("ls /mnt"))
}

func TestUnreachableHostKeepsItsResources(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	hostSetup(w, `steps = [{ run = "true" }]`)
	w.Apply()

	h.Run("systemctl stop ssh")
	w.ProviderWith("hosts = { h = " + h.Settings(`connect_timeout = "1s"`) + " }")
	w.PlanFails().Has("cannot connect to h", "connection refused", "gone = true")
	w.Run(1, "destroy", "-auto-approve", "-refresh=false")
	require.NotNil(t, w.State("h"))

	w.ProviderWith("hosts = { h = { gone = true } }")
	w.PlanIsEmpty()
	w.Destroy()
	require.Nil(t, w.State("h"))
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
	w.ProviderWith("hosts = { h = " + h.Settings(fmt.Sprintf("private_key = null, password = %[1]q, sudo_password = %[1]q", marker)) + " }")
	w.Env = []string{"TF_LOG=DEBUG"}
	hostSetup(w, `steps = [{ name = "slow", run = "env; cat; ps -efww; sleep 11; exit 1", sudo = true }]`)
	output := w.ApplyFails().Has("still running", "step=\"step \\\"slow\\\"\"", "failed with exit code 1")
	requireNoMarker(t, "the log", output.Text+h.Run("journalctl"))
	require.False(t, strings.Contains(output.Text, "PRIVATE KEY"))
}
