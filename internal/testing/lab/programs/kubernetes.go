package programs

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// KubernetesVariable selects the minor version of Kubernetes that the lab runs. It defaults to the newest.
const KubernetesVariable = "KUBEWRIGHT_TEST_KUBERNETES"

const newestKubernetes = "1.34"

// kubernetesVersions are those that conda-forge has and the provider supports, oldest first.
var kubernetesVersions = []string{"1.31", "1.32", "1.33", newestKubernetes}

var clusterVersion = cmp.Or(os.Getenv(KubernetesVariable), newestKubernetes)

// KubernetesVersion is that of the test hosts. It is never the oldest, so that tests can upgrade to it.
var KubernetesVersion = kubernetesVersions[max(slices.Index(kubernetesVersions, clusterVersion), 1)]

// PreviousKubernetesVersion is the version from which tests upgrade the test hosts.
var PreviousKubernetesVersion = kubernetesVersions[slices.Index(kubernetesVersions, KubernetesVersion)-1]

// ofClusterVersion returns a program of the local cluster. If a version was asked for, no other on PATH will do.
func ofClusterVersion(condaPackage string) program {
	p := program{source: conda(condaPackage + "=" + clusterVersion)}
	if os.Getenv(KubernetesVariable) != "" {
		p.usable = func(ctx context.Context, path string) bool {
			out, err := exec.CommandContext(ctx, path, "--version").Output()
			return err == nil && strings.Contains(string(out), "v"+clusterVersion+".")
		}
	}
	return p
}
