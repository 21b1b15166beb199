package host

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// versionPattern returns a regular expression for both Go and `grep -E` that matches acceptable package versions.
func (k Kubernetes) versionPattern() string {
	return "^" + regexp.QuoteMeta(k.Version) + "($|[^0-9])"
}

func (k Kubernetes) versionGlob() string {
	isMinor := strings.Count(k.Version, ".") == 1
	if isMinor {
		return k.Version + ".*"
	}
	return k.Version
}

// MatchesVersion reports whether a version such as 1.34.3 is the wanted one, which may lack the patch number.
func MatchesVersion(wanted, actual string) bool {
	return regexp.MustCompile(Kubernetes{Version: wanted}.versionPattern()).MatchString(strings.TrimPrefix(actual, "v"))
}

// VersionError says that a node cannot go from the version that it runs to the wanted one.
type VersionError struct{ message string }

func (e *VersionError) Error() string { return e.message }

// CheckUpgrade returns a VersionError for a downgrade or a skipped minor version. It ignores what is not a version.
func CheckUpgrade(hostName, running, wanted string) error {
	from, fromErr := version.ParseGeneric(running)
	to, toErr := version.ParseGeneric(wanted)
	switch {
	case fromErr != nil || toErr != nil || MatchesVersion(wanted, running):
		return nil
	case to.LessThan(from):
		return &VersionError{fmt.Sprintf("%s runs Kubernetes %s, and cannot be downgraded to %s. Set version to "+
			`"1.%d". To go back, restore a backup on bare hosts`, hostName, running, wanted, from.Minor())}
	case to.Minor() > from.Minor()+1:
		return &VersionError{fmt.Sprintf("%s runs Kubernetes %s, and an upgrade to %s would skip a minor version. "+
			`Apply "1.%d" first`, hostName, running, wanted, from.Minor()+1)}
	default:
		return nil
	}
}

// APIServerVersionScript prints the tag of the API server's image without its v, or nothing on a worker.
const APIServerVersionScript = `sed -n 's/^ *image: .*:v\([0-9.]*\).*/\1/p' ` +
	`/etc/kubernetes/manifests/kube-apiserver.yaml 2>/dev/null | head -n 1`

// CheckVersion returns a VersionError if the host is a node that cannot be upgraded to the version.
func (k Kubernetes) CheckVersion(ctx context.Context, h *remote.Host) error {
	output, err := h.Run(ctx, remote.Command{
		Title: "reading the node's version",
		Script: Prelude + "if " + isNode + " && command -v kubelet >/dev/null; then kubelet --version; " +
			APIServerVersionScript + "; fi",
		Sudo: true,
	})
	if err != nil {
		return err
	}
	// The two differ while an upgrade is unfinished.
	for running := range strings.FieldsSeq(strings.TrimPrefix(output, "Kubernetes v")) {
		if err := CheckUpgrade(h.Name, running, k.Version); err != nil {
			return err
		}
	}
	return nil
}

// kubernetesPackagesStep installs the wanted version. On a node it upgrades only kubeadm, because all hosts are set up
// at once, and the kubelet must wait for the node's turn.
func kubernetesPackagesStep(manager packageManager, k Kubernetes) Step {
	findOutdated := remote.Script("pattern=%s outdated=\n", k.versionPattern()) +
		`for name in kubelet kubeadm kubectl; do
	accepted=$pattern
	if [ "$name" != kubeadm ] && ` + isNode + `; then accepted=.; fi
	` + manager.versionScript() + ` | grep -Eq "$accepted" || outdated="$outdated $name"
done
`
	install := manager.installKubernetesScript(k)
	return builtInStep("kubernetes packages", findOutdated+`[ -z "$outdated" ]`, findOutdated+install)
}

// UpgradeKubelet installs kubelet and kubectl from the repository that a Setup has added.
func UpgradeKubelet(ctx context.Context, h *remote.Host, exactVersion string) error {
	facts, err := Inspect(ctx, h)
	if err != nil {
		return err
	}
	manager := packageManagerFor(facts)
	if manager == nil {
		return fmt.Errorf("%s runs %q, so install kubelet %s there yourself", h.Name, facts.OS, exactVersion)
	}
	k := Kubernetes{Version: exactVersion}
	install := remote.Script("pattern=%s outdated='kubelet kubectl'\n", k.versionPattern()) +
		manager.installKubernetesScript(k)
	// The repository's URL may hold credentials, and only the Setup knows them.
	script := remote.Script(`output=$(sh -ec %s 2>&1) || {
	echo "$output" | sed -E 's|://[^/ ]+@|://***@|g' >&2
	exit 1
}`, install)
	_, err = h.Run(ctx, remote.Command{Title: "installing the kubelet", Script: Prelude + script, Sudo: true})
	return err
}
