// Package kustomize builds a kustomization within fixed limits, with errors that show no secret.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/mitchellh/go-homedir"
	"sigs.k8s.io/kustomize/api/krusty"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/worker"
)

// job runs kustomize in a child process. Kustomize cannot be canceled, can expand a small input
// without limit, keeps state in package variables, and sometimes panics with an object in the message.
var job = worker.NewJob("kustomize", buildInChild)

func init() { job.ServeIfChild() }

// kustomization identifies a folder to build. Name is the path as the user wrote it, and Path is absolute.
type kustomization struct{ Name, Path string }

// Build builds a folder as `kubectl kustomize` does: without plugins or Helm.
func Build(ctx context.Context, dir string) ([]manifest.Document, error) {
	name := download.RedactURL(dir)
	path, err := homedir.Expand(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	documents, err := job.Call(ctx, kustomization{Name: name, Path: path}, nil)
	if err != nil && !worker.IsJobError(err) {
		return nil, fmt.Errorf("%s: kustomize did not finish: %w", name, err)
	}
	return documents, err
}

func buildInChild(k kustomization, _ http.RoundTripper) (documents []manifest.Document, err error) {
	if (objectCounter{}).count(k.Path) > object.MaxObjects {
		return nil, fmt.Errorf("%s: %w", k.Name, object.ErrTooManyObjects)
	}
	sources := newSourceReader()
	http.DefaultTransport = sources // Kustomize has no option for an HTTP client.
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case limitPanic:
			err = cause.error
		default:
			err = sources.explain(k.Name, fmt.Errorf("kustomize crashed: %v", cause))
		}
	}()
	return k.build(sources)
}

func (k kustomization) build(sources *sourceReader) ([]manifest.Document, error) {
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(sources, k.Path)
	if err != nil {
		root, _, _ := sources.CleanedAbs(k.Path)
		if file, ok := sources.kustomizations[root.String()]; ok {
			return nil, sources.explain(filepath.Join(k.Name, filepath.Base(file)), err)
		}
		return nil, sources.explain(k.Name, err)
	}
	var c manifest.Collector
	for _, resource := range resources.Resources() {
		name := fmt.Sprintf("%s (%s/%s)", k.Name, resource.GetKind(), resource.GetName())
		text, err := resource.AsYAML()
		if err != nil {
			return nil, sources.explain(name, err)
		}
		err = c.EachDocument(name, text, func(value any, _ manifest.Locator) error {
			return c.Add(value, func(...any) string { return name })
		})
		if errors.Is(err, object.ErrLimit) {
			return nil, err
		}
		if err != nil {
			return nil, sources.explain(name, err)
		}
	}
	if len(c.Documents) == 0 {
		return nil, fmt.Errorf("%s: %w", k.Name, manifest.ErrNoObjects)
	}
	return c.Documents, nil
}
