package kubeadm

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	_ "embed"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/keepalived"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Identity distinguishes a node from any other machine that later gets the same address.
type Identity struct {
	// OwnerID is the ID of the Terraform resource. It is empty on a host that another tool set up.
	OwnerID   string
	MachineID string
	// CACertHash identifies the cluster. It has the format of kubeadm's --discovery-token-ca-cert-hash.
	CACertHash string
	NodeName   string
}

// Facts describes a host's current role in a cluster.
type Facts struct {
	Identity
	KubeletVersion string
	// NodeAnnotations is set only by Drift.
	NodeAnnotations map[string]string

	kubeadmVersion string
	// apiServerVersion is empty on a worker. Unlike kubeadmVersion, it has no v.
	apiServerVersion string
	state            markerState
	hasKubeletConf   bool
	isControlPlane   bool
	// restoreMarker is the content of restoreMarkerPath.
	restoreMarker string
	// hasHeartbeat is true while a create is running on the host.
	hasHeartbeat bool
	// addresses are the host's own, so they never include virtualIP.
	addresses []string
	// virtualIP is the address for which keepalived was set up on the host, even if it has been reset since.
	virtualIP      string
	holdsVirtualIP bool
	// clusterEndpoint is the server in admin.conf, and localEndpoint is the host's own API server. Both are host:port.
	clusterEndpoint string
	localEndpoint   string
	// etcdPeerURL is empty on a worker, and on a control plane that uses an external etcd.
	etcdPeerURL string
}

// isPartial reports whether kubeadm was started on the host but has not finished.
func (f Facts) isPartial() bool { return f.state == stateStarted }

// isComplete reports whether the host is a node on which kubeadm has finished.
func (f Facts) isComplete() bool { return f.hasKubeletConf && !f.isPartial() }

// isBare reports whether kubeadm has never run on the host, or the host was reset.
func (f Facts) isBare() bool { return !f.hasKubeletConf && !f.isPartial() }

func (f Facts) isCompleteControlPlane() bool { return f.isControlPlane && !f.isPartial() }

// isOwned reports whether the node is in some Terraform state.
func (f Facts) isOwned() bool {
	isFree := f.state == stateInstalled || f.state == stateKept || f.state == stateHandedOver
	return f.OwnerID != "" && f.isComplete() && !isFree
}

// isSameNode reports whether the host is the known node. It never relies on the machine ID alone, because machines that
// are cloned from one image share that ID.
func (f Facts) isSameNode(known Identity) bool {
	if f.OwnerID != "" && known.OwnerID != "" {
		return f.OwnerID == known.OwnerID
	}
	return f.MachineID == known.MachineID && f.CACertHash == known.CACertHash && f.NodeName == known.NodeName
}

func (f Facts) isAnotherMachine(known Identity) bool {
	isAnotherNode := f.NodeName != "" && f.NodeName != known.NodeName && !f.isSameNode(known)
	return f.MachineID != known.MachineID || isAnotherNode
}

// describeStranger describes a node for which isSameNode is false.
func (f Facts) describeStranger(known Identity) string {
	if f.OwnerID != "" && !f.isAnotherMachine(known) && f.CACertHash == known.CACertHash {
		return "a node that another resource has taken over"
	}
	return "another machine, or a node of another cluster"
}

// Identify returns the identity of an existing node for an import. It leaves out the node's current owner.
func Identify(ctx context.Context, h *remote.Host) (Identity, error) {
	facts, err := inspect(ctx, h)
	if err != nil {
		return Identity{}, err
	}
	if !facts.isComplete() {
		return Identity{}, fmt.Errorf("%s is not a node, or is only partly set up, so there is nothing to import. "+
			"Apply the resource without an import", h.Name)
	}
	facts.OwnerID = ""
	return facts.Identity, nil
}

//go:embed inspect.sh
var inspectScript string

func inspect(ctx context.Context, h *remote.Host) (Facts, error) {
	variables := remote.Script("marker=%s heartbeat=%s\n", host.NodeMarkerPath, heartbeatPath) +
		"api_server_version() { " + host.APIServerVersionScript + "; }\n" +
		"virtual_ip() { " + keepalived.PrintAddress + "; }\n"
	output, err := runAsRoot(ctx, h, "inspecting the node", variables+inspectScript)
	if err != nil {
		return Facts{}, err
	}
	return parseFacts(h.Name, output)
}

func inspectControlPlane(ctx context.Context, h *remote.Host) (Facts, error) {
	facts, err := inspect(ctx, h)
	if err == nil && !facts.isCompleteControlPlane() {
		return facts, fmt.Errorf("%s is not a control plane. Set control_plane_host to the host attribute of its "+
			"kubewright_kubeadm_node, so that Terraform creates that node first", h.Name)
	}
	return facts, err
}

func parseFacts(hostName, output string) (Facts, error) {
	fields := host.ParseFields(output)
	facts := Facts{
		Identity:         Identity{OwnerID: fields["owner"], MachineID: fields["machine"]},
		KubeletVersion:   strings.TrimPrefix(fields["kubelet"], "Kubernetes v"),
		kubeadmVersion:   fields["kubeadm"],
		apiServerVersion: fields["api_server"],
		state:            markerState(fields["state"]),
		hasKubeletConf:   fields["kubelet_conf"] != "",
		isControlPlane:   fields["control_plane"] != "",
		restoreMarker:    fields["restore"],
		addresses:        strings.Fields(fields["addresses"]),
		clusterEndpoint:  fields["cluster_endpoint"],
		localEndpoint:    fields["local_endpoint"],
		etcdPeerURL:      fields["etcd_peer_url"],
	}
	facts.setVirtualIP(fields["virtual_ip"])
	if age, err := time.ParseDuration(fields["heartbeat_age"] + "s"); err == nil {
		facts.hasHeartbeat = age.Abs() < heartbeatExpiry
	}
	ca := firstCertificate(fields["ca"])
	if ca != nil {
		facts.CACertHash = fmt.Sprintf("sha256:%x", sha256.Sum256(ca.RawSubjectPublicKeyInfo))
	}
	client := firstCertificate(fields["kubelet_client"])
	if client != nil {
		facts.NodeName = strings.TrimPrefix(client.Subject.CommonName, "system:node:")
	} else if facts.isComplete() {
		return facts, fmt.Errorf("%s has a kubelet.conf, but its kubelet has no client certificate. "+
			"See `journalctl -u kubelet`, or run `kubeadm reset` there", hostName)
	}
	return facts, nil
}

// firstCertificate decodes base64-encoded PEM. It returns nil if that holds no certificate.
func firstCertificate(encoded string) *x509.Certificate {
	text, _ := base64.StdEncoding.DecodeString(encoded)
	certificates, err := cert.ParseCertsPEM(text)
	if err != nil {
		return nil
	}
	return certificates[0]
}
