package chart

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mitchellh/go-homedir"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Reference says where a chart is.
type Reference struct {
	// Chart is a chart's name in Repository. Without Repository, it is a folder, an archive, a URL or an
	// oci:// address.
	Chart, Repository string
	// Version is a version or a constraint. Empty means the newest version.
	Version string
	// Devel includes pre-release versions when choosing the newest.
	Devel bool
	// Vendored requires all of a folder's dependencies to be in its charts/ directory.
	Vendored bool
	// Verify requires a provenance file that a key in Keyring has signed.
	Verify bool
	// Keyring is the path of a file of OpenPGP keys. Empty means the helm CLI's default.
	Keyring string
}

func (r Reference) String() string {
	if r.Repository == "" {
		return download.RedactURL(r.Chart)
	}
	return download.RedactURL(r.Chart) + " in " + download.RedactURL(r.Repository)
}

// IsRemote reports whether the chart comes from a server.
func (r Reference) IsRemote() bool { return isRemote(r.Chart) || isRemote(r.Repository) }

// Source loads charts. It downloads each chart only once, so every use within a process sees the same content.
type Source struct {
	Registries []Registry
	// Unknown is true while the registries are not known until apply, so nothing can be downloaded.
	Unknown bool

	charts  cache[Reference, *Chart]
	indexes cache[string, *index]
}

// ErrUnknown is returned for a remote chart while the registries are not known yet.
var ErrUnknown = errors.New("the provider's registries are not known until apply")

// UnavailableError means that a chart could not be found or downloaded, as opposed to being invalid.
type UnavailableError struct{ error }

func (e *UnavailableError) Unwrap() error { return e.error }

// PendingFileError means that a keyring or a Docker config is missing, or that the latter has no working login.
// An earlier resource of the same apply may still write the file.
type PendingFileError struct{ error }

func (e *PendingFileError) Unwrap() error { return e.error }

// pendingIfMissing marks an error about a file that does not exist as a PendingFileError.
func pendingIfMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return &PendingFileError{err}
	}
	return err
}

// Get returns a chart with its dependencies.
func (s *Source) Get(ctx context.Context, ref Reference) (*Chart, error) {
	chart, err := s.get(ctx, ref, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	return chart, nil
}

// get loads a chart. To detect a cycle, dependents lists the folders of the charts that depend on it.
func (s *Source) get(ctx context.Context, ref Reference, dependents []string) (chart *Chart, err error) {
	switch {
	case ref.IsRemote():
		chart, err = s.charts.get(ref, func() (*Chart, error) { return s.download(ctx, ref) })
	case ref.Repository == "" || isFolder(ref.Repository):
		chart, err = s.read(ctx, ref, dependents)
	default:
		err = errors.New("a repository is an http(s):// or oci:// address, or a folder. " +
			"The names from `helm repo add` are not read")
	}
	if err == nil && ref.Version != "" && !satisfies(chart.Version, ref.Version) {
		return nil, fmt.Errorf("it has version %s, not %s: change or remove version", chart.Version, ref.Version)
	}
	return chart, err
}

func isRemote(location string) bool { return download.IsURL(location) || isOCI(location) }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (s *Source) download(ctx context.Context, ref Reference) (*Chart, error) {
	var packed archive
	var err error
	switch {
	case s.Unknown:
		return nil, ErrUnknown
	case isOCI(ref.Chart):
		packed, err = s.pull(ctx, ref.Chart, ref)
	case download.IsURL(ref.Chart):
		packed, err = s.registryFor(ref.Chart).fetchArchive(ctx, ref.Chart, ref)
	case isOCI(ref.Repository):
		packed, err = s.pull(ctx, strings.TrimSuffix(ref.Repository, "/")+"/"+ref.Chart, ref)
	default:
		packed, err = s.fromRepository(ctx, ref)
	}
	if err != nil {
		return nil, &UnavailableError{err}
	}
	return packed.load(ref)
}

var errNoSuchPath = errors.New(
	"there is no such folder or archive. For a chart in a repository, set repository to its address")

func (s *Source) read(ctx context.Context, ref Reference, dependents []string) (*Chart, error) {
	path, err := homedir.Expand(filepath.Join(ref.Repository, ref.Chart))
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil, &UnavailableError{errNoSuchPath}
	}
	if ref.Verify {
		packed, err := readSigned(path)
		if err != nil {
			return nil, err
		}
		return packed.load(ref)
	}
	if err := new(sizeChecker).checkPath(path); err != nil {
		return nil, err
	}
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, errors.New(redact.YAMLError(err.Error()))
	}
	if isFolder(path) {
		if err := s.addDependencies(ctx, loaded, path, ref, dependents); err != nil {
			return nil, err
		}
	}
	return newChart(loaded, !isFolder(path))
}

// cache creates the value for each key once, even for concurrent callers. Errors are not cached.
type cache[K comparable, V any] struct{ entries sync.Map }

func (m *cache[K, V]) get(key K, create func() (V, error)) (V, error) {
	entry, _ := m.entries.LoadOrStore(key, sync.OnceValues(create))
	value, err := entry.(func() (V, error))()
	if err != nil {
		m.entries.Delete(key)
	}
	return value, err
}
