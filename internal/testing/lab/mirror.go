package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path/filepath"
)

// These are the only servers from which a test host can download.
const (
	// PackageRepository is a signed apt repository with containerd, keepalived, tree and two versions of Kubernetes.
	PackageRepository = "http://" + repositoryAddress + "/"
	// ImageRegistry speaks plain HTTP. It has the images of the lab's nodes, and those of each kubeadm except CoreDNS.
	ImageRegistry = HostsGateway + ":5000"

	repositoryAddress = HostsGateway + ":8080"
)

// PackageMirror is the test hosts' network, with PackageRepository and ImageRegistry on it.
type PackageMirror struct{ *processGroup }

// StartPackageMirror serves the directory that PrepareHosts returns. It reconfigures the network, so
// the caller must be in its own network namespace.
func StartPackageMirror(ctx context.Context, hostFiles string) (*PackageMirror, error) {
	group, err := newProcessGroup(ctx, "ip")
	if err != nil {
		return nil, err
	}
	m := &PackageMirror{group}
	if err := m.start(ctx, hostFiles); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the package mirror: %w", err), m.Stop())
	}
	return m, nil
}

func (m *PackageMirror) start(ctx context.Context, hostFiles string) error {
	err := m.ip(ctx,
		"link set lo up",
		"link add "+hostsBridge+" up address 02:00:00:00:00:01 type bridge",
		"addr add "+HostsGateway+"/24 dev "+hostsBridge,
	)
	if err != nil {
		return err
	}
	repository := http.FileServer(http.Dir(filepath.Join(hostFiles, "repository")))
	if err := m.serve(repositoryAddress, repository); err != nil {
		return err
	}
	return m.serve(ImageRegistry, newRegistry(ctx, m.dir, hostFiles))
}

func (m *PackageMirror) serve(address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	m.onStop(server.Close)
	go func() { _ = server.Serve(listener) }()
	return nil
}
