package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// source is a place from which a program can be installed.
type source interface {
	fmt.Stringer
	install(ctx context.Context, name, cache string) error
	installedPaths(name, cache string) []string
}

// conda is a conda-forge package, in the syntax of micromamba.
type conda string

func (c conda) String() string { return "conda-forge's " + string(c) }

func (c conda) prefix(cache string) string {
	return filepath.Join(cache, strings.ReplaceAll(string(c), "=", "-"))
}

func (c conda) install(ctx context.Context, _, cache string) error {
	return run(ctx, "", "micromamba", "create", "--yes", "--quiet", "--prefix", c.prefix(cache),
		"--override-channels", "--channel", "conda-forge", string(c))
}

func (c conda) installedPaths(name, cache string) []string {
	return []string{filepath.Join(c.prefix(cache), "bin", name), filepath.Join(c.prefix(cache), "lib", "cni", name)}
}

// aliased is a second version of a program, which the catalog lists under another name.
type aliased struct {
	source
	program string
}

func (a aliased) installedPaths(_, cache string) []string {
	return a.source.installedPaths(a.program, cache)
}

// condaProvider is conda-forge's build of a Terraform provider.
type condaProvider struct{ name, version string }

func (p condaProvider) conda() conda { return conda("terraform-provider-" + p.name + "=" + p.version) }

func (p condaProvider) String() string { return p.conda().String() }

func (p condaProvider) install(ctx context.Context, name, cache string) error {
	return p.conda().install(ctx, name, cache)
}

func (p condaProvider) installedPaths(_, cache string) []string {
	pattern := filepath.Join(p.conda().prefix(cache), "plugins/*/*", p.name, p.version, "*/terraform-provider-*")
	paths, _ := filepath.Glob(pattern)
	return paths
}

// debian is a Debian package.
type debian string

func (d debian) String() string { return "Debian's " + string(d) }

func (d debian) install(ctx context.Context, _, _ string) error {
	if os.Geteuid() != 0 {
		return errors.New("only root can install it")
	}
	if err := run(ctx, "", "apt-get", "update", "-qq"); err != nil {
		return err
	}
	return run(ctx, "", "apt-get", "install", "--yes", "-qq", "--no-install-recommends", string(d))
}

func (debian) installedPaths(name, _ string) []string {
	return []string{filepath.Join("/usr/sbin", name), filepath.Join("/bin", name)}
}

// goModule is a main package at a version.
type goModule struct{ path, version string }

func (g goModule) String() string { return "the Go package " + g.path + "@" + g.version }

// install builds in a scratch module, because `go install` rejects modules with replace directives.
func (g goModule) install(ctx context.Context, name, cache string) error {
	dir, err := os.MkdirTemp("", "kubewright-"+name)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, args := range [][]string{
		{"mod", "init", "scratch"},
		{"get", "-tool", g.path + "@" + g.version},
		{"build", "-o", g.installedPaths(name, cache)[0], g.path},
	} {
		if err := run(ctx, dir, "go", args...); err != nil {
			return err
		}
	}
	return nil
}

func (g goModule) installedPaths(name, cache string) []string {
	return []string{filepath.Join(cache, name+"-"+g.version, name)}
}

func run(ctx context.Context, dir, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	if cmd.Err != nil {
		return fmt.Errorf("its installer, %s, is not on PATH", name)
	}
	cmd.Dir = dir
	fmt.Fprintln(os.Stderr, "lab:", name, strings.Join(args, " "))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return nil
}
