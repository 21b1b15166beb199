// Package programs finds the programs that the tests, the demo and the checks run. If PATH has no
// usable version of a program, it is installed from a Go module, Debian or conda-forge.
package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Find returns the path of each program by name, and installs any that is missing. If some cannot be
// installed, a single error lists them all.
func Find(ctx context.Context, names ...string) (map[string]string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache = filepath.Join(cache, "kubewright")

	paths := map[string]string{}
	var missing []string
	for _, name := range names {
		p, ok := lookUp(name)
		if !ok {
			return nil, fmt.Errorf("%s is not in the catalog of programs", name)
		}
		paths[name], err = p.ensure(ctx, name, cache)
		if err != nil {
			missing = append(missing, fmt.Sprintf("  %s, from %s: %v", name, p.source, err))
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("install these programs and put them on PATH:\n%s", strings.Join(missing, "\n"))
	}
	return paths, nil
}

func (p program) ensure(ctx context.Context, name, cache string) (string, error) {
	if path, ok := p.locate(ctx, name, cache); ok {
		return path, nil
	}
	if err := p.installLocked(ctx, name, cache); err != nil {
		return "", err
	}
	if path, ok := p.locate(ctx, name, cache); ok {
		return path, nil
	}
	return "", errors.New("the installed version is not usable")
}

// installLocked runs one install at a time, as another may involve the same program or package manager.
func (p program) installLocked(ctx context.Context, name, cache string) error {
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(cache, "install.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if _, ok := p.locate(ctx, name, cache); ok {
		return nil
	}
	return p.source.install(ctx, name, cache)
}

func (p program) locate(ctx context.Context, name, cache string) (string, bool) {
	for _, candidate := range append([]string{name}, p.source.installedPaths(name, cache)...) {
		path, err := exec.LookPath(candidate)
		if err == nil && (p.usable == nil || p.usable(ctx, path)) {
			return path, true
		}
	}
	return "", false
}
