package host

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFacts(t *testing.T) {
	facts, err := parseFacts("os=rocky\r\nlike=rhel centos fedora\nversion=9.4\ncpus=1\nmemory=2097152\nswap=true\nvirtualization=true\nkvm=\n")
	require.NoError(t, err)
	require.Equal(t, Facts{OS: "rocky", OSVersion: "9.4", Family: RHEL, CPUs: 1, MemoryMiB: 2048, Swap: true, Virtualization: true}, facts)
	require.Empty(t, Needs{Virtualization: true, MinCPUs: 1, MinMemoryMiB: 2048, Family: RHEL}.Unmet(facts))
	require.Equal(t, []string{"kvm: there is no /dev/kvm", "min_cpus: it has 1, not 2", "swap_disabled: swap is on"},
		Needs{Virtualization: true, KVM: true, NoSwap: true, MinCPUs: 2}.Unmet(facts))

	_, err = parseFacts("os=\ncpus=\n")
	require.Error(t, err)
	require.Equal(t, []Family{Debian, Other}, []Family{familyOf([]string{"linuxmint", "ubuntu"}), familyOf([]string{"alpine"})})
}

func TestContainerdSettings(t *testing.T) {
	const (
		first  = `plugins."io.containerd.grpc.v1.cri".`
		images = `plugins."io.containerd.cri.v1.images".`
		second = `plugins."io.containerd.cri.v1.runtime".`
	)
	needed := func(runtime string) string {
		return runtime + "containerd.runtimes.runc = { runtime_type = 'io.containerd.runc.v2', options = { SystemdCgroup = true } }\n" +
			runtime + "device_ownership_from_security_context = true\n"
	}
	for name, test := range map[string]struct {
		Kubernetes
		isFirstMajor, isOthers bool
		before, want           string
	}{
		"none on 2.x": {want: "version = 3\n" + needed(second) + images + "pinned_images.sandbox = 'registry.k8s.io/pause:3'"},
		"Docker's on 1.x": {isFirstMajor: true, before: `disabled_plugins = ["cri", "io.containerd.grpc.v1.cri", "aufs"]`,
			want: "version = 2\ndisabled_plugins = ['aufs']\n" + needed(first) + first + "sandbox_image = 'registry.k8s.io/pause:3'"},
		"Debian's, and another's runtime, on 2.x": {
			before: "version = 2\n" + first + "cni.bin_dir = '/usr/lib/cni'\n" + first + "sandbox_image = 'own'\n" + first + "containerd.runtimes.gpu.runtime_type = 'a'",
			want:   "version = 2\n" + needed(first) + first + "cni.bin_dir = '/opt/cni/bin'\n" + first + "sandbox_image = 'own'\n" + first + "containerd.runtimes.gpu.runtime_type = 'a'"},
		"a node that others prepared": {isOthers: true, Kubernetes: Kubernetes{Registries: map[string]Registry{"site": {}}},
			before: "version = 3\n" + images + "registry.config_path = '/etc/containerd/certs.d:/etc/docker/certs.d'",
			want:   "version = 3\n" + images + "registry.config_path = '/etc/containerd/certs.d'"},
		"air-gapped": {
			Kubernetes: Kubernetes{ImageRepository: "site/k8s", Registries: map[string]Registry{"site": {}}, ContainerdConfig: "\ufeffroot = '/data'\r\n"},
			want:       "version = 3\nroot = '/data'\n" + needed(second) + images + "pinned_images.sandbox = 'site/k8s/pause:3'\n" + images + "registry.config_path = '/etc/containerd/certs.d'"},
	} {
		t.Run(name, func(t *testing.T) {
			edited, err := test.editContainerd(containerd{test.isFirstMajor, test.before, "pause:3", test.isOthers})
			require.NoError(t, err)
			want, err := parseTOML(test.want)
			require.NoError(t, err)
			got, _ := parseTOML(edited)
			require.Equal(t, want, got)

			again, err := test.editContainerd(containerd{test.isFirstMajor, "# A comment.\n" + edited, "pause:3", test.isOthers})
			require.NoError(t, err)
			require.Equal(t, "# A comment.\n"+edited, again)
		})
	}

	k := Kubernetes{Registries: map[string]Registry{"site": {}}, ContainerdConfig: "version = 2"}
	for before, reason := range map[string]string{
		"a = 1\nb = secret": "line 2 is not valid TOML",
		"version = 2\n" + first + "registry.config_path = '/own'": "registry.config_path is /own",
		"[plugins.cri]\na = 1":                                       "layout of version 1",
		"version = 3\n" + second + "a = 1":                           "containerd_config has version 2",
		"version = 2\n" + first + "registry.mirrors.a.endpoint = []": "registry.mirrors",
	} {
		_, err := k.editContainerd(containerd{false, before, "pause:3", false})
		require.ErrorContains(t, err, reason)
	}
}

func TestRegistryFiles(t *testing.T) {
	const pull = "]\ncapabilities = [\"pull\", \"resolve\"]\n"
	require.Equal(t, "server = \"https://registry-1.docker.io\"\n\n[host.\"https://b\""+pull+"\n[host.\"http://a\""+pull,
		Registry{Mirrors: []string{"https://b", "http://a"}}.hostsFile("docker.io"))
	require.Equal(t, "server = \"http://site:5000\"\nskip_verify = true\n\n[host.\"https://site:5000\""+pull+"skip_verify = true\n",
		Registry{Insecure: true}.hostsFile("site:5000"))
	require.Equal(t, 2, strings.Count(Registry{CACertificate: "pem"}.hostsFile("site"), `ca = "ca.crt"`))
}

func TestVersions(t *testing.T) {
	minor, patch := Kubernetes{Version: "1.34"}, Kubernetes{Version: "1.34.1"}
	require.Regexp(t, minor.versionPattern(), "1.34.12-1.1")
	require.Regexp(t, patch.versionPattern(), "1.34.1")
	require.NotRegexp(t, patch.versionPattern(), "1.34.12-1.1")
	require.Equal(t, "https://pkgs.k8s.io/core:/stable:/v1.34/rpm/", patch.repositoryURL("rpm"))
}

func TestRepositoryLogins(t *testing.T) {
	for repository, want := range map[string][]string{
		"https://me:pass@mirror/":                   {"me:pass", "pass"},
		"https://token@mirror/":                     {"token", "token"},
		"deb [trusted=yes] http://token:@mirror ./": {"token:", "token"},
		"https://mirror:8443/a@b/":                  nil,
	} {
		require.Equal(t, want, Kubernetes{PackageRepository: repository}.repositorySecrets(), repository)
	}
}
