package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/lab"
)

// withHosts calls next beside the hosts' network, on which it starts some for a person to try.
func withHosts(ctx context.Context, from string, count int, next func() error) (err error) {
	depot, err := lab.StartDepot(ctx, from)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, depot.Stop()) }()
	dir, err := os.MkdirTemp("", "kubewright-keys-")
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
	key := filepath.Join(dir, "id_ed25519")
	if count > 0 {
		fmt.Fprintf(os.Stderr, "lab: hosts %s\n  user %s, key %s, sudo password %s\n  packages %s, images %s (plain HTTP)\n",
			strings.Join(addresses, ", "), lab.HostUser, key, lab.HostPassword, lab.PackageRepository, lab.ImageRegistry)
	}
	if err := errors.Join(os.WriteFile(key, []byte(private), 0o600), os.Setenv(lab.HostsVariable, from)); err != nil {
		return err
	}
	return next()
}
