// Package lab runs a real Kubernetes cluster from plain processes, for the tests and the demo.
// The control plane needs no privileges; nodes need root on Linux.
package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/lab/programs"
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

	dir      string
	programs map[string]string
	cleanups []func() error
	failed   chan error
}

// Start returns once the cluster is ready for work.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	paths, err := programs.Find(ctx, options.Programs()...)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "kubewright-lab-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Kubeconfig: filepath.Join(dir, "kubeconfig"), dir: dir, programs: paths, failed: make(chan error, 1)}
	c.onStop(func() error { return os.RemoveAll(dir) })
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
	return c.startNodes(ctx, options.Nodes)
}

// Stop ends every process and removes the cluster's files.
func (c *Cluster) Stop() error {
	var errs []error
	for _, cleanup := range slices.Backward(c.cleanups) {
		errs = append(errs, cleanup())
	}
	c.cleanups = nil
	return errors.Join(errs...)
}

func (c *Cluster) onStop(cleanup func() error) { c.cleanups = append(c.cleanups, cleanup) }

func (c *Cluster) path(elements ...string) string {
	return filepath.Join(append([]string{c.dir}, elements...)...)
}

func (c *Cluster) writeFiles(files map[string]string) error {
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(c.path(name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
