package chart

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// addDependencies fetches the dependencies that are missing from a chart folder's charts/ directory,
// and adds their files to the loaded chart. The folder itself is not changed.
func (s *Source) addDependencies(
	ctx context.Context, loaded *helmchart.Chart, folder string, ref Reference, dependents []string,
) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if slices.Contains(dependents, folder) {
		return errors.New("it depends on itself: remove the cycle from the dependencies in Chart.yaml")
	}
	added := map[string]bool{} // A chart may be listed several times, under different aliases.
	for _, dependency := range loaded.Metadata.Dependencies {
		vendored, err := isVendored(loaded, dependency)
		switch {
		case err != nil:
			return err
		case vendored:
			continue
		case dependency.Repository == "" || ref.Vendored:
			return fmt.Errorf("its dependency %s is not in charts/: copy it there, or run `helm dependency build`",
				dependency.Name)
		}
		wanted := dependencyReference(dependency, loaded.Lock, folder)
		chart, err := s.get(ctx, wanted, append(dependents, folder))
		if err != nil {
			return fmt.Errorf("its dependency %s: %w", wanted, err)
		}
		prefix := path.Join("charts", chart.Name+"-"+chart.Version)
		if added[prefix] {
			continue
		}
		added[prefix] = true
		for _, file := range chart.files {
			loaded.Raw = append(loaded.Raw, &helmchart.File{Name: path.Join(prefix, file.Name), Data: file.Data})
		}
	}
	return nil
}

// isVendored reports whether charts/ holds the dependency. A copy of the wrong version is an error,
// although Helm would silently install it.
func isVendored(loaded *helmchart.Chart, dependency *helmchart.Dependency) (bool, error) {
	var stale error
	for _, subchart := range loaded.Dependencies() {
		if subchart.Name() != dependency.Name {
			continue
		}
		if dependency.Version == "" || satisfies(subchart.Metadata.Version, dependency.Version) {
			return true, nil
		}
		stale = fmt.Errorf("it needs %s %s, but charts/ holds %s: update or remove that copy",
			dependency.Name, dependency.Version, subchart.Metadata.Version)
	}
	return false, stale
}

// dependencyReference says where to get a dependency. It prefers the version in Chart.lock, if Chart.yaml still
// allows that version.
func dependencyReference(dependency *helmchart.Dependency, lock *helmchart.Lock, folder string) Reference {
	if local, ok := strings.CutPrefix(dependency.Repository, "file://"); ok {
		if !filepath.IsAbs(local) {
			local = filepath.Join(folder, local)
		}
		return Reference{Chart: local, Version: dependency.Version}
	}
	ref := Reference{Chart: dependency.Name, Repository: dependency.Repository, Version: dependency.Version}
	if lock == nil {
		return ref
	}
	for _, locked := range lock.Dependencies {
		sameChart := locked != nil && locked.Name == ref.Chart && locked.Repository == ref.Repository
		if sameChart && satisfies(locked.Version, ref.Version) {
			ref.Version = locked.Version
		}
	}
	return ref
}
