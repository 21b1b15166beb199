package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// isolatedVariable tells the second copy of this program that it is in its own network.
const isolatedVariable = "KUBEWRIGHT_LAB_ISOLATED"

func onLocal(ctx context.Context, options lab.Options, hosts int, command []string) (err error) {
	if hosts >= 0 && options.Nodes > 0 {
		if options.HostFiles, err = lab.PrepareHosts(ctx); err != nil {
			return err
		}
	}
	if options.Nodes > 0 && os.Getenv(isolatedVariable) == "" {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		cmd := attached(ctx, append([]string{self}, os.Args[1:]...)...)
		cmd.Env = append(os.Environ(), isolatedVariable+"=1")
		lab.Isolate(cmd)
		return cmd.Run()
	}
	if err := os.Unsetenv(isolatedVariable); err != nil {
		return err
	}

	fmt.Fprintf(os.Stderr, "lab: starting a cluster with %d nodes\n", options.Nodes)
	cluster, err := lab.Start(ctx, options)
	if err != nil {
		return err
	}
	run := func() error { return runBeside(ctx, cluster.Kubeconfig, "127.0.0.1", command) }
	if options.HostFiles == "" {
		return errors.Join(run(), cluster.Stop())
	}
	return errors.Join(withHosts(ctx, options.HostFiles, hosts, run), cluster.Stop())
}
