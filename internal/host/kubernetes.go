package host

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Kubernetes describes how to prepare a host for kubeadm.
type Kubernetes struct {
	// Version is a minor version such as 1.34, or a patch version such as 1.34.3.
	Version string
	// PackageRepository is a URL or an apt source line. It is empty for the Kubernetes project's repository.
	PackageRepository string
	// PackageKey is the repository's signing key. If it is empty, the host downloads the key from the repository.
	PackageKey string
	// ImageRepository is where containerd pulls the pause image from.
	ImageRepository string
	Registries      map[string]Registry
	// ContainerdConfig is TOML that is merged into containerd's configuration.
	ContainerdConfig string
	// FirewallSources are the networks of the other nodes. Nil stands for the private ranges, and an empty list leaves
	// the firewall alone.
	FirewallSources []string
}

// isNode is a shell condition. kubelet.conf exists from `kubeadm init` or `kubeadm join` until `kubeadm reset`.
const isNode = "[ -e /etc/kubernetes/kubelet.conf ]"

func (k Kubernetes) steps(manager packageManager, hasProxy bool) []Step {
	steps := slices.Concat(
		[]Step{swapStep(), modulesStep(manager), sysctlsStep()},
		k.firewallSteps(),
		manager.kubernetesSteps(k),
		k.registrySteps(),
	)
	if hasProxy {
		steps = append(steps, containerdProxyStep())
	}
	return append(steps, k.containerdStep(), kubeletStep())
}

// kubeletStep starts the kubelet only on a node, because it cannot run before kubeadm has configured it. A kubelet
// that is still activating passes the check: starting it again would not stop a crash loop.
func kubeletStep() Step {
	check := `systemctl is-enabled --quiet kubelet
if ` + isNode + `; then systemctl is-active kubelet | grep -q ^activ; fi`
	run := `systemctl enable kubelet
if ` + isNode + `; then systemctl start kubelet; fi`
	return builtInStep("kubelet service", check, run)
}

func (k Kubernetes) hasAptSourceLine() bool {
	return strings.HasPrefix(strings.TrimSpace(k.PackageRepository), "deb ")
}

func (k Kubernetes) downloadsAptKey() bool { return k.PackageKey == "" && !k.hasAptSourceLine() }

// repositoryURL returns a URL that ends with a slash. The format is deb or rpm.
func (k Kubernetes) repositoryURL(format string) string {
	minor := strings.Join(strings.Split(k.Version, ".")[:2], ".")
	upstream := "https://pkgs.k8s.io/core:/stable:/v" + minor + "/" + format
	url := cmp.Or(strings.TrimSpace(k.PackageRepository), upstream)
	return strings.TrimSuffix(url, "/") + "/"
}

// userinfoPattern is used instead of url.Parse, because a package manager prints the credentials undecoded.
var userinfoPattern = regexp.MustCompile(`://([^/\s]+)@`)

func (k Kubernetes) repositorySecrets() []string { return credentialsIn(k.PackageRepository) }

// credentialsIn returns the user:password part of a URL, and also the password alone. If there is no password, the user
// name is a token and takes the password's place.
func credentialsIn(url string) []string {
	match := userinfoPattern.FindStringSubmatch(url)
	if match == nil {
		return nil
	}
	userinfo := match[1]
	user, password, _ := strings.Cut(userinfo, ":")
	return []string{userinfo, cmp.Or(password, user)}
}

func (k Kubernetes) repositoryStep(path, content string) Step {
	file := generatedFile(path, content)
	if k.repositorySecrets() != nil {
		file.Mode = "600"
	}
	return file.step().named("kubernetes repository")
}
