package lab

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
)

const (
	busyboxApplets  = "sh sleep httpd cat true false wget grep sed id mkdir chown chmod stat find ip"
	iptablesAliases = "iptables-save iptables-restore ip6tables ip6tables-save ip6tables-restore"
)

// busyboxRoot returns a root file system with a shell and a web page.
func busyboxRoot(busyboxPath string) (fstest.MapFS, error) {
	busybox, err := os.ReadFile(busyboxPath)
	if err != nil {
		return nil, err
	}
	root := fstest.MapFS{
		"bin/busybox":                     {Data: busybox, Mode: 0o755},
		"tmp":                             {Mode: fs.ModeDir | fs.ModeSticky | 0o777},
		"usr/share/nginx/html/index.html": {Data: []byte("hello\n"), Mode: 0o644},
	}
	for applet := range strings.FieldsSeq(busyboxApplets) {
		root["bin/"+applet] = symlink("busybox")
	}
	return root, nil
}

// sshdRoot returns a copy of base with the test hosts' sshd and its libraries.
func sshdRoot(ctx context.Context, base fstest.MapFS, hostFiles string) (fstest.MapFS, error) {
	const sshd = "/usr/sbin/sshd"
	hostRoot := filepath.Join(hostFiles, "root")
	lddOutput, err := exec.CommandContext(ctx, "chroot", hostRoot, "ldd", sshd).Output()
	if err != nil {
		return nil, fmt.Errorf("listing the libraries of sshd: %w", err)
	}
	root := maps.Clone(base)
	for _, file := range append(libraries(lddOutput), sshd) {
		// Absolute symlinks resolve correctly only inside the chroot.
		data, err := exec.CommandContext(ctx, "chroot", hostRoot, "cat", file).Output()
		if err != nil {
			return nil, fmt.Errorf("reading %s in %s: %w", file, hostRoot, err)
		}
		root[file[1:]] = &fstest.MapFile{Data: data, Mode: 0o755}
	}
	// The directories that a MapFS synthesizes are read-only.
	for name := range maps.Clone(root) {
		for dir := path.Dir(name); dir != "." && root[dir] == nil; dir = path.Dir(dir) {
			root[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755}
		}
	}
	return root, nil
}

// programRoot returns a root file system with a program, its tools and the libraries that they load. It has no shell.
func programRoot(ctx context.Context, program string, paths map[string]string) (fstest.MapFS, error) {
	const bin = "usr/local/bin/"
	root := fstest.MapFS{"tmp": {Mode: fs.ModeDir | 0o777}}
	sources := map[string]string{bin + program: paths[program]}
	switch program {
	case "etcd":
		sources[bin+"etcdctl"] = paths["etcdctl"]
		sources[bin+"etcdutl"] = paths["etcdutl"]
	case "kube-proxy":
		sources[bin+"iptables"] = paths["iptables"]
		for alias := range strings.FieldsSeq(iptablesAliases) {
			root[bin+alias] = symlink("iptables")
		}
		// These need libraries of their own. The one that chooses among a Service's endpoints needs libm.
		extensions, _ := filepath.Glob("/usr/lib/*/xtables/*")
		for _, extension := range extensions {
			sources[extension[1:]] = extension
		}
	}
	// Some programs need the dynamic loader although ldd calls them static. The shell's libraries include it.
	linked := append(slices.Collect(maps.Values(sources)), "/bin/sh")
	lddOutput, _ := exec.CommandContext(ctx, "ldd", linked...).Output()
	for _, library := range libraries(lddOutput) {
		sources[filepath.Clean(library)[1:]] = library
	}
	for name, source := range sources {
		data, err := os.ReadFile(source)
		if err != nil {
			return nil, err
		}
		root[name] = &fstest.MapFile{Data: data, Mode: 0o755}
	}
	return root, nil
}

var libraryPath = regexp.MustCompile(`\s(/\S+) \(0x`)

// libraries returns the absolute paths that ldd printed.
func libraries(lddOutput []byte) []string {
	var paths []string
	for _, match := range libraryPath.FindAllSubmatch(lddOutput, -1) {
		paths = append(paths, string(match[1]))
	}
	return paths
}

func symlink(target string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink | 0o777}
}
