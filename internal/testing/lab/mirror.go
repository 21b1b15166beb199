package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

// These are the only servers from which a test host can download.
const (
	// PackageRepository is a signed apt repository with containerd, Kubernetes and tree.
	PackageRepository = "http://" + repositoryAddress + "/"
	// ImageRegistry speaks plain HTTP. It has kubeadm's images, except CoreDNS, and the images of the lab's nodes.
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
	return m.serve(ImageRegistry, m.registry(ctx, hostFiles))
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

// pusherAgent is the user agent with which the mirror pushes to its own registry.
const pusherAgent = "kubewright-lab"

// registry pushes its images on the first pull, because that takes seconds and most runs pull nothing.
func (m *PackageMirror) registry(ctx context.Context, hostFiles string) http.Handler {
	handler := registry.New(
		registry.Logger(log.New(io.Discard, "", 0)),
		registry.WithBlobHandler(registry.NewDiskBlobHandler(m.dir)),
	)
	populate := sync.OnceValue(func() error {
		return errors.Join(pushTestImages(ctx, hostFiles), pushKubeadmImages(ctx))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.UserAgent(), pusherAgent) {
			if err := populate(); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
		}
		handler.ServeHTTP(w, r)
	})
}

func pushTestImages(ctx context.Context, hostFiles string) error {
	images, err := testImages(ctx, hostFiles)
	if err != nil {
		return err
	}
	for _, image := range images {
		if err := image.push(); err != nil {
			return err
		}
	}
	return nil
}

// pushKubeadmImages builds each image that kubeadm pulls from the program of the same name.
func pushKubeadmImages(ctx context.Context) error {
	paths, err := programs.Find(ctx,
		"kubeadm", "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy",
		"iptables", "busybox")
	if err != nil {
		return err
	}
	const listImages = `"$0" config images list --kubernetes-version "$("$0" version -o short)"`
	tags, err := exec.CommandContext(ctx, "sh", "-c", listImages, paths["kubeadm"]).Output()
	if err != nil {
		return fmt.Errorf("listing kubeadm's images: %w", err)
	}
	for tag := range strings.FieldsSeq(string(tags)) {
		program, _, _ := strings.Cut(filepath.Base(tag), ":")
		built := image{tags: []string{tag}}
		switch {
		case program == "pause":
			built.command = pauseCommand
			built.root, err = busyboxRoot(paths["busybox"])
		case paths[program] != "":
			built.env = append(goRuntimeEnv(), "ETCD_UNSAFE_NO_FSYNC=true")
			built.root, err = programRoot(ctx, program, paths)
		default:
			continue
		}
		if err != nil {
			return err
		}
		if err := built.push(); err != nil {
			return err
		}
	}
	return nil
}

// push uploads the image to ImageRegistry, which replaces the registry in each of its tags.
func (i image) push() error {
	built, err := i.build()
	if err != nil {
		return err
	}
	for _, tag := range i.tags {
		_, repository, _ := strings.Cut(tag, "/")
		reference, err := name.ParseReference(ImageRegistry+"/"+repository, name.Insecure)
		if err != nil {
			return err
		}
		if err := remote.Write(reference, built, remote.WithUserAgent(pusherAgent)); err != nil {
			return fmt.Errorf("pushing %s: %w", tag, err)
		}
	}
	return nil
}
