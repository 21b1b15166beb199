package kustomize

import (
	"errors"
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// objectCounter counts the objects in a kustomization's local files before it is built. A build takes quadratic time,
// so kustomize would need minutes to reach object.MaxObjects. Errors are left for the build to report.
//
// It caches the count for each real path, so a base that many overlays share is read only once.
type objectCounter map[string]int

func (c objectCounter) count(path string) int {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return 0
	}
	if _, seen := c[path]; !seen {
		c[path] = 0 // A cycle that leads back here stops.
		c[path] = c.countUncached(path)
	}
	return c[path]
}

func (c objectCounter) countUncached(path string) int {
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() {
		data, _ := manifest.ReadFile(path)
		documents, err := manifest.Decode(path, string(data))
		if errors.Is(err, object.ErrTooManyObjects) {
			return object.MaxObjects + 1
		}
		return len(documents)
	}
	count := 0
	for _, resource := range resourcePaths(path) {
		count += c.count(filepath.Join(path, resource))
		if count > object.MaxObjects {
			break
		}
	}
	return count
}

// resourcePaths returns the files and folders that the kustomization in a folder includes.
func resourcePaths(dir string) []string {
	var paths []string
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		data, _ := manifest.ReadFile(filepath.Join(dir, name))
		documents, _ := manifest.DecodeValues(name, string(data))
		for _, kustomization := range documents {
			for _, field := range []string{"resources", "bases", "components"} {
				paths = append(paths, redact.Strings(kustomization[field])...)
			}
		}
	}
	return paths
}
