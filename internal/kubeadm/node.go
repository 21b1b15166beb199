// Package kubeadm turns a prepared host into a node of a cluster by running kubeadm over SSH. It adopts a host that
// is already a node, resumes an interrupted run, and resets only the nodes that it set up itself.
package kubeadm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Node is a host and its desired role in a cluster.
type Node struct {
	Host *remote.Host
	// ControlPlane is the host through which the cluster is administered. It is Host itself if Init is set, and nil
	// if that host is marked as gone. If it is down, another control plane of the same cluster takes its place.
	ControlPlane *remote.Host
	// Others are all other usable hosts. Any of them may be a control plane of the same cluster.
	Others []*remote.Host
	// Warn, if set, receives a message for anything that the user has to finish by hand.
	Warn func(message string)
	Settings
}

func (n Node) warn(format string, args ...any) {
	if n.Warn != nil {
		n.Warn(fmt.Sprintf(format, args...))
	}
}

// Settings are the inputs of a node's kubeadm configuration.
type Settings struct {
	// Init is nil for a node that joins a cluster.
	Init           *Init
	IsControlPlane bool
	// Name and IP are empty to use kubeadm's defaults.
	Name string
	IP   string
	// Taints is nil to use kubeadm's defaults.
	Taints []corev1.Taint
	// Config is merged over the generated configuration.
	Config Documents
}

// Init holds the settings of a new cluster.
type Init struct {
	PodCIDR         string
	ServiceCIDR     string
	Endpoint        string
	ImageRepository string
	CertSANs        []string
	// VirtualIP is the default of Endpoint.
	VirtualIP string
	// RestoreFrom is the path of a backup on this machine.
	RestoreFrom string
}

// Prior is the node as Terraform state has it. It is the zero value during a create.
type Prior struct {
	Identity
	// Taints are the taints that were last configured, or nil.
	Taints []corev1.Taint
	// NoDrift is true if the plan found no drift, and so did not tell the user that kubeadm would run.
	NoDrift bool
	// Imported is true during the first apply after an import, which takes the node over from any other resource.
	// OwnerID is empty then.
	Imported bool
}

func (p Prior) isCreate() bool { return p.OwnerID == "" && !p.Imported }

// Apply runs kubeadm if the host is not yet a node, waits for the Node to register, and updates its taints.
func (n Node) Apply(ctx context.Context, prior Prior) (Facts, error) {
	facts, err := inspectWhenIdle(ctx, n.Host)
	if err != nil {
		return facts, err
	}
	action, err := decide(n.Host.Name, facts, prior)
	if err != nil {
		return facts, err
	}
	n.ControlPlane = n.chooseControlPlane(ctx, cmp.Or(facts.CACertHash, prior.CACertHash))
	marker := markerWriter{
		owner:         cmp.Or(prior.OwnerID, ownership.NewID()),
		previousOwner: facts.OwnerID,
		imported:      prior.Imported,
	}
	if prior.isCreate() {
		stop := startHeartbeat(ctx, n.Host)
		defer stop()
	}
	if action == adopt {
		err = n.checkMatches(ctx, facts, prior)
	} else {
		facts, err = n.install(ctx, facts, prior, marker)
	}
	if err != nil {
		return facts, err
	}
	if err := n.repairVirtualIP(ctx, facts); err != nil {
		return facts, err
	}
	if action == adopt {
		if err := n.followEndpoint(ctx, facts, prior); err != nil {
			return facts, err
		}
	}
	live, err := n.waitForRegistration(ctx, facts.NodeName, action == adopt)
	if err != nil {
		return facts, err
	}
	if err := n.updateTaints(ctx, live, prior.Taints); err != nil {
		return facts, err
	}
	err = marker.finish(ctx, n.Host, facts)
	facts.OwnerID = marker.owner
	return facts, err
}

