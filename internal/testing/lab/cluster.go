// Package lab runs a real Kubernetes cluster, and real hosts, from plain processes, for the tests and
// the demo. The control plane needs no privileges; nodes and hosts need root on Linux.
package lab

import (
	"context"
	"errors"
	"fmt"
)

// The variables through which a command learns of the cluster that it may use.
const (
	// KubeconfigVariable names the kubeconfig of a cluster that tests may write to.
	KubeconfigVariable = "KUBEWRIGHT_TEST_KUBECONFIG"
	// CallbackVariable is an address of this machine that the API server can reach.
	CallbackVariable = "KUBEWRIGHT_TEST_CALLBACK_ADDRESS"
)

// Options says how much of a cluster to start.
type Options struct {
	// APIOnly leaves out the controller manager and the scheduler.
	APIOnly bool
	// Nodes is the number of kubelets. They rewire the network, so the caller must be in a
	// network namespace of its own: see Isolate.
	Nodes int
	// HostFiles, if set, is the directory from PrepareHosts, out of which the nodes get SSHImage.
	HostFiles string
}

// Programs names what a cluster with these options runs.
func (o Options) Programs() []string {
	names := []string{"etcd", "kube-apiserver"}
	if !o.APIOnly {
		names = append(names, "kube-controller-manager", "kube-scheduler")
	}
	if o.Nodes > 0 {
		names = append(names, "kubelet", "kube-proxy", "host-local", "containerd", "ctr", "iptables", "ip", "busybox")
	}
	return names
}

// Cluster is a running cluster.
type Cluster struct {
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string

	*group
	// env is added to that of the control plane.
	env []string
	// apiServerArgs are kept for a restart.
	apiServerArgs []string
}

// Start returns once the cluster is ready for work.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	g, err := newGroup(ctx, options.Programs()...)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Kubeconfig: g.path("kubeconfig"), group: g}
	if options.APIOnly { // Such a cluster is short-lived, and starting it is most of its work.
		c.env = []string{"GOGC=400"}
	}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the cluster: %w", err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) error {
	address := "127.0.0.1"
	if options.Nodes > 0 {
		address = gatewayAddress
		if err := c.createBridge(ctx); err != nil {
			return err
		}
	}
	if err := c.startAPIServer(ctx, address); err != nil || options.APIOnly {
		return err
	}
	if err := c.startControllers(ctx); err != nil || options.Nodes == 0 {
		return err
	}
	return c.startNodes(ctx, options.Nodes, options.HostFiles)
}
