package host

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

const (
	v2CRI     = `plugins."io.containerd.grpc.v1.cri".`
	v3Images  = `plugins."io.containerd.cri.v1.images".`
	v3Runtime = `plugins."io.containerd.cri.v1.runtime".`
)

func lines(parts ...string) string { return strings.Join(parts, "\n") + "\n" }

func runtimeDefaults(plugin string) string {
	return lines(
		plugin+"containerd.runtimes.runc.runtime_type = 'io.containerd.runc.v2'",
		plugin+"containerd.runtimes.runc.options.SystemdCgroup = true",
		plugin+"device_ownership_from_security_context = true",
	)
}

var containerdEdits = map[string]struct {
	kubernetes Kubernetes
	facts      containerdFacts
	want       string
}{
	"no file on 2.x": {
		want: lines("version = 3", runtimeDefaults(v3Runtime),
			v3Images+"pinned_images.sandbox = 'registry.k8s.io/pause:3'"),
	},
	"settings for 1.x on 2.x": {
		kubernetes: Kubernetes{ContainerdConfig: v2CRI + "containerd.default_runtime_name = 'gpu'"},
		want: lines("version = 2", runtimeDefaults(v2CRI),
			v2CRI+"containerd.default_runtime_name = 'gpu'",
			v2CRI+"sandbox_image = 'registry.k8s.io/pause:3'"),
	},
	"Docker's file on 1.x": {
		facts: containerdFacts{isV1: true, config: `disabled_plugins = ["cri", "io.containerd.grpc.v1.cri", "aufs"]`},
		want: lines("version = 2", "disabled_plugins = ['aufs']", runtimeDefaults(v2CRI),
			v2CRI+"sandbox_image = 'registry.k8s.io/pause:3'"),
	},
	"Debian's file with an extra runtime on 2.x": {
		facts: containerdFacts{config: lines("version = 2",
			v2CRI+"cni.bin_dir = '/usr/lib/cni'",
			v2CRI+"sandbox_image = 'own'",
			v2CRI+"containerd.runtimes.gpu.runtime_type = 'a'")},
		want: lines("version = 2", runtimeDefaults(v2CRI),
			v2CRI+"cni.bin_dir = '/opt/cni/bin'",
			v2CRI+"sandbox_image = 'own'",
			v2CRI+"containerd.runtimes.gpu.runtime_type = 'a'"),
	},
	"an unmanaged node is left alone": {
		facts: containerdFacts{isUnmanaged: true, config: "root = '/data'"},
		want:  "root = '/data'",
	},
	"an unmanaged node gets only the user's settings": {
		kubernetes: Kubernetes{Registries: map[string]Registry{"site": {}}},
		facts: containerdFacts{isUnmanaged: true, config: lines("version = 3",
			v3Images+"registry.config_path = '/etc/containerd/certs.d:/etc/docker/certs.d'")},
		want: lines("version = 3", v3Images+"registry.config_path = '/etc/containerd/certs.d'"),
	},
	"air-gapped": {
		kubernetes: Kubernetes{
			ImageRepository:  "site/k8s",
			Registries:       map[string]Registry{"site": {}},
			ContainerdConfig: "\ufeffroot = '/data'\r\n",
		},
		want: lines("version = 3", "root = '/data'", runtimeDefaults(v3Runtime),
			v3Images+"pinned_images.sandbox = 'site/k8s/pause:3'",
			v3Images+"registry.config_path = '/etc/containerd/certs.d'"),
	},
}

func TestEditContainerdConfig(t *testing.T) {
	for name, test := range containerdEdits {
		t.Run(name, func(t *testing.T) {
			facts := test.facts
			facts.pauseImage = "pause:3"
			edited, err := test.kubernetes.editContainerdConfig(facts)
			require.NoError(t, err)
			want, err := parseTOML(test.want)
			require.NoError(t, err)
			got, err := parseTOML(edited)
			require.NoError(t, err)
			require.Equal(t, want, got)

			facts.config = "# A comment.\n" + edited
			again, err := test.kubernetes.editContainerdConfig(facts)
			require.NoError(t, err)
			require.Equal(t, facts.config, again)
		})
	}
}

func TestContainerdConfigsThatCannotBeEdited(t *testing.T) {
	k := Kubernetes{Registries: map[string]Registry{"site": {}}, ContainerdConfig: "version = 2"}
	for want, config := range map[string]string{
		"line 2 is not valid TOML":        lines("a = 1", "b = secret"),
		"registry.config_path is /own":    lines("version = 2", v2CRI+"registry.config_path = '/own'"),
		"layout of version 1":             lines("[plugins.cri]", "a = 1"),
		"containerd_config has version 2": lines("version = 3", v3Runtime+"a = 1"),
		"registry.mirrors":                lines("version = 2", v2CRI+"registry.mirrors.a.endpoint = []"),
	} {
		_, err := k.editContainerdConfig(containerdFacts{config: config, pauseImage: "pause:3"})
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "secret")
	}
}

func TestContainerdDrift(t *testing.T) {
	current, err := Kubernetes{}.editContainerdConfig(containerdFacts{pauseImage: "pause:3"})
	require.NoError(t, err)
	drifted := []string{"containerd settings: its check fails"}
	for name, test := range map[string]struct {
		inspection string
		want       []string
	}{
		"up to date":               {"pause=pause:3\n---\n" + current, []string{}},
		"a setting is missing":     {"pause=pause:3\n---\n", drifted},
		"kubeadm is not there yet": {"pause=\n---\n", drifted},
		"prepared by another tool": {"pause=pause:3\nunmanaged=true\n---\n", []string{}},
	} {
		h := sshtest.NewHost(t, "h", sshtest.Fake(func(string) sshtest.Reply {
			return sshtest.Reply{Output: test.inspection}
		}))
		drift, err := Drift(t.Context(), h, Kubernetes{}.containerdStep())
		require.NoError(t, err, name)
		require.Equal(t, test.want, drift, name)
	}
}

func TestRegistryHostsTOML(t *testing.T) {
	const capabilities = `capabilities = ["pull", "resolve"]`
	require.Equal(t,
		lines(`server = "https://registry-1.docker.io"`,
			"", `[host."https://b"]`, capabilities,
			"", `[host."http://a"]`, capabilities),
		Registry{Mirrors: []string{"https://b", "http://a"}}.hostsTOML("docker.io"))
	require.Equal(t,
		lines(`server = "http://site:5000"`, "skip_verify = true",
			"", `[host."https://site:5000"]`, capabilities, "skip_verify = true"),
		Registry{Insecure: true}.hostsTOML("site:5000"))
	require.Equal(t,
		lines(`server = "https://site"`, `ca = "ca.crt"`,
			"", `[host."https://site"]`, capabilities, `ca = "ca.crt"`),
		Registry{CACertificate: "pem"}.hostsTOML("site"))
}
