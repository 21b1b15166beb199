package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Kubernetes is all that kubeadm needs of a host.
type Kubernetes struct {
	// Version is a minor such as 1.34, or a patch release.
	Version string
	// PackageRepository is a URL, or a whole line of an apt source. PackageKey signs it.
	PackageRepository, PackageKey string
	// ImageRepository holds the pause image.
	ImageRepository string
	Registries      map[string]Registry
	// ContainerdConfig is TOML.
	ContainerdConfig string

	os string
}

// isNode is a test for the shell. The file is there from init or join until a reset.
const isNode = "[ -e /etc/kubernetes/kubelet.conf ]"

func (k Kubernetes) isMinor() bool { return strings.Count(k.Version, ".") == 1 }

// versionPattern suits both Go and grep -E.
func (k Kubernetes) versionPattern() string {
	return "^" + regexp.QuoteMeta(k.Version) + "($|[^0-9])"
}

func (k Kubernetes) versionGlob() string {
	if k.isMinor() {
		return k.Version + ".*"
	}
	return k.Version
}

// repositoryURL ends with a slash. The project has one repository for each minor.
func (k Kubernetes) repositoryURL(format string) string {
	minor := strings.Join(strings.Split(k.Version, ".")[:2], ".")
	return strings.TrimSuffix(cmp.Or(strings.TrimSpace(k.PackageRepository), "https://pkgs.k8s.io/core:/stable:/v"+minor+"/"+format), "/") + "/"
}

// repositoryDigest stands for the URL, which may hold a login.
func (k Kubernetes) repositoryDigest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(k.repositoryURL("deb"))))
}

// loginIn goes by the text as it was typed, which is what a package manager would print.
var loginIn = regexp.MustCompile(`://([^/\s]+)@`)

// repositorySecrets returns the login in the repository's URL, and its secret part: a token may stand alone.
func (k Kubernetes) repositorySecrets() []string {
	login := loginIn.FindStringSubmatch(k.PackageRepository)
	if login == nil {
		return nil
	}
	user, password, _ := strings.Cut(login[1], ":")
	return []string{login[1], cmp.Or(password, user)}
}

func (k Kubernetes) repositoryStep(path, content string) Step {
	file := File{Path: path, Content: ourHeader + content}
	if k.repositorySecrets() != nil {
		file.Mode = "600"
	}
	return file.step().named("kubernetes repository")
}

// The kernel's state and that after a boot can differ, so each of these steps sees to both.
var (
	// Masking the target also covers swap units, partitions that systemd discovers, and zram.
	swapStep = rootStep("swap off", `if grep -qsv '^Filename' /proc/swaps || grep -Eqs '`+fstabSwap+`' /etc/fstab; then exit 1; fi
[ "$(systemctl is-enabled swap.target)" = masked ]`,
		`if grep -Eqs '`+fstabSwap+`' /etc/fstab; then sed -Ei --follow-symlinks '/`+fstabSwap+`/s/^/# Turned off by Kubewright: /' /etc/fstab; fi
systemctl mask swap.target
if grep -qsv '^Filename' /proc/swaps; then swapoff --all; fi`)

	// A module may be built in, so the checks go by what it provides.
	modulesStep = ourFile("kernel modules", "/etc/modules-load.d/kubernetes.conf", "overlay\nbr_netfilter\n").and(
		hasOverlay+"\n"+hasBridgeFilter, hasOverlay+" || modprobe overlay\n"+hasBridgeFilter+" || modprobe br_netfilter")

	// The name sorts after 99-sysctl.conf, in which hardened images turn forwarding off.
	sysctlsStep = ourFile("sysctls", "/etc/sysctl.d/zz-kubernetes.conf",
		"net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\nnet.bridge.bridge-nf-call-ip6tables = 1\n").and(
		eachSysctl+`[ "$(cat "$setting")" = 1 ]; done`, eachSysctl+`echo 1 >"$setting"; done`)

	// Until the host is a node, its kubelet can only fail. One that keeps restarting is for kubeadm to mend.
	kubeletStep = rootStep("kubelet service", "systemctl is-enabled --quiet kubelet\nif "+isNode+"; then systemctl is-active kubelet | grep -q ^activ; fi",
		"systemctl enable kubelet\nif "+isNode+"; then systemctl start kubelet; fi")
)

const (
	// fstabSwap goes by the type, which is the third field.
	fstabSwap       = `^[[:space:]]*[^#[:space:]]+[[:space:]]+[^[:space:]]+[[:space:]]+swap([[:space:]]|$)`
	hasOverlay      = "grep -qw overlay /proc/filesystems"
	hasBridgeFilter = "test -e /proc/sys/net/bridge/bridge-nf-call-iptables"
	eachSysctl      = "for setting in /proc/sys/net/ipv4/ip_forward /proc/sys/net/bridge/bridge-nf-call-ip*tables; do "
)

func (k Kubernetes) steps(p packager) []Step {
	steps := slices.Concat([]Step{swapStep, modulesStep, sysctlsStep}, p.kubernetes(k), k.registrySteps(), []Step{k.containerdStep(), kubeletStep})
	for i := range steps {
		steps[i].Secrets = k.repositorySecrets()
	}
	return steps
}

// VersionError refuses to change the packages of a node.
type VersionError struct{ host, running, wanted string }

func (e *VersionError) Error() string {
	return fmt.Sprintf("%s is a node with Kubernetes %s, so it cannot have %s: new packages alone would leave it half upgraded. "+
		"Nothing was changed. Upgrade it with `kubeadm upgrade` first, and then set version to match", e.host, e.running, e.wanted)
}

// CheckVersion returns a VersionError if the host is a node that runs another version.
func (k Kubernetes) CheckVersion(ctx context.Context, h *remote.Host) error {
	output, err := h.Run(ctx, remote.Command{
		Title: "reading the kubelet's version", Sudo: true,
		Script: Prelude + "if " + isNode + " && command -v kubelet >/dev/null; then kubelet --version; fi",
	})
	running := strings.TrimPrefix(strings.TrimSpace(output), "Kubernetes v")
	if running != "" && !regexp.MustCompile(k.versionPattern()).MatchString(running) {
		return &VersionError{h.Name, running, k.Version}
	}
	return err
}
