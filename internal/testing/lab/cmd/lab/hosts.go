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

// withHosts calls next beside the hosts' network, on which it starts some for a person to try.
func withHosts(ctx context.Context, from string, count int, next func() error) (err error) {
	depot, err := lab.StartDepot(ctx, from)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, depot.Stop()) }()
	dir, err := os.MkdirTemp("", "kubewright-login-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	private, public := lab.NewKey()
	var addresses []string
	for range count {
		host, startErr := lab.StartHost(ctx, from, map[string]string{"/etc/ssh/authorized_keys": public})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, host.Stop()) }()
		addresses = append(addresses, host.Address)
	}
	if count > 0 {
		if err := introduce(dir, private, addresses); err != nil {
			return err
		}
	}
	if err := os.Setenv(lab.HostsVariable, from); err != nil {
		return err
	}
	return next()
}

// introduce prints the hosts' login, and writes the variables with which examples/cluster uses them.
func introduce(dir, privateKey string, addresses []string) error {
	variables, err := lab.ExampleVariables(dir, privateKey, addresses[0], addresses[1:]...)
	if err != nil {
		return err
	}
	file := filepath.Join(dir, "cluster.tfvars")
	fmt.Fprintf(os.Stderr, "lab: hosts %s\n  user %s, key %s, sudo password %s\n  variables for examples/cluster in $LAB_VARIABLES\n",
		strings.Join(addresses, ", "), lab.HostUser, filepath.Join(dir, lab.KeyFile), lab.HostPassword)
	return errors.Join(os.WriteFile(file, []byte(variables), 0o600), os.Setenv("LAB_VARIABLES", file))
}
