package host

import (
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// packager writes the scripts of one family's package manager.
type packager interface {
	// has succeeds if all the packages are installed.
	has(names ...string) string
	install(names ...string) string
	// kubernetes returns the steps that end with containerd and the pinned packages installed.
	kubernetes(k Kubernetes) []Step
	// versionOf is a command that prints the installed version of the package in $name, or nothing.
	versionOf() string
}

var packagers = map[Family]packager{Debian: apt{}, RHEL: dnf{}}

func packagesStep(p packager, names ...string) Step {
	return rootStep("packages "+strings.Join(names, ", "), p.has(names...), p.install(names...))
}

// outdated sets $outdated to the Kubernetes packages that are missing or at another version.
func outdated(p packager, k Kubernetes) string {
	return remote.Script(`pattern=%s outdated=
for name in kubelet kubeadm kubectl; do
	`+strings.ReplaceAll(p.versionOf(), "%", "%%")+` | grep -Eq "$pattern" || outdated="$outdated $name"
done
`, k.versionPattern())
}

const noneOutdated = `[ -z "$outdated" ]`

// hasContainerd accepts one from any source, such as Docker's.
const hasContainerd = "command -v containerd"
