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
type apt struct {
	// keyRepository is the URL of the repository from which the host downloads the Kubernetes key, if it does.
	keyRepository string
}

// aptFunctions waits for the dpkg lock, which first-boot upgrades may hold. Its apt_install never prompts, removes a
// package, overwrites an edited file or restarts an unrelated service.
const aptFunctions = `export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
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
update() {
	status=0
	listing=$(retry_while_locked apt-get update "$@") || status=$?
}
has_bad_signature() { echo "$listing" | grep -Eq 'GPG error|signature verification|is not signed'; }
kubernetes_is_unverified() {
	update -o Dir::Etc::SourceList=` + aptSourcePath + ` -o Dir::Etc::SourceParts=- -o APT::Get::List-Cleanup=0
	has_bad_signature
}
`

// aptUpdate downloads the Kubernetes key again if apt no longer accepts it, as when it has expired. A host needs the
// key only to install something, so an old key is not drift. That also keeps the plan empty for a release that has
// ended, whose key is never renewed.
const aptUpdate = `update
unverified=
if has_bad_signature && [ -e ` + aptSourcePath + ` ]; then
	if kubernetes_is_unverified; then
		(download_key) || true
		if kubernetes_is_unverified; then unverified=true; fi
	fi
	update
fi
echo "$listing"
if [ -n "$unverified" ]; then echo "` + badKeyAdvice + `"; fi
[ "$status" = 0 ] || exit "$status"
`

// prelude finishes any interrupted install, and updates the package lists.
func (a apt) prelude() string {
	download := "true"
	if a.keyRepository != "" {
		download = downloadAptKeyStep(a.keyRepository).Run
	}
	return useProxy + aptFunctions + "download_key() {\n" + download + "\n}\n" +
		"retry_while_locked dpkg --configure --pending --force-confold\n" + aptUpdate
}

func (a apt) isInstalledScript() string {
	return a.versionScript() + ` | grep . ||
	dpkg-query --show --showformat '${db:Status-Status} ${Provides}\n' |
	sed -n 's/^installed //p' | tr ', ' '\n' | grep -Fx -- "$name"`
}

func (apt) versionScript() string {
	return `dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' "$name" 2>/dev/null |
	sed -n 's/^installed //p'`
}

func (a apt) installScript() string { return a.prelude() + `apt_install "$@"` }

func (apt) loadBridgeFilterScript() string { return "modprobe br_netfilter" }

// aptInstallKubernetes is a script format that takes the wanted version, which it uses only in an error message.
const aptInstallKubernetes = `set --
for name in $outdated; do
	version=$(apt-cache madison "$name" | tr -d ' ' | cut -d'|' -f2 | grep -E "$pattern" | head -n 1)
	[ -n "$version" ] || { echo "no repository has $name" %s >&2; exit 100; }
	set -- "$@" "$name=$version"
done
apt_install --allow-downgrades --allow-change-held-packages "$@"
apt-mark hold $outdated`

func (a apt) installKubernetesScript(k Kubernetes) string {
	// apt only warns if it has older lists, from which it would install an older patch version.
	const requireVerified = `[ -z "$unverified" ] || exit 100` + "\n"
	return a.prelude() + requireVerified + remote.Script(aptInstallKubernetes, k.Version)
}

func (a apt) kubernetesSteps(k Kubernetes) []Step {
	return append(a.repositorySteps(k),
		containerdPackageStep(a.prelude()+"apt_install --no-install-recommends containerd"),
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
	case k.downloadsAptKey():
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
case $key in *"BEGIN PGP PUBLIC KEY"*) ;; *) echo "Release.key is not an ASCII-armoured key" >&2; exit 1 ;; esac
mkdir -p /etc/apt/keyrings
echo "$key" >"$path"
echo "$origin" >"$path.origin"`, url+"Release.key")
	return builtInStep("kubernetes repository key", variables+check, useProxy+variables+run)
}
