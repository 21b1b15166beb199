package lab

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"testing/fstest"
)

const (
	pauseImage = "lab.test/pause:1"
	// SSHImage is busybox with the test hosts' sshd, and no users. It exists only beside those hosts.
	SSHImage = "docker.io/lab/sshd:1"
)

// image is busybox under other names: the nodes reach no registry.
type image struct {
	tags    []string
	command []string
}

var images = map[string]image{
	"pause": {[]string{pauseImage}, []string{"sleep", "2147483647"}},
	"shell": {[]string{"docker.io/library/busybox:1.37"}, []string{"sh"}},
	"web": {
		[]string{"docker.io/library/nginx:1.19.0", "docker.io/library/nginx:1.19.3", "docker.io/library/nginx:1.29"},
		[]string{"httpd", "-f", "-h", "/usr/share/nginx/html"},
	},
}

func busyboxRoot(path string) (fstest.MapFS, error) {
	busybox, err := os.ReadFile(path)
	root := fstest.MapFS{
		"bin/busybox":                     {Data: busybox, Mode: 0o755},
		"tmp":                             {Mode: fs.ModeDir | fs.ModeSticky | 0o777},
		"usr/share/nginx/html/index.html": {Data: []byte("hello\n"), Mode: 0o644},
	}
	for _, applet := range []string{"sh", "sleep", "httpd", "cat", "true", "false", "wget", "grep", "sed", "id", "mkdir", "chown", "chmod", "stat", "find"} {
		root["bin/"+applet] = &fstest.MapFile{Data: []byte("busybox"), Mode: fs.ModeSymlink | 0o777}
	}
	return root, err
}

// sshdRoot adds sshd and its libraries, out of the directory from PrepareHosts, to a shell.
func sshdRoot(ctx context.Context, shell fstest.MapFS, hostFiles string) (fstest.MapFS, error) {
	from, root := filepath.Join(hostFiles, "root"), maps.Clone(shell)
	libraries, err := exec.CommandContext(ctx, "chroot", from, "ldd", "/usr/sbin/sshd").Output()
	for _, match := range append(libraryPath.FindAllStringSubmatch(string(libraries), -1), []string{"", "/usr/sbin/sshd"}) {
		data, readErr := exec.CommandContext(ctx, "chroot", from, "cat", match[1]).Output() // Its links are absolute.
		root[match[1][1:]], err = &fstest.MapFile{Data: data, Mode: 0o755}, cmp.Or(err, readErr)
	}
	for name := range maps.Clone(root) { // A directory that is only implied could not be written to.
		for dir := path.Dir(name); dir != "." && root[dir] == nil; dir = path.Dir(dir) {
			root[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755}
		}
	}
	return root, err
}

func (c *Cluster) writeSSHImage(ctx context.Context, shell fstest.MapFS, hostFiles string) error {
	root, rootErr := sshdRoot(ctx, shell, hostFiles)
	layer, layerErr := archive(root)
	saved, savedErr := image{[]string{SSHImage}, []string{"false"}}.save(layer)
	return errors.Join(rootErr, layerErr, savedErr, c.writeFiles(map[string]string{"images/sshd.tar": string(saved)}))
}

func (c *Cluster) writeImages(ctx context.Context, hostFiles string) error {
	root, err := busyboxRoot(c.programs["busybox"])
	if err == nil && hostFiles != "" {
		err = c.writeSSHImage(ctx, root, hostFiles)
	}
	if err != nil {
		return err
	}
	layer, err := archive(root)
	if err != nil {
		return err
	}
	files := map[string]string{}
	for name, image := range images {
		saved, err := image.save(layer)
		if err != nil {
			return err
		}
		files["images/"+name+".tar"] = string(saved)
	}
	return c.writeFiles(files)
}

// save returns the image in the format of `docker save`.
func (i image) save(layer []byte) ([]byte, error) {
	config, err := json.Marshal(map[string]any{
		"architecture": runtime.GOARCH,
		"os":           "linux",
		"config":       map[string][]string{"Cmd": i.command, "Env": {"PATH=/bin"}},
		"rootfs":       map[string]any{"type": "layers", "diff_ids": []string{fmt.Sprintf("sha256:%x", sha256.Sum256(layer))}},
	})
	if err != nil {
		return nil, err
	}
	manifest, err := json.Marshal([]map[string]any{{"Config": "config.json", "RepoTags": i.tags, "Layers": []string{"layer.tar"}}})
	if err != nil {
		return nil, err
	}
	return archive(fstest.MapFS{"config.json": {Data: config}, "manifest.json": {Data: manifest}, "layer.tar": {Data: layer}})
}

func archive(files fs.FS) ([]byte, error) {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	if err := writer.AddFS(files); err != nil {
		return nil, err
	}
	err := writer.Close()
	return buffer.Bytes(), err
}
