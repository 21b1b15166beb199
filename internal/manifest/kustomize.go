package manifest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mitchellh/go-homedir"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Kustomize keeps its OpenAPI schema in package variables.
var kustomizeMutex sync.Mutex

// FromKustomization builds a folder as `kubectl kustomize` does: without plugins or Helm.
func FromKustomization(ctx context.Context, dir string) ([]Document, error) {
	// Kustomize takes no context and sets no timeout for remote resources, so it is left behind.
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	var documents []Document
	done := make(chan error, 1)
	go func() {
		var err error
		documents, err = build(dir)
		done <- err
	}()
	select {
	case err := <-done:
		return documents, err
	case <-ctx.Done():
		return nil, fmt.Errorf("%s: kustomize did not finish: %w", dir, ctx.Err())
	}
}

func build(dir string) ([]Document, error) {
	path, err := homedir.Expand(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%s: %w", download.Printable(dir), errors.Unwrap(err))
	}
	if (resourceCounter{}).count(path) > object.MaxObjects {
		return nil, fmt.Errorf("%s: %w", dir, object.ErrTooMany)
	}
	disk := &checkedDisk{FileSystem: filesys.MakeFsOnDisk(), faults: map[string]error{}}
	kustomizeMutex.Lock()
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, path)
	kustomizeMutex.Unlock()
	if err != nil {
		return nil, disk.explain(dir, err)
	}

	var c collector
	for _, resource := range resources.Resources() {
		name := fmt.Sprintf("%s (%s/%s)", dir, resource.GetKind(), resource.GetName())
		text, err := resource.AsYAML()
		if err != nil {
			return nil, disk.explain(name, err)
		}
		err = c.eachDocument(name, text, anyNumber, func(value any, _ locator) error {
			return c.add(value, func(...any) string { return name })
		})
		if err != nil {
			return nil, disk.explain(name, err)
		}
	}
	if len(c.documents) == 0 {
		return nil, fmt.Errorf("%s: %w", dir, errNoObjects)
	}
	return c.documents, nil
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// checkedDisk holds the files that kustomize reads to our limits, and notes their other faults.
// Those alone fail nothing, as a patch or a generator's input need not be an object.
type checkedDisk struct {
	filesys.FileSystem
	overLimit error
	faults    map[string]error
	// These count all that was read.
	budget Budget
	bytes  int
}

func (d *checkedDisk) ReadFile(path string) ([]byte, error) {
	data, err := readFile(path)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	} else {
		err = d.check(path, data)
	}
	if errors.Is(err, object.ErrLimit) {
		d.overLimit = err
	}
	return data, err
}

func (d *checkedDisk) check(path string, data []byte) error {
	if d.bytes += len(data); d.bytes > object.MaxBytes {
		return fmt.Errorf("%s: the files together are %w", path, object.ErrTooLarge)
	}
	// A resource may have any name, and a bomb may follow a fault at which we stop.
	if err := d.budget.Check(path, data); err != nil {
		return err
	}
	var c collector
	var fault error
	switch name := filepath.Base(path); {
	case isKustomization(name):
		fault = c.eachDocument(path, data, anyNumber, func(value any, _ locator) error { return d.checkInline(path, value) })
	case isManifestName(name):
		fault = c.eachDocument(path, data, object.MaxObjects, c.add)
	}
	if errors.Is(fault, object.ErrLimit) {
		return fault
	} else if fault != nil {
		d.faults[filepath.Base(path)] = fault
	}
	return nil
}

// checkInline checks a kustomization's texts, as its patches and transformers are YAML within YAML.
func (d *checkedDisk) checkInline(path string, kustomization any) error {
	for _, text := range redact.Texts(kustomization) {
		if err := d.budget.Check(path, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

// explain prefers our own account of a fault, which has the line and quotes nothing, to
// kustomize's, which may print a whole Secret.
func (d *checkedDisk) explain(name string, err error) error {
	if d.overLimit != nil {
		return d.overLimit
	}
	for file, fault := range d.faults {
		if strings.Contains(err.Error(), file) || (isDuplicateKey(err) && isDuplicateKey(fault)) {
			return fault
		}
	}
	message, _, _ := strings.Cut(download.Scrub(err.Error()), "\n")
	for _, quote := range []string{"{", "map[", "[]string", "literal source"} {
		message, _, _ = strings.Cut(message, quote)
	}
	return fmt.Errorf("%s: %s", name, strings.TrimRight(strings.TrimPrefix(message, name), `: "[`))
}

func isDuplicateKey(err error) bool {
	return strings.Contains(err.Error(), "duplicate key") || strings.Contains(err.Error(), "already defined")
}
