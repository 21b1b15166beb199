package kubeadm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// This package reaches the API server by running kubectl on a host. That needs neither a route from the machine
// that runs Terraform nor SSH port forwarding, and the admin credentials stay on the control plane.

// kubectl is the start of a kubectl command line. It works only in a script for runAsAdmin, which sets $admin.
const kubectl = `kubectl --kubeconfig "$admin" --request-timeout 30s `

// withAdminKubeconfig points a copy of admin.conf at the host's own API server, because the cluster's endpoint may
// be the address of another control plane that is down.
const withAdminKubeconfig = withScratchDir + `admin=$scratch/admin.conf
manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
server=$(sed -n 's/.*advertise-address.endpoint: //p' $manifest | tr -d "\"'")
sed "${server:+s|server: .*|server: https://$server|}" ` + adminConfPath + ` >"$admin"
`

// runAsAdmin runs a script on a control plane, with the path of an admin kubeconfig in $admin.
func runAsAdmin(ctx context.Context, h *remote.Host, title, script string, secrets ...string) (string, error) {
	return runAsRoot(ctx, h, title, withAdminKubeconfig+script, secrets...)
}

var errNotRegistered = errors.New("the cluster has no such node")

// readNode uses the credentials of the host's own kubelet, so it needs no access to a control plane's host.
func readNode(ctx context.Context, h *remote.Host, name string) (*corev1.Node, error) {
	script := remote.Script("kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 10s get --raw %s",
		"/api/v1/nodes/"+url.PathEscape(name))
	output, err := runAsRoot(ctx, h, "reading the Node", script)
	if err != nil && strings.Contains(err.Error(), "(NotFound)") {
		return nil, errNotRegistered
	}
	if err != nil {
		return nil, err
	}
	return decodeNode(name, output)
}

func decodeNode(name, output string) (*corev1.Node, error) {
	var node corev1.Node
	if err := json.Unmarshal([]byte(output), &node); err != nil {
		return nil, fmt.Errorf("decoding the Node %s: %w", name, err)
	}
	return &node, nil
}

// clusterConfig holds the fields of kubeadm's ClusterConfiguration that this package reads.
type clusterConfig struct {
	ControlPlaneEndpoint string
	Networking           struct {
		PodSubnet     string
		ServiceSubnet string
	}
}

const printClusterConfig = kubectl +
	"get configmap kubeadm-config --namespace kube-system --output 'jsonpath={.data.ClusterConfiguration}'"

func readClusterConfig(ctx context.Context, h *remote.Host) (clusterConfig, error) {
	var config clusterConfig
	output, err := runAsAdmin(ctx, h, "reading the ClusterConfiguration", printClusterConfig)
	if err != nil {
		return config, err
	}
	if err := yaml.Unmarshal([]byte(output), &config); err != nil {
		return config, fmt.Errorf("decoding the ClusterConfiguration from %s: %w", h.Name, err)
	}
	return config, nil
}

const notReadyPatch = `{"status": {"conditions": [{"type": "Ready", "status": "Unknown", "reason": "HostWasReset"}]}}`

func setNodeNotReady(ctx context.Context, controlPlane *remote.Host, name string) error {
	_, err := runAsAdmin(ctx, controlPlane, "setting the Node "+name+" to not ready",
		kubectl+remote.Script("patch node %s --subresource status --patch %s", name, notReadyPatch))
	return err
}
