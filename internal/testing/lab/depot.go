package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

// All that a test host can download.
const (
	// PackageRepository is a signed apt repository with containerd, Kubernetes and tree.
	PackageRepository = "http://" + HostsGateway + ":8080/"
	// ImageRegistry speaks plain HTTP. It has the images of kubeadm but for CoreDNS, and those of the lab's nodes.
	ImageRegistry = HostsGateway + ":5000"
)

// Depot is the hosts' network, and the servers on it.
type Depot struct{ *group }

// StartDepot rewires the network, so the caller must be in a network namespace of its own.
func StartDepot(ctx context.Context, from string) (*Depot, error) {
	g, err := newGroup(ctx, "ip")
	if err != nil {
		return nil, err
	}
	d := &Depot{g}
	err = d.ip(ctx, "link set lo up", "link add "+hostsBridge+" up address 02:00:00:00:00:01 type bridge", "addr add "+HostsGateway+"/24 dev "+hostsBridge)
	if err == nil {
		err = errors.Join(d.serve(HostsGateway+":8080", http.FileServer(http.Dir(filepath.Join(from, "repository")))), d.serve(ImageRegistry, d.registry(ctx, from)))
	}
	if err != nil {
		return nil, errors.Join(err, d.Stop())
	}
	return d, nil
}

func (d *Depot) serve(address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	d.onStop(server.Close)
	go func() { _ = server.Serve(listener) }()
	return nil
}

// registry is filled by the first pull, as that takes seconds and most runs make none.
func (d *Depot) registry(ctx context.Context, from string) http.Handler {
	const ownAgent = "kubewright-lab"
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithBlobHandler(registry.NewDiskBlobHandler(d.dir)))
	fill := sync.OnceValue(func() error { return pushImages(ctx, from, remote.WithUserAgent(ownAgent)) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.UserAgent(), ownAgent) && fill() != nil {
			http.Error(w, fill().Error(), http.StatusInternalServerError)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

func pushImages(ctx context.Context, from string, option remote.Option) error {
	paths, err := programs.Find(ctx, "kubeadm", "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "iptables", "busybox")
	if err != nil {
		return err
	}
	wanted, err := exec.CommandContext(ctx, "sh", "-c", `"$0" config images list --kubernetes-version "$("$0" version -o short)"`, paths["kubeadm"]).Output()
	if err != nil {
		return err
	}
	shell, err := busyboxRoot(paths["busybox"])
	if err != nil {
		return err
	}
	sshd, err := sshdRoot(ctx, shell, from)
	errs := []error{err, push(SSHImage, sshd, []string{"false"}, option)}
	for _, image := range images {
		for _, tag := range image.tags {
			errs = append(errs, push(tag, shell, image.command, option))
		}
	}
	for tag := range strings.FieldsSeq(string(wanted)) {
		switch program, _, _ := strings.Cut(filepath.Base(tag), ":"); {
		case program == "pause":
			errs = append(errs, push(tag, shell, images["pause"].command, option))
		case paths[program] != "":
			root, err := programRoot(ctx, program, paths)
			errs = append(errs, err, push(tag, root, nil, option))
		}
	}
	return errors.Join(errs...)
}

var libraryPath = regexp.MustCompile(`\s(/\S+) \(0x`)

// programRoot holds a program and the libraries that it loads.
func programRoot(ctx context.Context, program string, paths map[string]string) (fstest.MapFS, error) {
	root, sources := fstest.MapFS{"tmp": {Mode: fs.ModeDir | 0o777}}, map[string]string{"bin/" + program: paths[program]}
	if program == "kube-proxy" {
		root["usr/local/bin/kube-proxy"] = &fstest.MapFile{Data: []byte("/bin/kube-proxy"), Mode: fs.ModeSymlink | 0o777}
		sources["bin/iptables"] = paths["iptables"]
		for _, alias := range []string{"iptables-save", "iptables-restore", "ip6tables", "ip6tables-save", "ip6tables-restore"} {
			root["bin/"+alias] = &fstest.MapFile{Data: []byte("iptables"), Mode: fs.ModeSymlink | 0o777}
		}
		extensions, _ := filepath.Glob("/usr/lib/*/xtables/*")
		for _, extension := range extensions {
			sources[extension[1:]] = extension
		}
	}
	// Some programs need the loader although ldd calls them static, and so the shell's libraries go in too.
	libraries, _ := exec.CommandContext(ctx, "ldd", "/bin/sh", paths[program], paths["iptables"]).Output()
	for _, match := range libraryPath.FindAllSubmatch(libraries, -1) {
		sources[filepath.Clean(string(match[1]))[1:]] = string(match[1])
	}
	for path, source := range sources {
		data, err := os.ReadFile(source)
		if err != nil {
			return nil, err
		}
		root[path] = &fstest.MapFile{Data: data, Mode: 0o755}
	}
	return root, nil
}

// push puts an image of one layer into the registry, under its name less its own registry.
func push(tag string, root fstest.MapFS, command []string, option remote.Option) error {
	_, path, _ := strings.Cut(tag, "/")
	reference, referenceErr := name.ParseReference(ImageRegistry+"/"+path, name.Insecure)
	layer, layerErr := archive(root)
	image, imageErr := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		Architecture: runtime.GOARCH, OS: "linux", RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Cmd: command, Env: []string{"PATH=/bin"}},
	})
	err := errors.Join(referenceErr, layerErr, imageErr)
	if err == nil {
		image, err = mutate.AppendLayers(image, static.NewLayer(layer, types.OCIUncompressedLayer))
	}
	if err == nil {
		err = remote.Write(reference, image, option)
	}
	if err != nil {
		return fmt.Errorf("pushing %s: %w", tag, err)
	}
	return nil
}
