package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// kindConfig has as many workers as a local cluster has nodes.
const kindConfig = `apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes: [{role: control-plane}, {role: worker}, {role: worker}, {role: worker}]
`

func runOnKind(ctx context.Context, image string, command []string) (err error) {
	dir, err := os.MkdirTemp("", "kubewright-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	name := filepath.Base(dir)
	// A separate kubeconfig keeps kind from editing the user's.
	kubeconfig := filepath.Join(dir, "kubeconfig")
	defer func() {
		remove := foreground(context.WithoutCancel(ctx),
			"kind", "delete", "cluster", "--name", name, "--kubeconfig", kubeconfig)
		err = errors.Join(err, remove.Run())
	}()
	create := foreground(ctx, "kind", "create", "cluster",
		"--name", name, "--kubeconfig", kubeconfig, "--image", image, "--wait", "5m", "--config", "-")
	create.Stdin = strings.NewReader(kindConfig)
	if err := create.Run(); err != nil {
		return err
	}
	gateway, err := dockerGateway(ctx, name+"-control-plane")
	if err != nil {
		return err
	}
	return runWithCluster(ctx, kubeconfig, gateway, command)
}

// dockerGateway returns this machine's address as a container sees it. It is empty except on Linux.
func dockerGateway(ctx context.Context, container string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", nil
	}
	const format = "{{.NetworkSettings.Networks.kind.Gateway}}"
	out, err := exec.CommandContext(ctx, "docker", "inspect", "--format", format, container).Output()
	if err != nil {
		return "", fmt.Errorf("finding the gateway of %s: %w", container, err)
	}
	return strings.TrimSpace(string(out)), nil
}
