package host

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func TestVersions(t *testing.T) {
	minor := Kubernetes{Version: "1.34"}
	require.Regexp(t, minor.versionPattern(), "1.34.12-1.1")
	require.Equal(t, "1.34.*", minor.versionGlob())

	patch := Kubernetes{Version: "1.34.1"}
	require.Regexp(t, patch.versionPattern(), "1.34.1")
	require.NotRegexp(t, patch.versionPattern(), "1.34.12-1.1")
	require.Equal(t, "1.34.1", patch.versionGlob())
	require.Equal(t, "https://pkgs.k8s.io/core:/stable:/v1.34/rpm/", patch.repositoryURL("rpm"))
}

func TestRepositorySecrets(t *testing.T) {
	for repository, want := range map[string][]string{
		"https://me:pass@mirror/":                   {"me:pass", "pass"},
		"https://token@mirror/":                     {"token", "token"},
		"deb [trusted=yes] http://token:@mirror ./": {"token:", "token"},
		"https://mirror:8443/a@b/":                  nil,
	} {
		require.Equal(t, want, Kubernetes{PackageRepository: repository}.repositorySecrets(), repository)
	}
}

func TestKubernetesSteps(t *testing.T) {
	const (
		first = "swap off, kernel modules, sysctls, firewall, "
		last  = ", stale registries removed, containerd settings, kubelet service"
		apt   = "kubernetes repository, containerd package, kubernetes packages, kubernetes packages held"
		dnf   = "kubernetes repository, containerd package, kubernetes packages"
	)
	for name, test := range map[string]struct {
		family     Family
		kubernetes Kubernetes
		want       string
	}{
		"Debian": {Debian, Kubernetes{}, "packages ca-certificates, packages curl, kubernetes repository key, " + apt},
		"Debian with a key": {
			Debian, Kubernetes{PackageRepository: "http://mirror", PackageKey: "key"},
			"kubernetes repository key, " + apt,
		},
		"Debian with a source line": {Debian, Kubernetes{PackageRepository: "deb http://mirror ./"}, apt},
		"RHEL with a registry": {
			RHEL, Kubernetes{Registries: map[string]Registry{"site": {CACertificate: "pem"}}},
			"SELinux permissive, " + dnf + ", CA certificate of registry site, registry site",
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.kubernetes.Version = "1.34"
			steps, err := Setup{Kubernetes: &test.kubernetes}.build(Facts{Family: test.family})
			require.NoError(t, err)
			var names, scripts []string
			for _, step := range steps {
				names = append(names, step.Name)
				scripts = append(scripts, step.Check, step.Run)
			}
			require.Equal(t, first+test.want+last, strings.Join(names, ", "))

			parseOnly := exec.Command("sh", "-n")
			parseOnly.Stdin = strings.NewReader(lines(scripts...))
			output, err := parseOnly.CombinedOutput()
			require.NoError(t, err, string(output))
		})
	}
}

func TestUnsupportedSetups(t *testing.T) {
	_, err := Setup{Packages: []string{"git"}}.build(Facts{OS: "alpine", Family: Other})
	require.ErrorContains(t, err, `need the Debian or the RHEL family, but the host runs "alpine"`)

	aptLine := &Kubernetes{PackageRepository: " deb http://mirror ./"}
	_, err = Setup{Kubernetes: aptLine}.build(Facts{OS: "rocky", Family: RHEL})
	require.ErrorContains(t, err, "package_repository is an apt source line, but the host runs rocky")
}

func TestNodeSkipsNoMinorVersion(t *testing.T) {
	h := sshtest.NewHost(t, "h", sshtest.Fake(func(string) sshtest.Reply {
		return sshtest.Reply{Output: "Kubernetes v1.34.3\n"}
	}))
	require.NoError(t, Kubernetes{Version: "1.34"}.CheckVersion(t.Context(), h))

	err := Setup{Kubernetes: &Kubernetes{Version: "1.36"}}.Apply(t.Context(), h, Owner{})
	require.ErrorAs(t, err, new(*VersionError))
	require.ErrorContains(t, err, "h runs Kubernetes 1.34.3, and an upgrade to 1.36 would skip a minor version")
}

func TestCreateDoesNotReconfigureTheNodeOfAnotherResource(t *testing.T) {
	h := sshtest.NewHost(t, "h", sshtest.Fake(func(script string) sshtest.Reply {
		switch {
		case script == factsScript:
			return sshtest.Reply{Output: "os=debian\ncpus=1\nmemory=1\n"}
		case script == inspectContainerdScript:
			return sshtest.Reply{Output: "pause=pause:3\nunmanaged=true\n---\n"}
		case strings.Contains(script, `rm -f "$dir/hosts.toml"`):
			t.Error("the registries were removed")
		case strings.Contains(script, registriesDir):
			return sshtest.Reply{Code: 1}
		}
		return sshtest.Reply{}
	}))
	err := Setup{Kubernetes: &Kubernetes{Version: "1.34"}}.Apply(t.Context(), h, Owner{IsNew: true})
	require.ErrorContains(t, err, "h is the node of another resource, and does not match the kubernetes argument "+
		"(stale registries removed: its check fails)")
}

func TestCheckUpgrade(t *testing.T) {
	for wanted, want := range map[string]string{
		"1.34": "", "1.34.3": "", "1.34.10": "", "1.35": "", "1.35.0": "",
		"1.34.2": "cannot be downgraded to 1.34.2", "1.33": `Set version to "1.34"`, "1.36": `Apply "1.35" first`,
	} {
		if err := CheckUpgrade("h", "1.34.3", wanted); want == "" {
			require.NoError(t, err, wanted)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}
