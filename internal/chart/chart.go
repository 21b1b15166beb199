// Package chart loads Helm charts from folders, archives, URLs, repositories and OCI registries,
// verifies their provenance, and builds their values. It uses no cluster, reads none of the helm CLI's settings,
// and writes nothing to disk.
package chart

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

func init() {
	loader.MaxDecompressedChartSize = object.MaxBytes
	loader.MaxDecompressedFileSize = object.MaxBytes
}

// Chart is a Helm chart with its dependencies. It is immutable, so it can be shared.
type Chart struct {
	Name, Version, AppVersion string
	// Published is true unless the chart came from a folder, whose content can change without a new version.
	Published bool

	files []*helmchart.File
}

func newChart(loaded *helmchart.Chart, published bool) (*Chart, error) {
	if err := checkFormat(loaded); err != nil {
		return nil, err
	}
	size := 0
	for _, file := range loaded.Raw {
		size += len(file.Data)
	}
	if size > object.MaxBytes {
		return nil, fmt.Errorf("its size is %w", object.ErrTooLarge)
	}
	return &Chart{
		Name:       loaded.Name(),
		Version:    loaded.Metadata.Version,
		AppVersion: loaded.AppVersion(),
		Published:  published,
		files:      loaded.Raw,
	}, nil
}

func fromArchive(archive []byte) (*Chart, error) {
	if err := new(sizeChecker).checkArchive(bytes.NewReader(archive)); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("it is not a chart archive: %s", redact.YAMLError(err.Error()))
	}
	return newChart(loaded, true)
}

// Open returns the chart as the Helm SDK's type. Each Helm action needs a new copy, because actions modify it.
func (c *Chart) Open() (*helmchart.Chart, error) { return loader.LoadFiles(c.Files()) }

// Files returns the chart's files, in the form that the Helm SDK's loader takes.
func (c *Chart) Files() []*loader.BufferedFile {
	files := make([]*loader.BufferedFile, len(c.files))
	for i, file := range c.files {
		files[i] = &loader.BufferedFile{Name: file.Name, Data: file.Data}
	}
	return files
}

// Mentions reports whether the text appears in the name or content of any of the chart's files.
func (c *Chart) Mentions(text string) bool {
	return slices.ContainsFunc(c.files, func(file *helmchart.File) bool {
		return strings.Contains(file.Name, text) || bytes.Contains(file.Data, []byte(text))
	})
}

// Digest returns a SHA-256 hash of the name and content of every file. It does not depend on how the files were
// packed.
func (c *Chart) Digest() string {
	hash := sha256.New()
	byName := func(a, b *helmchart.File) int { return strings.Compare(a.Name, b.Name) }
	for _, file := range slices.SortedFunc(slices.Values(c.files), byName) {
		_, _ = fmt.Fprintf(hash, "%q %x\n", file.Name, sha256.Sum256(file.Data))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// MayHaveCRDs is false if neither the chart nor any subchart can have a crds/ folder.
func (c *Chart) MayHaveCRDs() bool {
	return slices.ContainsFunc(c.files, func(file *helmchart.File) bool {
		return strings.Contains(file.Name, "crds/") || strings.HasSuffix(file.Name, ".tgz")
	})
}
