package lab

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

// KubernetesArgument is the `kubernetes` argument of a kubewright_host_setup for a test host. Such a host
// can reach only the package mirror.
var KubernetesArgument = `{
  version            = "` + programs.KubernetesVersion + `"
  package_repository = "` + PackageRepository + `"
  image_repository   = "` + ImageRegistry + `"
  registries         = { "` + ImageRegistry + `" = { insecure = true }, ` +
	`"docker.io" = { mirrors = ["http://` + ImageRegistry + `"] } }
  containerd_config  = "` + ContainerdConfig() + `"
}`

// ContainerdConfig keeps a test host's containerd from lowering an OOM score.
func ContainerdConfig() string {
	if hasContainerd2 {
		return "plugins.'io.containerd.cri.v1.runtime'.restrict_oom_score_adj = true"
	}
	return "plugins.'io.containerd.grpc.v1.cri'.restrict_oom_score_adj = true"
}

// AtPreviousVersion makes KubernetesArgument, or a text that contains it, ask for the version from which tests upgrade.
func AtPreviousVersion(text string) string {
	return strings.ReplaceAll(text,
		strconv.Quote(programs.KubernetesVersion), strconv.Quote(programs.PreviousKubernetesVersion))
}

// KubeadmConfig is the kubeadm configuration for a test host. It disables CoreDNS, for which the
// mirror has no image, and keeps kube-proxy from resizing the machine's conntrack table.
const KubeadmConfig = `kind: ClusterConfiguration
dns: {disabled: true}
---
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0}
oomScoreAdj: 0
`

// KeyFile is the name of the file to which ExampleVariables writes the private key.
const KeyFile = "key"

//go:embed bridge.yaml
var cniManifest []byte

const exampleVariables = `inventory      = { control_plane = [%q], workers = [%s] }
ssh            = { user = %q, private_key_path = %q, known_hosts_path = %q, accept_new_host_key = true }
sudo_password  = %q
cni_manifest   = %q
on_destroy     = "reset"
kubeadm_config = %q
kubernetes     = %s
`

// ExampleVariables returns the variables that point examples/cluster at test hosts. It writes the
// files that the variables refer to into dir.
func ExampleVariables(dir, privateKey, controlPlane string, workers ...string) (string, error) {
	keyPath := filepath.Join(dir, KeyFile)
	if err := os.WriteFile(keyPath, []byte(privateKey), 0o600); err != nil {
		return "", err
	}
	cniPath := filepath.Join(dir, "cni.yaml")
	if err := os.WriteFile(cniPath, cniManifest, 0o600); err != nil {
		return "", err
	}
	var quotedWorkers []string
	for _, worker := range workers {
		quotedWorkers = append(quotedWorkers, strconv.Quote(worker))
	}
	return fmt.Sprintf(exampleVariables,
		controlPlane, strings.Join(quotedWorkers, ", "),
		HostUser, keyPath, filepath.Join(dir, "known_hosts"),
		HostPassword, cniPath, KubeadmConfig, KubernetesArgument,
	), nil
}
