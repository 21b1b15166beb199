package chart

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/ignore"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// sizeChecker enforces the limits on a chart before the Helm SDK loads it. The SDK's own limit is not enough:
// it starts again for each packed subchart, and covers neither the number of files nor YAML aliases.
// Errors other than limits are ignored here, because the SDK reports them.
type sizeChecker struct {
	bytes int64
	depth int
	yaml  manifest.Budget
}

// parsedFiles are the files that the SDK parses as YAML while it loads a chart.
var parsedFiles = []string{"Chart.yaml", "Chart.lock", "values.yaml", "requirements.yaml", "requirements.lock"}

func (c *sizeChecker) checkPath(location string) error {
	if !isFolder(location) {
		file, err := os.Open(location)
		if err != nil {
			return nil
		}
		defer file.Close()
		return c.checkArchive(file)
	}
	rules, err := ignore.ParseFile(filepath.Join(location, ignore.HelmIgnore))
	if err != nil {
		rules = ignore.Empty()
	}
	rules.AddDefaults()
	return c.checkFolder(os.DirFS(location), ".", rules)
}

// checkFolder follows symbolic links, as the SDK does.
func (c *sizeChecker) checkFolder(root fs.FS, dir string, rules *ignore.Rules) error {
	entries, _ := fs.ReadDir(root, dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		info, err := fs.Stat(root, name)
		switch {
		case err != nil || rules.Ignore(name, info):
			continue
		case info.IsDir():
			err = c.checkFolder(root, name, rules)
		case info.Mode().IsRegular():
			err = c.openAndCheckFile(root, name, info.Size())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *sizeChecker) openAndCheckFile(root fs.FS, name string, size int64) error {
	file, err := root.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	return c.checkFile(name, size, file)
}

func (c *sizeChecker) checkArchive(packed io.Reader) error {
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > object.MaxDepth {
		return object.ErrTooDeep
	}
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return nil
	}
	files := tar.NewReader(unpacked)
	for {
		header, err := files.Next()
		if err != nil {
			return nil
		}
		if err := c.checkFile(strings.ReplaceAll(header.Name, `\`, "/"), header.Size, files); err != nil {
			return err
		}
	}
}

func (c *sizeChecker) checkFile(name string, size int64, content io.Reader) error {
	const bytesPerFile = 512 // The size of a tar header. Even an empty file takes memory.
	c.bytes += bytesPerFile + int64(len(name)) + min(size, object.MaxBytes)
	if c.bytes > object.MaxBytes {
		return fmt.Errorf("with its subcharts unpacked, its size is %w", object.ErrTooLarge)
	}
	name = path.Clean(name)
	switch {
	case path.Ext(name) == ".tgz" && path.Base(path.Dir(name)) == "charts":
		return c.checkArchive(content)
	case slices.Contains(parsedFiles, path.Base(name)):
		data, _ := io.ReadAll(content)
		return c.yaml.Check(name, data)
	default:
		return nil
	}
}
