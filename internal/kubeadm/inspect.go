package kubeadm

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Identity tells a node from any other that comes to have its address.
type Identity struct {
	// Owner is the resource's id. A host that was set up by other means has none.
	Owner, Machine string
	// Cluster is the hash of the public key of its authority, as kubeadm spells it.
	Cluster string
	Name    string
}

// Found is what a host says of its place in a cluster.
type Found struct {
	Identity
	// Version is the kubelet's.
	Version string

	kubeadm                string
	state                  markState
	isNode, isControlPlane bool
	// isBusy says that a create's heartbeat is recent.
	isBusy    bool
	addresses []string
	// endpoint is the cluster's address and port, and server that of the host's own API server.
	endpoint, server string
	// etcdPeer is the URL of the host's etcd member. It is empty on a worker, or with an external etcd.
	etcdPeer string
}

func (f Found) unfinished() bool { return f.state == stateStarted }

// isOwned reports whether some Terraform state has the node.
func (f Found) isOwned() bool {
	return f.Owner != "" && f.isNode && !slices.Contains([]markState{stateStarted, stateInstalled, stateKept}, f.state)
}

// is does not go by the machine's id alone, which clones of one image share.
func (f Found) is(known Identity) bool {
	if f.Owner != "" && known.Owner != "" {
		return f.Owner == known.Owner
	}
	return f.Machine == known.Machine && f.Cluster == known.Cluster && f.Name == known.Name
}

func (f Found) isAnotherMachine(known Identity) bool {
	isAnotherNode := f.Name != "" && f.Name != known.Name && !f.is(known)
	return f.Machine != known.Machine || isAnotherNode
}

// unlike says how a node differs from the one that is known.
func (f Found) unlike(known Identity) string {
	if f.Owner != "" && !f.isAnotherMachine(known) && f.Cluster == known.Cluster {
		return "a node that another resource has taken over"
	}
	return "another machine, or a node of another cluster"
}

// Identify is for an import: it returns the node that the host is, without its owner.
func Identify(ctx context.Context, h *remote.Host) (Identity, error) {
	found, err := inspect(ctx, h)
	if err == nil && (!found.isNode || found.unfinished()) {
		err = fmt.Errorf("%s is not a node, or only in part, so there is nothing to import. An apply sets it up", h.Name)
	}
	found.Owner = ""
	return found.Identity, err
}

//go:embed inspect.sh
var inspectScript string

func inspect(ctx context.Context, h *remote.Host) (Found, error) {
	output, err := run(ctx, h, "looking for a node",
		remote.Script("mark=%s heartbeat=%s\n", host.NodeMarkerPath, heartbeatPath)+inspectScript)
	if err != nil {
		return Found{}, err
	}
	return parseFound(h.Name, output)
}

func parseFound(hostName, output string) (Found, error) {
	fields := host.ParseFields(output)
	found := Found{
		Identity:       Identity{Owner: fields["owner"], Machine: fields["machine"]},
		Version:        strings.TrimPrefix(fields["kubelet"], "Kubernetes v"),
		kubeadm:        fields["kubeadm"],
		state:          markState(fields["state"]),
		isNode:         fields["node"] != "",
		isControlPlane: fields["control"] != "",
		addresses:      strings.Fields(fields["addresses"]),
		endpoint:       fields["endpoint"],
		server:         fields["server"],
		etcdPeer:       fields["peer"],
	}
	if age, err := time.ParseDuration(fields["heartbeat"] + "s"); err == nil {
		found.isBusy = age.Abs() < heartbeatExpiry
	}
	if authority := firstCertificate(fields["authority"]); authority != nil {
		found.Cluster = fmt.Sprintf("sha256:%x", sha256.Sum256(authority.RawSubjectPublicKeyInfo))
	}
	if client := firstCertificate(fields["client"]); client != nil {
		found.Name = strings.TrimPrefix(client.Subject.CommonName, "system:node:")
	} else if found.isNode && !found.unfinished() {
		return found, fmt.Errorf("%s has a kubelet.conf, but its kubelet has no certificate: see `journalctl -u kubelet`, or run `kubeadm reset` there", hostName)
	}
	return found, nil
}

func firstCertificate(encoded string) *x509.Certificate {
	text, _ := base64.StdEncoding.DecodeString(encoded)
	if certificates, err := cert.ParseCertsPEM(text); err == nil {
		return certificates[0]
	}
	return nil
}

func inspectControlPlane(ctx context.Context, h *remote.Host) (Found, error) {
	found, err := inspect(ctx, h)
	if err == nil && (!found.isControlPlane || found.unfinished()) {
		err = fmt.Errorf("%s is not a control plane. Take control_plane_host from its kubewright_kubeadm_node, so that that comes first", h.Name)
	}
	return found, err
}

var errNotRegistered = errors.New("the cluster has no such node")

// readNode asks as the host's own kubelet, so it needs no other host.
func readNode(ctx context.Context, h *remote.Host, name string) (*corev1.Node, error) {
	output, err := run(ctx, h, "reading its Node",
		remote.Script("kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 10s get --raw %s", "/api/v1/nodes/"+url.PathEscape(name)))
	if err != nil && strings.Contains(err.Error(), "(NotFound)") {
		return nil, errNotRegistered
	} else if err != nil {
		return nil, err
	}
	var node corev1.Node
	return &node, json.Unmarshal([]byte(output), &node)
}

// cluster is the part of a ClusterConfiguration that we look at.
type cluster struct {
	ControlPlaneEndpoint string
	Networking           struct{ PodSubnet, ServiceSubnet string }
}

const printCluster = kubectl + "get configmap kubeadm-config --namespace kube-system --output 'jsonpath={.data.ClusterConfiguration}'"

func readCluster(ctx context.Context, h *remote.Host) (c cluster, err error) {
	output, err := administer(ctx, h, "reading the cluster's settings", printCluster)
	if err != nil {
		return c, err
	}
	return c, yaml.Unmarshal([]byte(output), &c)
}
