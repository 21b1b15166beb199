package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// stub puts a program first on the host's PATH. It logs its calls in ~/calls before it runs the script.
func (h localHost) stub(name, script string) {
	require.NoError(h.t, os.MkdirAll(filepath.Join(h.home, "bin"), 0o700))
	source := filepath.Join(h.home, name+".sh")
	require.NoError(h.t, os.WriteFile(source, []byte("#!/bin/sh\necho \""+name+" $*\" >>calls\n"+script), 0o600))
	h.run("install " + source + " bin/" + name) // A program that this process wrote could be busy in a forked child.
}

// calls returns the logged calls that contain a text, and forgets all.
func (h localHost) calls(text string) (calls []string) {
	path := filepath.Join(h.home, "calls")
	log, _ := os.ReadFile(path)
	require.NoError(h.t, os.RemoveAll(path))
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, text) {
			calls = append(calls, strings.TrimSpace(line))
		}
	}
	return calls
}

func (h localHost) drift(steps ...Step) []string {
	lines, err := Drift(h.t.Context(), h.Host, steps...)
	require.NoError(h.t, err)
	return lines
}

const (
	// fakeFirewalld keeps each zone's rules and each interface's zone in a file.
	fakeFirewalld = `[ -e firewalld.on ] || exit 252
set=runtime
while [ $# -gt 0 ]; do
	case $1 in
	--permanent) set=permanent ;;
	--zone) zone=$2 ;;
	--get-default-zone) echo public ;;
	--get-zone-of-interface) cat "$set.$2" || exit 2 ;;
	--add-interface) echo "$zone" >"$set.$2" ;;
	--add-rich-rule) echo "$2" >>"$set.$zone" ;;
	--list-rich-rules) cat "$set.$zone" || true ;;
	esac
	shift
done`
	fakeUFW = `case $1 in
status) if [ -e ufw.on ]; then echo 'Status: active'; else echo 'Status: inactive'; fi ;;
--dry-run) shift; if grep -Fxqs "$*" ufw.rules; then echo 'Skipping adding existing rule'; fi ;;
*) echo "$*" >>ufw.rules ;;
esac`
)

func newFirewalledHost(t *testing.T) localHost {
	h := newLocalHost(t)
	h.stub("firewall-cmd", fakeFirewalld)
	h.stub("ufw", fakeUFW)
	h.stub("ip", "echo '2: eth0 inet 192.0.2.1/24'; echo '3: eth1 inet 192.0.2.2/24'")
	return h
}

func TestFirewallSources(t *testing.T) {
	h := newFirewalledHost(t)
	steps := Kubernetes{FirewallSources: []string{"192.0.2.7/24", "2001:db8::1"}}.firewallSteps()
	require.Empty(t, h.drift(steps...), "no firewall is active")

	for _, firewall := range []string{"firewalld", "ufw"} {
		h.run("touch " + firewall + ".on; echo internal >runtime.eth1")
		require.Len(t, h.drift(steps...), 1)
		require.NoError(t, Converge(t.Context(), h.Host, steps...))
		require.Empty(t, h.drift(steps...))
	}
	for _, file := range []string{"runtime.public", "permanent.public", "runtime.internal", "permanent.internal"} {
		rules := h.run("cat " + file)
		require.Contains(t, rules, `family="ipv4" source address="192.0.2.0/24" port port="6443" protocol="tcp" accept`)
		require.Contains(t, rules, `family="ipv6" source address="2001:db8::1/128" protocol value="112" accept`)
	}
	require.Equal(t, "trusted trusted", h.run("cat permanent.cni0 runtime.flannel.1"))
	require.Contains(t, h.run("cat ufw.rules"), "allow from 192.0.2.0/24 to any port 2379:2380 proto tcp")

	h.run("sed -i /8472/d permanent.internal")
	require.Len(t, h.drift(steps...), 1)
	require.Empty(t, Kubernetes{FirewallSources: []string{}}.firewallSteps())
}

