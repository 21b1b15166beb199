package lab

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"runtime"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

const (
	pauseImage = "lab.test/pause:1"
	// SSHImage is busybox with the test hosts' sshd and no users. It exists only in a lab that has test hosts.
	SSHImage = "docker.io/lab/sshd:1"
)

// pauseEntrypoint exits if it has an argument, because `kubeadm upgrade` waits for a Job that runs `pause -v`.
var pauseEntrypoint = []string{"sh", "-c", "[ $# != 0 ] || exec sleep 2147483647", "pause"}

// image is a container image with a single layer.
type image struct {
	tags       []string
	entrypoint []string
	command    []string
	env        []string
	root       fstest.MapFS
}

// testImages returns the images that tests can run, by a short name. The lab reaches no registry, so
// they are all busybox under other tags. SSHImage is included only if hostFiles is set.
func testImages(ctx context.Context, hostFiles string) (map[string]image, error) {
	paths, err := programs.Find(ctx, "busybox")
	if err != nil {
		return nil, err
	}
	busybox, err := busyboxRoot(paths["busybox"])
	if err != nil {
		return nil, err
	}
	const nginx = "docker.io/library/nginx:"
	images := map[string]image{
		"pause": {tags: []string{pauseImage}, entrypoint: pauseEntrypoint, root: busybox},
		"shell": {tags: []string{"docker.io/library/busybox:1.37"}, command: []string{"sh"}, root: busybox},
		"web": {
			tags:    []string{nginx + "1.19.0", nginx + "1.19.3", nginx + "1.29"},
			command: []string{"httpd", "-f", "-h", "/usr/share/nginx/html"},
			root:    busybox,
		},
	}
	if hostFiles != "" {
		sshd, err := sshdRoot(ctx, busybox, hostFiles)
		if err != nil {
			return nil, err
		}
		images["sshd"] = image{tags: []string{SSHImage}, command: []string{"false"}, root: sshd}
	}
	return images, nil
}

// writeImages writes the archives that node.sh imports.
func (c *Cluster) writeImages(ctx context.Context, hostFiles string) error {
	images, err := testImages(ctx, hostFiles)
	if err != nil {
		return err
	}
	files := map[string]string{}
	for name, image := range images {
		saved, err := image.save()
		if err != nil {
			return err
		}
		files["images/"+name+".tar"] = string(saved)
	}
	return c.writeFiles(files)
}

// build returns the image in OCI format. Its layer is not compressed.
func (i image) build() (v1.Image, error) {
	layer, err := tarArchive(i.root)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	configured, err := mutate.ConfigFile(base, &v1.ConfigFile{
		Architecture: runtime.GOARCH,
		OS:           "linux",
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: i.entrypoint,
			Cmd:        i.command,
			Env:        append([]string{"PATH=/usr/local/bin:/bin"}, i.env...),
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(configured, static.NewLayer(layer, types.OCIUncompressedLayer))
}

// save returns the image in the format of `docker save`.
func (i image) save() ([]byte, error) {
	built, err := i.build()
	if err != nil {
		return nil, err
	}
	config, err := built.RawConfigFile()
	if err != nil {
		return nil, err
	}
	layer, err := tarArchive(i.root)
	if err != nil {
		return nil, err
	}
	manifest, err := json.Marshal(tarball.Manifest{
		{Config: "config.json", RepoTags: i.tags, Layers: []string{"layer.tar"}},
	})
	if err != nil {
		return nil, err
	}
	return tarArchive(fstest.MapFS{
		"config.json":   {Data: config},
		"manifest.json": {Data: manifest},
		"layer.tar":     {Data: layer},
	})
}

func tarArchive(files fs.FS) ([]byte, error) {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	if err := writer.AddFS(files); err != nil {
		return nil, err
	}
	err := writer.Close()
	return buffer.Bytes(), err
}
