package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// runOnHosts runs a command beside count test hosts, with no cluster.
func runOnHosts(ctx context.Context, count int, command []string) error {
	hostFiles, err := lab.PrepareHosts(ctx)
	if err != nil {
		return err
	}
	if os.Getenv(isolatedVariable) == "" {
		return reexecIsolated(ctx)
	}
	if err := os.Unsetenv(isolatedVariable); err != nil {
		return err
	}
	return withHosts(ctx, hostFiles, count, func() error { return foreground(ctx, command...).Run() })
}

// withHosts starts the package mirror and count hosts for interactive use, and calls next.
func withHosts(ctx context.Context, hostFiles string, count int, next func() error) (err error) {
	mirror, err := lab.StartPackageMirror(ctx, hostFiles)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mirror.Stop()) }()
	dir, err := os.MkdirTemp("", "kubewright-login-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	private, public := lab.NewSSHKey()
	var addresses []string
	for range count {
		host, startErr := lab.StartHost(ctx, hostFiles, map[string]string{"/etc/ssh/authorized_keys": public})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, host.Stop()) }()
		addresses = append(addresses, host.Address)
	}
	if count > 0 {
		if err := publishLogin(dir, private, addresses); err != nil {
			return err
		}
	}
	if err := os.Setenv(lab.HostsVariable, hostFiles); err != nil {
		return err
	}
	return next()
}

// publishLogin prints the hosts' login, and writes the variables that point examples/cluster at them.
func publishLogin(dir, privateKey string, addresses []string) error {
	variables, err := lab.ExampleVariables(dir, privateKey, addresses[0], addresses[1:]...)
	if err != nil {
		return err
	}
	file := filepath.Join(dir, "cluster.tfvars")
	keyPath := filepath.Join(dir, lab.KeyFile)
	fmt.Fprintln(os.Stderr, "lab: hosts", strings.Join(addresses, ", "))
	fmt.Fprintf(os.Stderr, "  user %s, key %s, sudo password %s\n", lab.HostUser, keyPath, lab.HostPassword)
	fmt.Fprintln(os.Stderr, "  variables for examples/cluster in $LAB_VARIABLES")
	return errors.Join(os.WriteFile(file, []byte(variables), 0o600), os.Setenv("LAB_VARIABLES", file))
}