func TestFirewallIsOpenedByDefaultOnlyBeforeAJoin(t *testing.T) {
	h := newFirewalledHost(t)
	step := Kubernetes{}.firewallSteps()[0]
	step.Check = strings.Replace(step.Check, isNode, "[ -e node ]", 1)
	h.run("touch ufw.on node")
	require.NoError(t, Converge(t.Context(), h.Host, step))
	require.Empty(t, h.calls("allow"))

	h.run("rm node")
	require.Empty(t, h.drift(step))
	require.NoError(t, Converge(t.Context(), h.Host, step))
	sources := h.run("grep 6443 ufw.rules | cut -d' ' -f3")
	require.Equal(t, "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10", sources)
}

func TestBridgeFilterComesFromTheRunningKernelsPackage(t *testing.T) {
	h := newLocalHost(t)
	h.stub("uname", "echo 6.1.x86_64")
	h.stub("rpm", "echo 6.1.x86_64; echo 6.2.x86_64")
	h.stub("modprobe", "test -e installed")
	h.stub("dnf", "exit 1")
	step := builtInStep("modules", "", dnf{}.loadBridgeFilterScript())
	_, _, err := step.Apply(t.Context(), h.Host)
	require.ErrorContains(t, err, "update the kernel and reboot")

	h.calls("")
	h.stub("dnf", "touch installed")
	for range 2 {
		_, _, err = step.Apply(t.Context(), h.Host)
		require.NoError(t, err)
	}
	require.Equal(t, []string{
		"dnf install --assumeyes kernel-modules-extra-6.1.x86_64",
		"dnf install --assumeyes kernel-modules-extra-6.2.x86_64",
	}, h.calls("dnf"))
}

func TestDNFImportsAnExpiredKeyAgain(t *testing.T) {
	h := newLocalHost(t)
	h.stub("dnf5", "")
	h.stub("rpm", `case $1 in
--query) echo 'gpg-pubkey-9a296436-1 isv:kubernetes OBS Project'; echo 'gpg-pubkey-350d275d-1 Rocky' ;;
--erase) touch erased ;;
esac`)
	const rejection = `echo 'GPG key at https://mirror/repodata/repomd.xml.key (0xAB12CD34) is already installed'
echo 'GPG key at file:///etc/pki/rpm-gpg/RPM-GPG-KEY-Rocky (0x350D275D) is already installed'
echo 'Error: GPG check FAILED'; exit 1`
	install := func(dnfScript string) error {
		h.stub("dnf", dnfScript)
		script := "outdated=kubeadm\n" + dnf{}.installKubernetesScript(Kubernetes{Version: "1.34"})
		_, _, err := builtInStep("packages", "", script).Apply(t.Context(), h.Host)
		return err
	}
	require.NoError(t, install("if [ -e erased ]; then exit; fi\n"+rejection))
	require.Equal(t, []string{
		"rpm --erase --allmatches gpg-pubkey-9a296436-1", "rpm --erase --allmatches gpg-pubkey-ab12cd34",
	}, h.calls("--erase"))

	require.ErrorContains(t, install("echo 'No match for argument'; exit 1"), "No match for argument")
	require.Empty(t, h.calls("--erase"))
	require.ErrorContains(t, install(rejection), "set package_key to the key of a supported release")
}

func TestCheckProxyURL(t *testing.T) {
	for _, valid := range []string{"http://a.test:3128/\n", "https://me:a%40b$@[2001:db8::1]"} {
		require.NoError(t, CheckProxyURL(valid))
	}
	for _, invalid := range []string{
		"a.test:3128", "socks5://a.test", "http://me:secret'@a.test", "http://me:se@cret@a.test",
		"http://me:1/secret@a.test", "http://me:1#secret@a.test", "http://a.test\nsecret=1",
	} {
		err := CheckProxyURL(invalid)
		require.ErrorContains(t, err, "must be a URL such as", invalid)
		require.NotContains(t, err.Error(), "cret")
	}
}

func TestProxyCredentialsAreHiddenInEveryStep(t *testing.T) {
	setup := Setup{
		Proxy:      &Proxy{URL: "http://me:a%40secret@proxy.test"},
		Packages:   []string{"git"},
		Kubernetes: &Kubernetes{Version: "1.34"},
		Steps:      []Step{{Run: "env"}},
	}
	steps, err := setup.build(Facts{Family: Debian})
	require.NoError(t, err)
	for _, step := range steps {
		require.NotContains(t, step.command("%q", "").Redact("me:a%40secret a@secret"), "secret", step.Name)
	}
}
