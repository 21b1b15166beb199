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

// scales weigh a chart before the SDK loads it. The SDK gives each packed subchart the whole limit
// anew, reads any number of files, and expands any YAML. Other faults are left for it to report.
type scales struct {
	bytes int64
	depth int
	yaml  manifest.Budget
}

// parsedFiles are those that the SDK reads as YAML while it loads a chart.
var parsedFiles = []string{"Chart.yaml", "Chart.lock", "values.yaml", "requirements.yaml", "requirements.lock"}

func (s *scales) path(location string) error {
	if !isFolder(location) {
		file, err := os.Open(location)
		if err != nil {
			return nil
		}
		defer file.Close()
		return s.archive(file)
	}
	rules, err := ignore.ParseFile(filepath.Join(location, ignore.HelmIgnore))
	if err != nil {
		rules = ignore.Empty()
	}
	rules.AddDefaults()
	return s.folder(os.DirFS(location), ".", rules)
}

// folder follows links, as the SDK does.
func (s *scales) folder(root fs.FS, dir string, rules *ignore.Rules) error {
	entries, _ := fs.ReadDir(root, dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		info, err := fs.Stat(root, name)
		switch {
		case err != nil || rules.Ignore(name, info):
			continue
		case info.IsDir():
			err = s.folder(root, name, rules)
		case info.Mode().IsRegular():
			if file, openErr := root.Open(name); openErr == nil {
				err = s.file(name, info.Size(), file)
				_ = file.Close()
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scales) archive(packed io.Reader) error {
	if s.depth++; s.depth > object.MaxDepth {
		return object.ErrTooDeep
	}
	defer func() { s.depth-- }()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return nil
	}
	for files := tar.NewReader(unpacked); ; {
		header, err := files.Next()
		if err != nil {
			return nil
		}
		if err := s.file(strings.ReplaceAll(header.Name, `\`, "/"), header.Size, files); err != nil {
			return err
		}
	}
}

func (s *scales) file(name string, size int64, content io.Reader) error {
	const bytesPerFile = 512 // Its header in an archive: even an empty file takes memory.
	if s.bytes += bytesPerFile + int64(len(name)) + min(size, object.MaxBytes); s.bytes > object.MaxBytes {
		return fmt.Errorf("with its subcharts unpacked, its size is %w", object.ErrTooLarge)
	}
	switch name = path.Clean(name); {
	case path.Ext(name) == ".tgz" && path.Base(path.Dir(name)) == "charts":
		return s.archive(content)
	case slices.Contains(parsedFiles, path.Base(name)):
		data, _ := io.ReadAll(content)
		return s.yaml.Check(name, data)
	default:
		return nil
	}
}
