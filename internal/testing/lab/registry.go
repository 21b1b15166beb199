package lab

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

// pusherAgent is the user agent with which the registry pushes to itself.
const pusherAgent = "kubewright-lab"

var manifestPath = regexp.MustCompile(`^/v2/(.+)/manifests/([^:]+)$`)

// newRegistry returns a registry that builds each of kubeadm's images when it is first pulled, because that takes
// seconds and most runs pull few of them or none.
func newRegistry(ctx context.Context, blobDir, hostFiles string) http.Handler {
	handler := registry.New(
		registry.Logger(log.New(io.Discard, "", 0)),
		registry.WithBlobHandler(registry.NewDiskBlobHandler(blobDir)),
	)
	pushOthers := sync.OnceValue(func() error { return pushTestImages(ctx, hostFiles) })
	listPushers := sync.OnceValues(func() (map[string]func() error, error) { return kubeadmPushers(ctx) })
	ensure := func(tag string) error {
		pushers, err := listPushers()
		if err != nil {
			return err
		}
		if push, ok := pushers[tag]; ok {
			return push()
		}
		return pushOthers()
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		match := manifestPath.FindStringSubmatch(r.URL.Path)
		if match != nil && !strings.Contains(r.UserAgent(), pusherAgent) {
			if err := ensure(match[1] + ":" + match[2]); err != nil {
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

// imagePrograms returns the paths of kubeadm and of all that its images contain. Every version gets the same etcd.
func imagePrograms(ctx context.Context, version string) (map[string]string, error) {
	paths, err := findRelease(ctx, version,
		"kubeadm", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy")
	if err != nil {
		return nil, err
	}
	common, err := programs.Find(ctx, "etcd", "etcdctl", "etcdutl", "iptables", "busybox")
	maps.Copy(paths, common)
	return paths, err
}

// kubeadmPushers maps the tags that kubeadm pulls, such as pause:3.10, to functions that push the image once.
func kubeadmPushers(ctx context.Context) (map[string]func() error, error) {
	pushers := map[string]func() error{}
	for _, version := range hostVersions {
		paths, err := imagePrograms(ctx, version)
		if err != nil {
			return nil, err
		}
		const listImages = `"$0" config images list --kubernetes-version "$("$0" version -o short)"`
		tags, err := exec.CommandContext(ctx, "sh", "-c", listImages, paths["kubeadm"]).Output()
		if err != nil {
			return nil, fmt.Errorf("listing the images of kubeadm %s: %w", version, err)
		}
		for tag := range strings.FieldsSeq(string(tags)) {
			pushers[filepath.Base(tag)] = sync.OnceValue(func() error { return pushKubeadmImage(ctx, tag, paths) })
		}
	}
	return pushers, nil
}

// pushKubeadmImage builds an image from the program of the same name. It does nothing if there is no such program.
func pushKubeadmImage(ctx context.Context, tag string, paths map[string]string) (err error) {
	program, _, _ := strings.Cut(filepath.Base(tag), ":")
	built := image{tags: []string{tag}}
	switch {
	case program == "pause":
		built.entrypoint = pauseEntrypoint
		built.root, err = busyboxRoot(paths["busybox"])
	case paths[program] != "":
		built.env = append(goRuntimeEnv(), "ETCD_UNSAFE_NO_FSYNC=true")
		built.root, err = programRoot(ctx, program, paths)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return built.push()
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
