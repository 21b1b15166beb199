// Package lab runs a real Kubernetes cluster and real hosts as plain processes, for the tests and
// the demo. The control plane needs no privileges. Nodes and hosts need root on Linux.
package lab

import (
	"context"
	"errors"
	"fmt"
)

// These environment variables tell a command about the cluster that it may use.
const (
	// KubeconfigVariable names the kubeconfig of a cluster that tests may write to.
	KubeconfigVariable = "KUBEWRIGHT_TEST_KUBECONFIG"
	// CallbackVariable holds an address of this machine that the API server can reach.
	CallbackVariable = "KUBEWRIGHT_TEST_CALLBACK_ADDRESS"
	// ThrowAwayVariable is set if the cluster stops when the command exits.
	ThrowAwayVariable = "KUBEWRIGHT_TEST_THROW_AWAY"
)

// Options selects the parts of a cluster to start.
type Options struct {
	// APIOnly leaves out the controller manager and the scheduler.
	APIOnly bool
	// Standalone turns off what would wait for a controller or call a pod, such as admission webhooks.
	Standalone bool
	// Nodes is the number of kubelets. They reconfigure the network, so the caller must be in its
	// own network namespace: see Isolate.
	Nodes int
	// HostFiles is the directory that PrepareHosts returns. If it is set, the nodes can run SSHImage.
	HostFiles string
}

// Programs lists the programs that a cluster with these options runs.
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

	*processGroup
	// apiServerArgs are kept for a restart.
	apiServerArgs []string
}

// Start starts a cluster and waits until it is ready.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	group, err := newProcessGroup(ctx, options.Programs()...)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Kubeconfig: group.path("kubeconfig"), processGroup: group}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the cluster: %w", err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) error {
	address := "127.0.0.1"
	if options.Nodes > 0 {
		address = nodesGateway
		if err := c.createBridge(ctx); err != nil {
			return err
		}
	}
	if err := c.startAPIServer(ctx, address, options.Standalone); err != nil {
		return err
	}
	if options.APIOnly {
		return nil
	}
	if err := c.startControllers(ctx); err != nil {
		return err
	}
	if options.Nodes == 0 {
		return nil
	}
	return c.startNodes(ctx, options.Nodes, options.HostFiles)
}
