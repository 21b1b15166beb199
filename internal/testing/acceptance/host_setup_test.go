package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// prepared is the lab's kubernetes argument with these attributes over it.
func prepared(more string) string {
	return "kubernetes = merge(" + lab.Kubernetes + ", { " + more + " })\n"
}

func TestStepsResumeAndDrift(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	steps := func(first string) {
		hostSetup(w, `steps = [
		  { run = "echo `+first+` >>log" },
		  { name = "guarded", check = "test -e /root/made", run = "echo trying; test -e /root/allowed || exit 7; touch /root/made", sudo = true },
		  { run = "echo last >>log" },
		]`)
	}
	log := func() string { return strings.Join(strings.Fields(h.Run("cat /home/tester/log")), " ") }
	steps("a")
	w.Plan()
	require.Zero(t, h.Logins())
	w.ApplyFails().Has(`step "guarded" on h failed with exit code 7`, "trying")
	h.Run("touch /root/allowed")
	w.Apply()
	require.Equal(t, "a last", log())

	h.Run("rm /root/made")
	w.Plan().Has("guarded: its check fails").Lacks("steps[0]:")
	require.Equal(t, "allowed", h.Run("ls /root"))
	for _, first := range []string{"b", "a"} {
		steps(first)
		w.Apply()
	}
	require.Equal(t, "a last b a", log())
	w.Apply("-replace", "kubewright_host_setup.h")
	require.Equal(t, "a last b a a last", log())

	hostSetup(w, `steps = [{ check = "false", run = "true" }]`)
	w.ApplyFails().Has("ran, but its check still fails")
	hostSetup(w, "steps = [{ run = \"sleep 600\" }]\ntimeouts = { update = \"3s\" }")
	w.ApplyFails().Has(`step "steps[0]" on h timed out`)
}

func TestFilesAndPackages(t *testing.T) {
	w, h := hostWorkspace(t, map[string]string{"/etc/apt/sources.list": "deb [trusted=yes] " + lab.PackageRepository + " ./\n"})
	h.Run("install -m 640 -o tester /dev/null /etc/target; ln -s target /etc/link")
	const odd = `/srv/a 'b' "c" $HOME %s/-f*`
	hostSetup(w, fmt.Sprintf(`
		packages = ["tree", "curl", "awk"] # The last is only provided by another.
		files = [
		  { path = %q, content = "$(id) 'é'\r\n\u0000", owner = "tester:0", mode = "600" },
		  { path = "/etc/link", content = "through" },
		  { path = "/home/tester/empty", content = "", sudo = false },
		]`, odd))
	w.Apply()
	const describe = "stat -c '%U:%G %a %s' /srv/*/* /etc/target /home/tester/empty; ls -A /srv/*; cat /srv/*/*"
	const described = "tester:root 600 13\ntester:root 640 7\ntester:tester 644 0\n-f*\n$(id) 'é'\r\n\x00"
	require.Equal(t, described, h.Run(describe))
	require.Equal(t, odd, h.Run("tree -fiN --noreport /srv | tail -n 1"))

	require.Equal(t, "root\ntester", h.Run("stat -c %U /srv /srv/*"))

	const inodes = "stat -c %i /etc/target /home/tester/empty"
	before := h.Run(inodes)
	h.Run("chmod 644 /srv/*/*; dpkg --remove tree")
	w.Apply().Has("packages tree, curl, awk: its check fails", "file /srv/a").Lacks("file /etc/link")
	require.Equal(t, described, h.Run(describe))
	require.Equal(t, before, h.Run(inodes))

	require.NotContains(t, h.Run("grep 'Commandline.* tree' /var/log/apt/history.log | tail -n 1"), "curl") // apt would upgrade it.

	hostSetup(w, `packages = ["no-such-package"]`)
	w.ApplyFails().Has("exit code 100", "Unable to locate package no-such-package")
	hostSetup(w, `files = [{ path = "/srv", content = "" }]`)
	w.ApplyFails().Has("/srv is not a regular file")
	w.Destroy()
	require.Equal(t, described, h.Run(describe))
}

