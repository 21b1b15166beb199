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
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Files describes manifests to read from disk or to download.
type Files struct {
	// Entries are files, folders, globs and URLs.
	Entries []string
	// Checksums maps a URL or file to "sha256:" followed by its hex digest.
	Checksums map[string]string
	// Variables fill {{ placeholders }}. If it is nil, placeholders are left alone.
	Variables map[string]string
}

// Read returns the objects of every entry. An entry with no objects is an error.
func (f Files) Read(ctx context.Context) ([]Document, error) {
	r := fileReader{
		Collector:    Collector{variables: f.Variables},
		checksums:    map[string]string{},
		objectCounts: map[string]int{},
	}
	for location, checksum := range f.Checksums {
		r.checksums[canonical(location)] = checksum
	}
	for _, entry := range f.Entries {
		if err := r.addEntry(ctx, entry); err != nil {
			return nil, err
		}
	}
	for _, location := range slices.Sorted(maps.Keys(f.Checksums)) {
		if _, ok := r.objectCounts[canonical(location)]; !ok {
			return nil, fmt.Errorf("checksums names %s, which is not one of the files: correct or remove that key",
				download.RedactURL(location))
		}
	}
	return r.Documents, nil
}

// fileReader reads each file once, even if several entries match it. Its maps are keyed by canonical location.
type fileReader struct {
	Collector
	checksums    map[string]string
	objectCounts map[string]int
}

func (r *fileReader) addEntry(ctx context.Context, entry string) error {
	locations, err := expand(entry)
	if err != nil {
		return err
	}
	count := 0
	for _, location := range locations {
		key := canonical(location)
		if _, ok := r.objectCounts[key]; !ok {
			before := len(r.Documents)
			if err := r.addLocation(ctx, location, r.checksums[key]); err != nil {
				return err
			}
			r.objectCounts[key] = len(r.Documents) - before
		}
		count += r.objectCounts[key]
	}
	if count == 0 {
		return fmt.Errorf("%s: %w", download.RedactURL(entry), ErrNoObjects)
	}
	return nil
}

func (r *fileReader) addLocation(ctx context.Context, location, checksum string) error {
	name := download.RedactURL(location)
	data, err := readLocation(ctx, location)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if IsKustomization(location) {
		return fmt.Errorf("%s: this is a kustomization: set kustomize to its folder instead of using files", name)
	}
	if checksum != "" {
		actual := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
		if !strings.EqualFold(actual, checksum) {
			return fmt.Errorf("%s: its checksum is %s, not %s. If the change is expected, update checksums",
				name, actual, checksum)
		}
	}
	return r.AddYAML(name, data)
}

// canonical returns the same string for every way of writing a path. A URL is returned unchanged.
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

// expand returns the files or the URL that an entry refers to.
func expand(entry string) ([]string, error) {
	if download.IsURL(entry) {
		return []string{entry}, nil
	}
	matches, err := matchPaths(entry)
	if err != nil {
		// The entry may be a URL of an unsupported scheme, with a password in it.
		return nil, fmt.Errorf("%s: %w", download.RedactURL(entry), err)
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

// matchPaths returns the files and folders that a path or glob matches. A path that exists is never a glob.
func matchPaths(entry string) ([]string, error) {
	path, err := homedir.Expand(entry)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(path)
	if err == nil {
		return []string{path}, nil
	}
	if !strings.ContainsAny(path, "*?[{") {
		return nil, fmt.Errorf("%w. Files are read during the plan: if the apply creates this file, "+
			"pass its content as yaml instead", errors.Unwrap(err))
	}
	matches, err := doublestar.FilepathGlob(path, doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	if err == nil && len(matches) == 0 {
		return nil, errors.New("no file matches this pattern: correct it, or remove it from files")
	}
	return matches, err
}

// manifestsAt returns the YAML and JSON files under a folder, or the path itself if it is a file.
func manifestsAt(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	names, err := doublestar.Glob(os.DirFS(path), "**/*",
		doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden(), doublestar.WithFilesOnly())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var files []string
	for _, name := range names {
		if IsManifestName(name) {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files, nil
}

// IsKustomization reports whether a file has one of the names that kustomize looks for.
func IsKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// IsManifestName reports whether a file's extension is that of YAML or JSON.
func IsManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// ReadFile reads a file within the size limit. Its errors do not name the file.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	defer file.Close()
	return object.ReadLimited(file)
}

func readLocation(ctx context.Context, location string) ([]byte, error) {
	if !download.IsURL(location) {
		return ReadFile(location)
	}
	data, err := download.Access{}.Get(ctx, location)
	if err == nil && strings.HasPrefix(http.DetectContentType(data), "text/html") {
		return nil, errors.New("the server sent an HTML page, not a manifest: use the address of the raw file")
	}
	return data, err
}