// checkMatches rejects an existing node that the settings would not have produced.
func (n Node) checkMatches(ctx context.Context, facts Facts, prior Prior) error {
	mismatch, err := n.findMismatch(ctx, facts, prior)
	if mismatch == "" {
		return err
	}
	return fmt.Errorf("%s is a node already, but %s. Nothing was changed. "+
		"Correct the arguments to match it, or run `kubeadm reset` there", n.Host.Name, mismatch)
}

func (n Node) findMismatch(ctx context.Context, facts Facts, prior Prior) (string, error) {
	switch {
	case n.IsControlPlane && !facts.isControlPlane:
		return "it is a worker", nil
	case !n.IsControlPlane && facts.isControlPlane:
		return "it is a control plane", nil
	case n.Name != "" && n.Name != facts.NodeName:
		return "its name is " + facts.NodeName, nil
	case n.Init != nil:
		cluster, err := readClusterConfig(ctx, n.Host)
		if err != nil {
			return "", err
		}
		if prior.OwnerID != "" { // An update can move the cluster to another endpoint.
			return n.Init.networkMismatch(cluster), nil
		}
		return cmp.Or(n.Init.networkMismatch(cluster), n.endpointMismatch(cluster, facts)), nil
	case n.ControlPlane != nil:
		controlPlane, err := inspectControlPlane(ctx, n.ControlPlane)
		if err != nil || controlPlane.CACertHash == facts.CACertHash {
			return "", err
		}
		return "it belongs to a different cluster than " + n.ControlPlane.Name, nil
	default:
		return "", nil
	}
}

// networkMismatch describes the first configured address range that differs from the cluster's, or returns "".
func (i *Init) networkMismatch(cluster clusterConfig) string {
	switch {
	case i.PodCIDR != "" && i.PodCIDR != cluster.Networking.PodSubnet:
		return fmt.Sprintf("its pod_cidr is %q", cluster.Networking.PodSubnet)
	case i.ServiceCIDR != "" && i.ServiceCIDR != cluster.Networking.ServiceSubnet:
		return fmt.Sprintf("its service_cidr is %q", cluster.Networking.ServiceSubnet)
	default:
		return ""
	}
}

// endpointMismatch describes how the way to the cluster differs from the configured one, or returns "".
func (s Settings) endpointMismatch(cluster clusterConfig, controlPlane Facts) string {
	wanted := cmp.Or(s.Init.Endpoint, s.virtualIP())
	// The control plane that succeeds a lost one can turn that host's address into a virtual IP.
	mayAdd := controlPlane.state == stateHandedOver && controlPlane.virtualIP == ""
	switch {
	case s.virtualIP() != "" && s.virtualIP() != controlPlane.virtualIP && !mayAdd:
		return fmt.Sprintf("its virtual_ip is %q", controlPlane.virtualIP)
	case wanted != "" && !isSameEndpoint(wanted, cluster.ControlPlaneEndpoint):
		return fmt.Sprintf("its control_plane_endpoint is %q", cluster.ControlPlaneEndpoint)
	default:
		return ""
	}
}

// registrationTimeout allows for a control plane that is still starting.
const registrationTimeout = 3 * time.Minute

// waitForRegistration returns the Node object. A kubelet registers only when it starts, so if the Node is missing
// and mayRestart is true, the kubelet is restarted once.
func (n Node) waitForRegistration(ctx context.Context, name string, mayRestart bool) (*corev1.Node, error) {
	var live *corev1.Node
	err := retry(ctx, registrationTimeout, func() (err error) {
		live, err = readNode(ctx, n.Host, name)
		if errors.Is(err, errNotRegistered) && mayRestart {
			mayRestart = false
			_, restartErr := runAsRoot(ctx, n.Host, "restarting the kubelet", "systemctl restart kubelet")
			return cmp.Or(restartErr, err)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the node %s has not registered. See `journalctl -u kubelet` on %s: %w",
			name, n.Host.Name, err)
	}
	return live, nil
}