func TestDebianIsPreparedForKubernetes(t *testing.T) {
	const fstab = "/dev/sda1 /swap ext4 sw 0 0\n  /swapfile\tnone\tswap\tdefaults,pri=1 0 0\n#/old none swap sw"
	w, h := hostWorkspace(t, map[string]string{"/etc/fstab": fstab})
	h.Run("echo '/swapfile file 1 0 -2' >>/proc/swaps")
	hostSetup(w, prepared(`version = "1.34.999"`))
	w.ApplyFails().Has(`step "kubernetes packages"`, "no repository has kubelet 1.34.999")
	hostSetup(w, prepared(""))
	w.Apply()
	require.Equal(t, strings.Replace(fstab, "  /swapfile", "# Turned off by Kubewright:   /swapfile", 1), h.Run("cat /etc/fstab"))
	require.Equal(t, "Filename\n1\nkubeadm\nkubectl\nkubelet", h.Run("cat /proc/swaps /proc/sys/net/ipv4/ip_forward; apt-mark showhold"))
	require.Regexp(t, `(?s)restrict_oom_score_adj = true.*/pause:3.*bin_dir = "/opt/cni/bin".*SystemdCgroup = true`, h.Run("containerd config dump"))

	// Only a changed setting of its own restarts containerd.
	const process = "systemctl show --property MainPID containerd"
	before := h.Run(process)
	h.Run("echo 0 >/proc/sys/net/ipv4/ip_forward; rm /etc/modules-load.d/kubernetes.conf; apt-mark unhold kubelet; echo '# Mine.' >>/etc/containerd/config.toml")
	hostSetup(w, prepared(`registries = { "docker.io" = { mirrors = ["http://other.test"] } }`))
	w.Apply().Has("sysctls: its", "kernel modules: its", "kubernetes packages held: its").Lacks("containerd settings", "swap off")
	require.Equal(t, before, h.Run(process))
	require.Equal(t, "/etc/containerd/certs.d/docker.io/hosts.toml", h.Run("find /etc/containerd/certs.d -type f"))

	h.Run("sed -i 's/SystemdCgroup = true/SystemdCgroup = false/' /etc/containerd/config.toml")
	w.Apply().Has("containerd settings: its check fails")
	require.NotEqual(t, before, h.Run(process))
}

func TestOnlyTheGivenPackageKeyIsTrusted(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	withKey := func(key string) {
		hostSetup(w, prepared(fmt.Sprintf("version = \"1.34.999\", package_key = %q", key))) // That version spares the install.
	}
	withKey(h.Run("cat /etc/apt/trusted.gpg.d/debian-archive-bookworm-stable.asc"))
	w.ApplyFails().Has(`step "containerd package"`, "NO_PUBKEY")

	withKey(acctest.SavedOnWindows(h.Run("curl --silent " + lab.PackageRepository + "Release.key")))
	w.ApplyFails().Has("no repository has kubelet 1.34.999")
	require.Contains(t, h.Run("containerd --version"), "containerd")
}

// There is no RHEL host to test on. These programs record what they are asked, and remember what is installed.
func TestRHELIsPreparedForKubernetes(t *testing.T) {
	program := func(body string) string { return "#!/bin/sh\n" + body + "\n" }
	const service = "[Service]\nExecStart=/bin/sleep 3600\n[Install]\nWantedBy=multi-user.target\n"
	w, h := hostWorkspace(t, map[string]string{
		"/etc/os-release":                        "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n",
		"/etc/selinux/config":                    "SELINUX=enforcing\n",
		"/etc/containerd/config.toml":            "disabled_plugins = [\"cri\"]\n",
		"/etc/systemd/system/containerd.service": service, "/etc/systemd/system/kubelet.service": service,
		"/usr/local/bin/dnf":        program(`echo "dnf $*" >>/asked; case $* in *containerd.io) cp /opt/containerd /usr/bin ;; esac`),
		"/usr/local/bin/rpm":        program(`for name; do :; done; grep -qs "dnf.* $name" /asked && echo 1.34.3`),
		"/usr/local/bin/getenforce": program(`grep -qs setenforce /asked && echo Permissive || echo Enforcing`),
		"/usr/local/bin/setenforce": program(`echo "setenforce $*" >>/asked`),
		"/usr/local/bin/kubeadm":    program("echo registry.k8s.io/pause:3.10.1"),
		"/opt/containerd":           program("echo containerd containerd.io v2.1.4 75cb2b7"),
	})
	h.Run("chmod +x /usr/local/bin/* /opt/containerd")
	hostSetup(w, "packages = [\"git\"]\nkubernetes = { version = \"1.34\" }")
	w.Apply()
	require.Equal(t, `dnf install --assumeyes git
setenforce 0
dnf install --assumeyes containerd.io
dnf install --assumeyes --refresh --disableexcludes=kubernetes kubelet-1.34.* kubeadm-1.34.* kubectl-1.34.*
SELINUX=permissive`, h.Run("cat /asked /etc/selinux/config"))
	require.Regexp(t, `(?s)linux/centos/\$releasever.*v1.34/rpm/\ngpgcheck=1\ngpgkey=\S+/repodata/repomd.xml.key\nexclude=kubelet kubeadm kubectl`,
		h.Run("cat /etc/yum.repos.d/kubewright-containerd.repo /etc/yum.repos.d/kubernetes.repo"))
	require.Regexp(t, `(?s)disabled_plugins = \[\]\nversion = 3.*cri.v1.runtime.*SystemdCgroup = true`, h.Run("cat /etc/containerd/config.toml"))

	const key = "-----BEGIN PGP PUBLIC KEY BLOCK-----\nComment: the site's $own"
	hostSetup(w, fmt.Sprintf(`kubernetes = { version = "1.34", package_key = %q }`, key))
	w.Apply()
	require.Equal(t, key, h.Run(`cat "$(sed -n 's|^gpgkey=file://||p' /etc/yum.repos.d/kubernetes.repo)"`))
}
