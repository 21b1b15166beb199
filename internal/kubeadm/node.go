// Package kubeadm makes a prepared host a node of a cluster. It recognises one that is a node
// already, resumes a run that was cut short, and resets only what it has set up itself.
package kubeadm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Node is a host's place in a cluster.
type Node struct {
	Host *remote.Host
	// ControlPlane administers the cluster. It is Host itself with Init, and nil if it is gone.
	ControlPlane *remote.Host
	// Others are all the other hosts that are not gone. Any may be a control plane of the same cluster.
	Others []*remote.Host
	// Warn, unless nil, is told what was left undone.
	Warn func(string)
	Settings
}

func (n Node) warn(format string, args ...any) {
	if n.Warn != nil {
		n.Warn(fmt.Sprintf(format, args...))
	}
}

// Settings are what kubeadm is told.
type Settings struct {
	// Init is nil for a node that joins.
	Init           *Init
	IsControlPlane bool
	// Name and IP are empty for kubeadm's choice.
	Name, IP string
	// Taints are nil for kubeadm's.
	Taints []corev1.Taint
	// Config holds kubeadm's own documents, which are merged over ours.
	Config Documents
}

// Init is how a new cluster is made.
type Init struct {
	PodCIDR, ServiceCIDR, Endpoint, ImageRepository string
	CertSANs                                        []string
}

// Known is what is remembered of a node between runs.
type Known struct {
	Identity
	// Taints are those that were last asked for, or nil.
	Taints []corev1.Taint
	// Intact says that the plan found nothing amiss, and so has not shown a new node.
	Intact bool
	// Imported says that the node is to be taken from any owner that it has. Owner is empty then.
	Imported bool
}

func (k Known) isCreate() bool { return k.Owner == "" && !k.Imported }

// Apply takes the zero value for a node that it has not seen before.
func (n Node) Apply(ctx context.Context, known Known) (Found, error) {
	found, err := inspectIdle(ctx, n.Host)
	if err != nil {
		return found, err
	}
	action, err := decide(n.Host.Name, found, known)
	if err != nil {
		return found, err
	}
	mark := claim{owner: cmp.Or(known.Owner, ownership.NewID()), previous: found.Owner, imported: known.Imported}
	if known.isCreate() {
		defer startHeartbeat(ctx, n.Host)()
	}
	if action == accept {
		err = n.recognise(ctx, found)
	} else {
		found, err = n.setUp(ctx, found, known, mark)
	}
	if err != nil {
		return found, err
	}
	live, err := n.awaitRegistered(ctx, found.Name, action == accept)
	if err != nil {
		return found, err
	}
	if err := n.retaint(ctx, live, known.Taints); err != nil {
		return found, err
	}
	// A node that was set up by other means gets no mark, and so is never reset.
	if found.Owner != "" && (found.Owner != mark.owner || found.state != stateDone) {
		_, err = run(ctx, n.Host, "marking the node as done", lockNode+mark.write(stateDone))
	}
	found.Owner = mark.owner
	return found, err
}

// recognise refuses a node that is not what the settings would have made.
func (n Node) recognise(ctx context.Context, found Found) error {
	differs := func(format string, args ...any) error {
		return fmt.Errorf("%s is a node already, but %s. Nothing was changed: mend the settings, or run `kubeadm reset` there", n.Host.Name, fmt.Sprintf(format, args...))
	}
	switch {
	case n.IsControlPlane && !found.isControlPlane:
		return differs("it is a worker")
	case !n.IsControlPlane && found.isControlPlane:
		return differs("it is a control plane")
	case n.Name != "" && n.Name != found.Name:
		return differs("its name is %s", found.Name)
	case n.Init == nil && n.ControlPlane != nil:
		leader, err := inspectControlPlane(ctx, n.ControlPlane)
		if err == nil && leader.Cluster != found.Cluster {
			return differs("of another cluster than %s", n.ControlPlane.Name)
		}
		return err
	case n.Init == nil:
		return nil
	}
	cluster, err := readCluster(ctx, n.Host)
	for _, setting := range [][3]string{
		{"pod_cidr", n.Init.PodCIDR, cluster.Networking.PodSubnet}, {"service_cidr", n.Init.ServiceCIDR, cluster.Networking.ServiceSubnet},
		{"control_plane_endpoint", n.Init.Endpoint, cluster.ControlPlaneEndpoint},
	} {
		if name, wanted, has := setting[0], setting[1], setting[2]; err == nil && wanted != "" && wanted != has && wanted+":6443" != has {
			return differs("its %s is %q", name, has)
		}
	}
	return err
}

// registrationTimeout allows for a control plane that is itself starting.
const registrationTimeout = 3 * time.Minute

// awaitRegistered may restart the kubelet, which registers only as it starts.
func (n Node) awaitRegistered(ctx context.Context, name string, mayRestart bool) (live *corev1.Node, err error) {
	err = kube.Retry(ctx, func(error) time.Duration { return registrationTimeout }, func() (err error) {
		if live, err = readNode(ctx, n.Host, name); errors.Is(err, errNotRegistered) && mayRestart {
			mayRestart = false
			_, restartErr := run(ctx, n.Host, "restarting the kubelet", "systemctl restart kubelet")
			return cmp.Or(restartErr, err)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the node %s has not registered: see `journalctl -u kubelet` on %s: %w", name, n.Host.Name, err)
	}
	return live, nil
}

// Drift changes nothing. A cluster that does not answer is drift, so that a plan can go on to mend it.
func (n Node) Drift(ctx context.Context, known Identity) (Found, []string, error) {
	found, err := inspect(ctx, n.Host)
	switch {
	case err != nil:
		return found, nil, err
	case (found.isNode || found.unfinished()) && !found.is(known):
		return Found{}, []string{n.Host.Name + ": " + found.unlike(known)}, nil
	case !found.isNode || found.unfinished():
		return Found{}, []string{n.describeBare(ctx, found, known)}, nil
	}
	live, err := readNode(ctx, n.Host, found.Name)
	if _, failed := errors.AsType[*remote.ExitError](err); errors.Is(err, errNotRegistered) {
		return found, []string{"Node/" + found.Name + ": missing"}, nil
	} else if failed {
		return found, []string{"Node/" + found.Name + ": the cluster does not answer its kubelet"}, nil
	} else if err != nil {
		return found, nil, err
	}
	return found, n.taintDrift(live), nil
}

// describeBare says what the apply will do with a host that is no longer a node. It only warns of a
// refusal, as an error in the plan would stop a destroy too.
func (n Node) describeBare(ctx context.Context, found Found, known Identity) string {
	line := n.Host.Name + ": not a node"
	if found.Machine != known.Machine {
		line += " (its machine id has changed)"
	}
	if n.Init == nil || found.isNode {
		return line + ", or only in part"
	}
	survivor, err := n.findSurvivor(ctx, found, known.Cluster)
	switch {
	case survivor != nil:
		n.warn("%s.", n.secondCluster(survivor))
		return line + ", while its cluster lives on in " + survivor.host.Name
	case err != nil:
		return line + ", and not all hosts could be asked whether its cluster lives on"
	default:
		return line + ", so the apply makes a NEW, EMPTY cluster"
	}
}
