package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// isolatedVariable tells the re-executed copy of this program that it has its own network namespace.
const isolatedVariable = "KUBEWRIGHT_LAB_ISOLATED"

func runOnLocal(ctx context.Context, options lab.Options, hosts int, command []string) (err error) {
	// This comes first because it may download packages, which is impossible in the new network namespace.
	if hosts >= 0 && options.Nodes > 0 {
		options.HostFiles, err = lab.PrepareHosts(ctx)
		if err != nil {
			return err
		}
	}
	if options.Nodes > 0 && os.Getenv(isolatedVariable) == "" {
		return reexecIsolated(ctx)
	}
	if err := os.Unsetenv(isolatedVariable); err != nil {
		return err
	}

	fmt.Fprintf(os.Stderr, "lab: starting a cluster with %d nodes\n", options.Nodes)
	cluster, err := lab.Start(ctx, options)
	if err != nil {
		return err
	}
	run := func() error { return runWithCluster(ctx, cluster.Kubeconfig, "127.0.0.1", command) }
	if options.HostFiles == "" {
		return errors.Join(run(), cluster.Stop())
	}
	return errors.Join(withHosts(ctx, options.HostFiles, hosts, run), cluster.Stop())
}

// reexecIsolated runs this program again, with the same arguments, in a new network namespace.
func reexecIsolated(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := foreground(ctx, append([]string{self}, os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	lab.Isolate(cmd)
	return lab.RunBesideHosts(cmd)
}
