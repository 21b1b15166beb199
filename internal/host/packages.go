package host

import (
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// packager writes the scripts of one family's package manager.
type packager interface {
	// has succeeds if the package in $name is installed, or one that provides it.
	has() string
	// install installs the packages in $@.
	install() string
	// kubernetes returns the steps that end with containerd and the pinned packages installed.
	kubernetes(k Kubernetes) []Step
	// versionOf is a command that prints the installed version of the package in $name, or nothing.
	versionOf() string
}

var packagers = map[Family]packager{Debian: apt{}, RHEL: dnf{}}

// packagesStep names only the missing ones to the installer, which would upgrade the others.
func packagesStep(p packager, names ...string) Step {
	missing := "set --\nfor name in " + remote.Words(names...) + "; do { " + p.has() + `; } >/dev/null || set -- "$@" "$name"; done` + "\n"
	return rootStep("packages "+strings.Join(names, ", "), missing+"[ $# = 0 ]", missing+p.install())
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
