package manifest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/mitchellh/go-homedir"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Files is a list of files, folders, globs and URLs.
type Files struct {
	Entries []string
	// Checksums holds "sha256:" and a hex digest for any URL or file.
	Checksums map[string]string
	Variables map[string]string
}

// Read returns the objects of every entry. An entry with none is an error.
func (f Files) Read(ctx context.Context) ([]Document, error) {
	c := collector{variables: f.Variables}
	checksums := map[string]string{}
	for location, checksum := range f.Checksums {
		checksums[canonical(location)] = checksum
	}
	objectsIn := map[string]int{}
	for _, entry := range f.Entries {
		locations, err := expand(entry)
		if err != nil {
			return nil, err
		}
		count := 0
		for _, location := range locations {
			key, before := canonical(location), len(c.documents)
			if _, read := objectsIn[key]; !read {
				if err := c.addLocation(ctx, location, checksums[key]); err != nil {
					return nil, err
				}
				objectsIn[key] = len(c.documents) - before
			}
			count += objectsIn[key]
		}
		if count == 0 {
			return nil, fmt.Errorf("%s: %w", download.Printable(entry), errNoObjects)
		}
	}
	for _, location := range slices.Sorted(maps.Keys(f.Checksums)) {
		if _, read := objectsIn[canonical(location)]; !read {
			return nil, fmt.Errorf("checksums names %s, which is not one of the files", download.Printable(location))
		}
	}
	return c.documents, nil
}

func (c *collector) addLocation(ctx context.Context, location, checksum string) error {
	var data []byte
	var err error
	if download.IsURL(location) {
		data, err = fetch(ctx, location)
	} else {
		data, err = readFile(location)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", download.Printable(location), err)
	}
	if isKustomization(location) {
		return fmt.Errorf("%s: this is a kustomization: give its folder as kustomize instead", download.Printable(location))
	}
	if checksum != "" {
		if found := fmt.Sprintf("sha256:%x", sha256.Sum256(data)); !strings.EqualFold(found, checksum) {
			return fmt.Errorf("%s: its checksum is %s, not %s", download.Printable(location), found, checksum)
		}
	}
	return c.addYAML(download.Printable(location), data)
}

// canonical gives one file one name, however it was reached.
func canonical(location string) string {
	if download.IsURL(location) {
		return location
	}
	if expanded, err := homedir.Expand(location); err == nil {
		location = expanded
	}
	if absolute, err := filepath.Abs(location); err == nil {
		return absolute
	}
	return location
}

// expand returns the files or the URL that an entry means. A path that exists is never a glob.
func expand(entry string) ([]string, error) {
	if download.IsURL(entry) {
		return []string{entry}, nil
	}
	name := download.Printable(entry) // It may be a URL of another scheme.
	path, err := homedir.Expand(entry)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	matches := []string{path}
	if _, err := os.Stat(path); err != nil {
		if !strings.ContainsAny(path, "*?[{") {
			return nil, fmt.Errorf("%s: %w. Files are read during the plan: pass text that the apply makes as yaml",
				name, errors.Unwrap(err))
		}
		if matches, err = doublestar.FilepathGlob(path, doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden()); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("%s: no file matches", name)
		}
	}
	var files []string
	for _, match := range matches {
		found, err := manifestsAt(match)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// manifestsAt returns a file itself, or the YAML and JSON files in a folder and below it.
func manifestsAt(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	names, err := doublestar.Glob(os.DirFS(path), "**/*",
		doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden(), doublestar.WithFilesOnly())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var files []string
	for _, name := range names {
		if isManifestName(name) {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files, nil
}

func isManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err // The caller names the file.
	}
	defer file.Close()
	return object.ReadLimited(file)
}

func fetch(ctx context.Context, location string) ([]byte, error) {
	data, err := download.Access{}.Get(ctx, location)
	if err == nil && strings.HasPrefix(http.DetectContentType(data), "text/html") {
		return nil, errors.New("the server sent an HTML page, not a manifest: use the address of the raw file")
	}
	return data, err
}
