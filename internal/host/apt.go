package host

import (
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

type apt struct{}

// aptPrelude waits for a machine's first-boot upgrades, and finishes an install that was cut short.
// No install asks a question, removes a package, replaces an edited file or restarts another's service.
const aptPrelude = `export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
patiently() {
	until said=$("$@" 2>&1); do
		echo "$said"
		case $said in *"Could not get lock"* | *"locked by"*) sleep 3 ;; *) exit 100 ;; esac
	done
	echo "$said"
}
apt_install() { apt-get install --yes --no-remove -o DPkg::Lock::Timeout=-1 -o Dpkg::Options::=--force-confold "$@"; }
patiently dpkg --configure --pending --force-confold
patiently apt-get update
`

func (a apt) has() string {
	return a.versionOf() + ` | grep . ||
	dpkg-query --show --showformat '${db:Status-Status} ${Provides}\n' | sed -n 's/^installed //p' | tr ', ' '\n' | grep -Fx -- "$name"`
}

func (apt) install() string { return aptPrelude + `apt_install "$@"` }

func (apt) versionOf() string {
	return `dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' "$name" 2>/dev/null | sed -n 's/^installed //p'`
}

const (
	aptKeyPath    = "/etc/apt/keyrings/kubernetes.asc"
	aptSourcePath = "/etc/apt/sources.list.d/kubernetes.list"
)

func (a apt) kubernetes(k Kubernetes) (steps []Step) {
	url := k.repositoryURL("deb")
	source, given := strings.TrimSpace(k.PackageRepository), strings.HasPrefix(strings.TrimSpace(k.PackageRepository), "deb ")
	if !given {
		source = "deb [signed-by=" + aptKeyPath + "] " + url + " /"
	}
	if strings.Contains(source, "https://") {
		steps = append(steps, packagesStep(a, "ca-certificates"))
	}
	switch {
	case k.PackageKey != "":
		steps = append(steps, File{Path: aptKeyPath, Content: k.PackageKey}.step().named("kubernetes repository key"))
	case !given: // A file beside the key tells from which repository it came.
		from := "# From " + k.repositoryDigest()
		steps = append(steps, packagesStep(a, "curl"), rootStep("kubernetes repository key",
			remote.Script(`[ "$(cat %s)" = %s ]`+"\ntest -s %s", aptKeyPath+".origin", from, aptKeyPath),
			remote.Script(`key=$(printf 'url = "%%s"' %s | curl --fail --silent --show-error --location --config -) ||
	{ echo "Set package_key, or make package_repository a whole line such as: deb [trusted=yes] URL ./" >&2; exit 1; }
mkdir -p /etc/apt/keyrings
echo "$key" >%s
echo %s >%s`, url+"Release.key", aptKeyPath, from, aptKeyPath+".origin")))
	}
	return append(steps,
		k.repositoryStep(aptSourcePath, source+"\n"),
		rootStep("containerd package", hasContainerd, aptPrelude+"apt_install --no-install-recommends containerd"),
		rootStep("kubernetes packages", outdated(a, k)+noneOutdated, outdated(a, k)+aptPrelude+remote.Script(`set --
for name in $outdated; do
	version=$(apt-cache madison "$name" | tr -d ' ' | cut -d'|' -f2 | grep -E "$pattern" | head -n 1)
	[ -n "$version" ] || { echo "no repository has $name" %s >&2; exit 100; }
	set -- "$@" "$name=$version"
done
apt_install --allow-downgrades --allow-change-held-packages "$@"`, k.Version)),
		rootStep("kubernetes packages held", `[ "$(apt-mark showhold kubelet kubeadm kubectl | wc -l)" = 3 ]`, "apt-mark hold kubelet kubeadm kubectl"))
}
