package lab

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Kubernetes is host_setup's argument for the test hosts, which reach only the lab and cannot lower an OOM score.
const Kubernetes = `{
  version            = "1.34"
  package_repository = "` + PackageRepository + `"
  image_repository   = "` + ImageRegistry + `"
  registries         = { "` + ImageRegistry + `" = { insecure = true }, "docker.io" = { mirrors = ["http://` + ImageRegistry + `"] } }
  containerd_config  = "plugins.'io.containerd.grpc.v1.cri'.restrict_oom_score_adj = true"
}`

// KubeadmConfig leaves out CoreDNS, which has no image here, and the size of the conntrack table, which is the kernel's.
const KubeadmConfig = "kind: ClusterConfiguration\ndns: {disabled: true}\n---\nkind: KubeProxyConfiguration\nconntrack: {maxPerCore: 0}\noomScoreAdj: 0\n"

// KeyFile is where ExampleVariables puts the private key.
const KeyFile = "key"

//go:embed bridge.yaml
var bridgeNetwork []byte

// ExampleVariables returns the variables of examples/cluster for test hosts, and writes the files that they name to dir.
func ExampleVariables(dir, privateKey, controlPlane string, workers ...string) (string, error) {
	key, network := filepath.Join(dir, KeyFile), filepath.Join(dir, "cni.yaml")
	var quoted []string
	for _, worker := range workers {
		quoted = append(quoted, strconv.Quote(worker))
	}
	variables := fmt.Sprintf(`inventory      = { control_plane = [%q], workers = [%s] }
ssh            = { user = %q, private_key_path = %q, known_hosts_path = %q, accept_new_host_key = true }
sudo_password  = %q
cni_manifest   = %q
on_destroy     = "reset"
kubeadm_config = %q
kubernetes     = %s
`, controlPlane, strings.Join(quoted, ", "), HostUser, key, filepath.Join(dir, "known_hosts"), HostPassword, network, KubeadmConfig, Kubernetes)
	return variables, errors.Join(os.WriteFile(key, []byte(privateKey), 0o600), os.WriteFile(network, bridgeNetwork, 0o600))
}
