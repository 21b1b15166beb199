package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// sourceReader is the file system and HTTP transport for one build. It enforces the input limits on everything that
// kustomize reads, and records those files so that the explain method can describe a failed build.
type sourceReader struct {
	filesys.FileSystem
	network http.RoundTripper

	budget    manifest.Budget
	bytesRead int

	// texts holds everything that was read.
	texts [][]byte
	// parseErrors holds the errors of the manifest package's parser, by file name. Such an error does not fail the
	// build, because a patch or a generator's input need not be a valid object.
	parseErrors map[string]error
	// kustomizations maps each folder to its kustomization file.
	kustomizations map[string]string
	// patchOrigins maps the text of each inline patch to its file and line.
	patchOrigins map[string]string
}

func newSourceReader() *sourceReader {
	return &sourceReader{
		FileSystem:     filesys.MakeFsOnDisk(),
		network:        originalTransport,
		parseErrors:    map[string]error{},
		kustomizations: map[string]string{},
		patchOrigins:   map[string]string{},
	}
}

// originalTransport is http.DefaultTransport from before any build replaced it.
var originalTransport = http.DefaultTransport

// limitPanic aborts a build. If a read only returned an error, kustomize would retry the address with git.
type limitPanic struct{ error }

func (s *sourceReader) ReadFile(path string) ([]byte, error) {
	data, err := manifest.ReadFile(path)
	return data, s.afterRead(path, data, err)
}

func (s *sourceReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.network.RoundTrip(request)
	if err != nil || response.StatusCode/100 != 2 { // Kustomize ignores the body of an error response.
		return response, err
	}
	body := response.Body
	defer body.Close()
	data, err := object.ReadLimited(body)
	if err := s.afterRead(download.RedactURL(request.URL.String()), data, err); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(data))
	return response, nil
}

// afterRead checks the result of a read, and aborts the build if it is over a limit.
func (s *sourceReader) afterRead(location string, data []byte, err error) error {
	if err != nil {
		err = fmt.Errorf("%s: %w", location, err)
	} else {
		err = s.check(location, data)
	}
	if errors.Is(err, object.ErrLimit) {
		panic(limitPanic{err})
	}
	return err
}

func (s *sourceReader) check(path string, data []byte) error {
	s.bytesRead += len(data)
	if s.bytesRead > object.MaxBytes {
		return fmt.Errorf("%s: the files together are %w", path, object.ErrTooLarge)
	}
	// The parsing below is not enough: it skips unknown file extensions and stops at the first invalid object.
	if err := s.budget.Check(path, data); err != nil {
		return err
	}
	s.texts = append(s.texts, data)
	var c manifest.Collector
	var parseErr error
	name := filepath.Base(path)
	switch {
	case manifest.IsKustomization(name):
		s.kustomizations[filepath.Dir(path)] = path
		parseErr = c.EachDocument(path, data, func(value any, at manifest.Locator) error {
			return s.checkInline(path, value, at)
		})
	case manifest.IsManifestName(name):
		parseErr = c.AddYAML(path, data)
	}
	if errors.Is(parseErr, object.ErrLimit) {
		return parseErr
	}
	if parseErr != nil {
		s.parseErrors[name] = parseErr
	}
	return nil
}

// checkInline enforces the limits on a kustomization's strings, because inline patches and transformers are YAML.
func (s *sourceReader) checkInline(path string, kustomization any, at manifest.Locator) error {
	for _, text := range redact.Strings(kustomization) {
		if err := s.budget.Check(path, []byte(text)); err != nil {
			return err
		}
	}
	fields, _ := kustomization.(map[string]any)
	for i, patch := range object.Maps(fields, "patches") {
		s.patchOrigins[strings.TrimSpace(object.String(patch, "patch"))] = at("patches", i)
	}
	return nil
}
