package host

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const (
	aptKeyPath    = "/etc/apt/keyrings/kubernetes.asc"
	aptSourcePath = "/etc/apt/sources.list.d/kubernetes.list"
)

// apt is the package manager of the Debian family.
type apt struct{}

// aptPrelude waits for the dpkg lock, which first-boot upgrades may hold, and finishes any interrupted install. Its
// apt_install never prompts, removes a package, overwrites an edited file or restarts an unrelated service.
const aptPrelude = `export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
retry_while_locked() {
	until output=$("$@" 2>&1); do
		echo "$output"
		case $output in *"Could not get lock"* | *"locked by"*) sleep 3 ;; *) exit 100 ;; esac
	done
	echo "$output"
}
apt_install() {
	apt-get install --yes --no-remove -o DPkg::Lock::Timeout=-1 -o Dpkg::Options::=--force-confold "$@"
}
retry_while_locked dpkg --configure --pending --force-confold
retry_while_locked apt-get update
`

func (a apt) isInstalledScript() string {
	return a.versionScript() + ` | grep . ||
	dpkg-query --show --showformat '${db:Status-Status} ${Provides}\n' |
	sed -n 's/^installed //p' | tr ', ' '\n' | grep -Fx -- "$name"`
}

func (apt) versionScript() string {
	return `dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' "$name" 2>/dev/null |
	sed -n 's/^installed //p'`
}

func (apt) installScript() string { return aptPrelude + `apt_install "$@"` }

// aptInstallKubernetes is a script format that takes the wanted version, which it uses only in an error message.
const aptInstallKubernetes = `set --
for name in $outdated; do
	version=$(apt-cache madison "$name" | tr -d ' ' | cut -d'|' -f2 | grep -E "$pattern" | head -n 1)
	[ -n "$version" ] || { echo "no repository has $name" %s >&2; exit 100; }
	set -- "$@" "$name=$version"
done
apt_install --allow-downgrades --allow-change-held-packages "$@"
apt-mark hold $outdated`

func (apt) installKubernetesScript(k Kubernetes) string {
	return aptPrelude + remote.Script(aptInstallKubernetes, k.Version)
}

func (a apt) kubernetesSteps(k Kubernetes) []Step {
	return append(a.repositorySteps(k),
		containerdPackageStep(aptPrelude+"apt_install --no-install-recommends containerd"),
		kubernetesPackagesStep(a, k),
		builtInStep("kubernetes packages held",
			`[ "$(apt-mark showhold kubelet kubeadm kubectl | wc -l)" = 3 ]`,
			"apt-mark hold kubelet kubeadm kubectl"),
	)
}

func (a apt) repositorySteps(k Kubernetes) []Step {
	url := k.repositoryURL("deb")
	source := "deb [signed-by=" + aptKeyPath + "] " + url + " /"
	if k.hasAptSourceLine() {
		source = strings.TrimSpace(k.PackageRepository)
	}
	var steps []Step
	if strings.Contains(source, "https://") {
		steps = append(steps, packagesStep(a, "ca-certificates"))
	}
	switch {
	case k.PackageKey != "":
		key := File{Path: aptKeyPath, Content: k.PackageKey}
		steps = append(steps, key.step().named("kubernetes repository key"))
	case !k.hasAptSourceLine():
		steps = append(steps, packagesStep(a, "curl"), downloadAptKeyStep(url))
	}
	return append(steps, k.repositoryStep(aptSourcePath, source+"\n"))
}

// downloadAptKeyStep stores a hash of the repository's URL beside the key, so that a new URL causes a new download.
// The URL may contain credentials, so it is neither stored nor put on curl's command line.
func downloadAptKeyStep(url string) Step {
	origin := fmt.Sprintf("# From %x", sha256.Sum256([]byte(url)))
	variables := remote.Script("path=%s origin=%s\n", aptKeyPath, origin)
	check := `[ "$(cat "$path.origin")" = "$origin" ]
test -s "$path"`
	run := remote.Script(`url=%s
key=$(printf 'url = "%%s"' "$url" | curl --fail --silent --show-error --location --config -) || {
	echo "Set package_key, or make package_repository a whole line such as: deb [trusted=yes] URL ./" >&2
	exit 1
}
mkdir -p /etc/apt/keyrings
echo "$key" >"$path"
echo "$origin" >"$path.origin"`, url+"Release.key")
	return builtInStep("kubernetes repository key", variables+check, variables+run)
}
