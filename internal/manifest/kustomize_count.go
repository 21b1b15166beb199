package manifest

import (
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// resourceCounter counts the objects in a kustomization's local resources. Kustomize slows with
// the square of their number, and would take minutes to reach the limit. Faults are left to it.
// The keys are real paths: a base is read once, however many overlays have it.
type resourceCounter map[string]int

func (r resourceCounter) count(path string) int {
	path, err := filepath.EvalSymlinks(path)
	if count, seen := r[path]; seen || err != nil {
		return count
	}
	r[path] = 0 // This ends a cycle.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		data, _ := readFile(path)
		r[path] = takeCensus(data).objects
		return r[path]
	}
	count := 0
	for _, resource := range resourcesOf(path) {
		if count += r.count(filepath.Join(path, resource)); count > object.MaxObjects {
			break
		}
	}
	r[path] = count
	return count
}

func resourcesOf(dir string) (resources []string) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		data, _ := readFile(filepath.Join(dir, name))
		documents, _ := DecodeValues(name, string(data))
		for _, kustomization := range documents {
			resources = append(resources, redact.Texts([]any{kustomization["resources"], kustomization["bases"], kustomization["components"]})...)
		}
	}
	return resources
}
