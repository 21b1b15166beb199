package host

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// The tests in this file need test hosts, which run Debian with systemd, sshd and apt.

func startHost(t *testing.T, files map[string]string) (*acctest.Host, *remote.Host) {
	t.Parallel()
	machine := acctest.NewHost(t, files)
	return machine, sshtest.Connect("h", machine.Host)
}

func requireApplyFails(t *testing.T, h *remote.Host, setup Setup, phrases ...string) {
	t.Helper()
	err := setup.Apply(t.Context(), h, Owner{ID: "ours"})
	for _, phrase := range phrases {
		require.ErrorContains(t, err, phrase)
	}
}

func TestFilesAndPackages(t *testing.T) {
	machine, h := startHost(t, map[string]string{
		"/etc/apt/sources.list": "deb [trusted=yes] " + lab.PackageRepository + " ./\n",
	})
	machine.Run("install -m 640 -o tester /dev/null /etc/target; ln -s target /etc/link")
	const oddPath = `/srv/a 'b' "c" $HOME %s/-f*`
	setup := Setup{
		Packages: []string{"tree", "curl", "awk"}, // awk is a virtual package.
		Files: []File{
			{Path: oddPath, Content: "$(id) 'é'\r\n\x00", Access: Access{Owner: "tester:0", Mode: "600"}},
			{Path: "/etc/link", Content: "through"},
			{Path: "/home/tester/empty", AsUser: true},
		},
	}
	requireApplies(t, h, setup)
	const (
		describe    = "stat -c '%U:%G %a %s' /srv/*/* /etc/target /home/tester/empty; ls -A /srv/*; cat /srv/*/*"
		description = "tester:root 600 13\ntester:root 640 7\ntester:tester 644 0\n-f*\n$(id) 'é'\r\n\x00"
		listInodes  = "stat -c %i /etc/target /home/tester/empty"
	)
	require.Equal(t, description, machine.Run(describe))
	require.Equal(t, oddPath, machine.Run("tree -fiN --noreport /srv | tail -n 1"))
	require.Equal(t, "root\ntester", machine.Run("stat -c %U /srv /srv/*"))

	inodes := machine.Run(listInodes)
	machine.Run("chmod 644 /srv/*/*; dpkg --remove tree")
	requireDrift(t, h, setup,
		"packages tree, curl, awk: its check fails",
		"file "+oddPath+": it is missing, or its content, owner or mode differs")
	requireApplies(t, h, setup)
	require.Equal(t, description, machine.Run(describe))
	require.Equal(t, inodes, machine.Run(listInodes))
	lastInstall := machine.Run("grep 'Commandline.* tree' /var/log/apt/history.log | tail -n 1")
	require.NotContains(t, lastInstall, "curl", "apt would have upgraded it")

	missing := Setup{Packages: []string{"no-such-package"}}
	requireApplyFails(t, h, missing, "exit code 100", "Unable to locate package no-such-package")
	require.NoError(t, setup.RemoveRecords(t.Context(), h, "ours", Setup{}))
	require.Equal(t, description, machine.Run(describe))
}

// labKubernetes matches lab.Kubernetes.
func labKubernetes() *Kubernetes {
	return &Kubernetes{
		Version:           programs.KubernetesVersion,
		PackageRepository: lab.PackageRepository,
		ImageRepository:   lab.ImageRegistry,
		ContainerdConfig:  lab.ContainerdConfig(),
		Registries: map[string]Registry{
			lab.ImageRegistry: {Insecure: true},
			"docker.io":       {Mirrors: []string{"http://" + lab.ImageRegistry}},
		},
	}
}

func TestDebianIsPreparedForKubernetes(t *testing.T) {
	const fstab = "/dev/sda1 /swap ext4 sw 0 0\n  /swapfile\tnone\tswap\tdefaults,pri=1 0 0\n#/old none swap sw"
	machine, h := startHost(t, map[string]string{"/etc/fstab": fstab})
	machine.Run("echo '/swapfile file 1 0 -2' >>/proc/swaps") // On a test host this is an ordinary file.
	requireOnlyTheGivenKeyIsTrusted(t, machine, h)

	requireApplies(t, h, Setup{Kubernetes: labKubernetes()})
	wantFstab := strings.Replace(fstab, "  /swapfile", "# Turned off by Kubewright:   /swapfile", 1)
	require.Equal(t, wantFstab, machine.Run("cat /etc/fstab"))
	require.Equal(t, "Filename\n1", machine.Run("cat /proc/swaps /proc/sys/net/ipv4/ip_forward"))
	require.Equal(t, "kubeadm\nkubectl\nkubelet", machine.Run("apt-mark showhold"))
	settings := machine.Run("containerd config dump")
	for _, setting := range []string{
		"restrict_oom_score_adj = true", "/pause:3", `bin_dirs? = \W+/opt/cni/bin`, "SystemdCgroup = true",
	} {
		require.Regexp(t, setting, settings)
	}

	requireContainerdRestartsOnlyForItsSettings(t, machine, h)

	for _, step := range []struct{ change, version string }{
		{"mkdir -p /etc/kubernetes", ""},
		{"touch /etc/kubernetes/kubelet.conf", programs.KubernetesVersion},
		{"chmod 700 /etc/kubernetes", programs.KubernetesVersion},
	} {
		machine.Run(step.change)
		version, err := Facts{}.NodeMinorVersion(t.Context(), h)
		require.NoError(t, err)
		require.Equal(t, step.version, version, step.change)
	}
}

