package host

import (
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// packageManager generates the scripts for one family of distributions.
type packageManager interface {
	// isInstalledScript succeeds if the package in $name, or a package that provides it, is installed.
	isInstalledScript() string
	// versionScript prints the installed version of the package in $name, if there is any.
	versionScript() string
	// installScript installs the packages in $@.
	installScript() string
	// loadBridgeFilterScript loads the kernel module br_netfilter.
	loadBridgeFilterScript() string
	// installKubernetesScript installs and pins the packages in $outdated, in a version that matches $pattern.
	installKubernetesScript(k Kubernetes) string
	// kubernetesSteps install containerd, and install and pin kubelet, kubeadm and kubectl.
	kubernetesSteps(k Kubernetes) []Step
}

// badKeyAdvice is printed between double quotes.
const badKeyAdvice = "The signature of the Kubernetes repository cannot be verified with its key. " +
	"If the key has expired, the repository has no newer one, as happens once a release has ended: " +
	"set package_key to the key of a supported release, which is the same key with a later date. " +
	"If package_key is set already, replace it. Also check the host's clock."

// packageManagerFor returns nil if the host's distribution is not supported.
func packageManagerFor(facts Facts) packageManager {
	switch facts.Family {
	case Debian:
		return apt{}
	case RHEL:
		return dnf{os: facts.OS}
	default:
		return nil
	}
}

// packagesStep passes only the missing packages to the installer, which would upgrade any that are installed.
func packagesStep(manager packageManager, names ...string) Step {
	findMissing := `set --
for name in ` + remote.Quote(names...) + `; do
	{ ` + manager.isInstalledScript() + `; } >/dev/null || set -- "$@" "$name"
done
`
	name := "packages " + strings.Join(names, ", ")
	return builtInStep(name, findMissing+"[ $# = 0 ]", findMissing+manager.installScript())
}

// containerdPackageStep accepts a containerd from any source, such as Docker's repository.
func containerdPackageStep(install string) Step {
	return builtInStep("containerd package", "command -v containerd", install)
}