func requireOnlyTheGivenKeyIsTrusted(t *testing.T, machine *acctest.Host, h *remote.Host) {
	k := labKubernetes()
	k.Version += ".999"
	k.PackageKey = machine.Run("cat /etc/apt/trusted.gpg.d/debian-archive-bookworm-stable.asc")
	requireApplyFails(t, h, Setup{Kubernetes: k}, `step "containerd package"`, "NO_PUBKEY")

	k.PackageKey = machine.Run("curl --silent " + lab.PackageRepository + "Release.key")
	requireApplyFails(t, h, Setup{Kubernetes: k}, `step "kubernetes packages"`, "no repository has kubelet "+k.Version)
	require.Contains(t, machine.Run("containerd --version"), "containerd")
	machine.Run("rm " + aptKeyPath)
}

func requireContainerdRestartsOnlyForItsSettings(t *testing.T, machine *acctest.Host, h *remote.Host) {
	const showPID = "systemctl show --property MainPID containerd"
	pid := machine.Run(showPID)
	machine.Run(`echo 0 >/proc/sys/net/ipv4/ip_forward
		rm /etc/modules-load.d/kubernetes.conf
		apt-mark unhold kubelet
		echo '# A comment.' >>/etc/containerd/config.toml`)
	setup := Setup{Kubernetes: labKubernetes()}
	requireDrift(t, h, setup,
		"sysctls: its check fails", "kernel modules: its check fails", "kubernetes packages held: its check fails")
	setup.Kubernetes.Registries = map[string]Registry{"docker.io": {Mirrors: []string{"http://other.test"}}}
	requireApplies(t, h, setup)
	require.Equal(t, pid, machine.Run(showPID))
	require.Equal(t, registriesDir+"/docker.io/hosts.toml", machine.Run("find "+registriesDir+" -type f"))

	machine.Run("sed -i 's/SystemdCgroup = true/SystemdCgroup = false/' /etc/containerd/config.toml")
	requireDrift(t, h, setup, "containerd settings: its check fails")
	requireApplies(t, h, setup)
	require.NotEqual(t, pid, machine.Run(showPID))
}

// fakeRHEL makes a Debian test host look like Rocky Linux. Its programs log their calls in /calls, and rpm reads
// that file to tell which packages are installed.
func fakeRHEL() map[string]string {
	const (
		sh      = "#!/bin/sh\n"
		service = "[Service]\nExecStart=/bin/sleep 3600\n[Install]\nWantedBy=multi-user.target\n"
	)
	return map[string]string{
		"/etc/os-release":                        "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n",
		"/etc/selinux/config":                    "SELINUX=enforcing\n",
		"/etc/containerd/config.toml":            "disabled_plugins = [\"cri\"]\n",
		"/etc/systemd/system/containerd.service": service,
		"/etc/systemd/system/kubelet.service":    service,

		"/usr/local/bin/dnf": sh + `echo "dnf $*" >>/calls
			case $* in *containerd.io) cp /opt/containerd /usr/bin ;; esac`,
		"/usr/local/bin/rpm":        sh + `for name; do :; done; grep -qs "dnf.* $name" /calls && echo 1.34.3`,
		"/usr/local/bin/getenforce": sh + `grep -qs setenforce /calls && echo Permissive || echo Enforcing`,
		"/usr/local/bin/setenforce": sh + `echo "setenforce $*" >>/calls`,
		"/usr/local/bin/kubeadm":    sh + "echo registry.k8s.io/pause:3.10.1",
		"/opt/containerd":           sh + "echo containerd containerd.io v2.1.4 75cb2b7",
	}
}

func TestRHELIsPreparedForKubernetes(t *testing.T) {
	machine, h := startHost(t, fakeRHEL())
	machine.Run("chmod +x /usr/local/bin/* /opt/containerd")
	requireApplies(t, h, Setup{Packages: []string{"git"}, Kubernetes: &Kubernetes{Version: "1.34"}})
	require.Equal(t, `dnf install --assumeyes git
setenforce 0
dnf install --assumeyes containerd.io
dnf install --assumeyes --refresh --disableexcludes=kubernetes kubelet-1.34.* kubeadm-1.34.* kubectl-1.34.*
SELINUX=permissive`, machine.Run("cat /calls /etc/selinux/config"))
	require.Contains(t, machine.Run("cat /etc/yum.repos.d/kubewright-containerd.repo"), "linux/centos/$releasever")
	require.Regexp(t, `v1.34/rpm/\ngpgcheck=1\ngpgkey=\S+/repodata/repomd.xml.key\nexclude=kubelet kubeadm kubectl`,
		machine.Run("cat /etc/yum.repos.d/kubernetes.repo"))
	require.Regexp(t, `(?s)disabled_plugins = \[\]\nversion = 3.*cri.v1.runtime.*SystemdCgroup = true`,
		machine.Run("cat /etc/containerd/config.toml"))

	const key = "-----BEGIN PGP PUBLIC KEY BLOCK-----\nComment: the site's $own"
	requireApplies(t, h, Setup{Kubernetes: &Kubernetes{Version: "1.34", PackageKey: key}})
	require.Equal(t, key, machine.Run(`cat "$(sed -n 's|^gpgkey=file://||p' /etc/yum.repos.d/kubernetes.repo)"`))
}
