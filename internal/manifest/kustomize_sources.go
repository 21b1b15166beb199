package manifest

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
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// kustomizeSources is the disk and the network of one build. It holds what kustomize reads to our
// limits, and notes other faults. Those alone fail nothing, as a patch or a generator's input need
// not be an object.
type kustomizeSources struct {
	filesys.FileSystem
	network http.RoundTripper

	// These count all that was read.
	budget Budget
	bytes  int

	// These are for explaining an error: faults by file name, kustomizations by folder, and the
	// places of inline patches by their text.
	texts          [][]byte
	faults         map[string]error
	kustomizations map[string]string
	patches        map[string]string
}

func newKustomizeSources() *kustomizeSources {
	return &kustomizeSources{
		FileSystem: filesys.MakeFsOnDisk(), network: directTransport,
		faults: map[string]error{}, kustomizations: map[string]string{}, patches: map[string]string{},
	}
}

// directTransport is the default one, which a build replaces.
var directTransport = http.DefaultTransport

// limitPanic ends a build. Given an error, kustomize would go on, and try the address with git.
type limitPanic struct{ error }

func (s *kustomizeSources) ReadFile(path string) ([]byte, error) {
	data, err := readFile(path)
	return data, s.admit(path, data, err)
}

func (s *kustomizeSources) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.network.RoundTrip(request)
	if err != nil || response.StatusCode/100 != 2 { // Kustomize reads no other body.
		return response, err
	}
	body := response.Body
	defer body.Close()
	data, err := object.ReadLimited(body)
	if err := s.admit(download.Printable(request.URL.String()), data, err); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(data))
	return response, nil
}

func (s *kustomizeSources) admit(location string, data []byte, err error) error {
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

func (s *kustomizeSources) check(path string, data []byte) error {
	if s.bytes += len(data); s.bytes > object.MaxBytes {
		return fmt.Errorf("%s: the files together are %w", path, object.ErrTooLarge)
	}
	// A resource may have any name, and a bomb may follow a fault at which we stop.
	if err := s.budget.Check(path, data); err != nil {
		return err
	}
	s.texts = append(s.texts, data)
	var c collector
	var fault error
	switch name := filepath.Base(path); {
	case isKustomization(name):
		s.kustomizations[filepath.Dir(path)] = path
		fault = c.eachDocument(path, data, anyNumber, func(value any, at locator) error {
			return s.checkInline(path, value, at)
		})
	case isManifestName(name):
		fault = c.eachDocument(path, data, object.MaxObjects, c.add)
	}
	if errors.Is(fault, object.ErrLimit) {
		return fault
	} else if fault != nil {
		s.faults[filepath.Base(path)] = fault
	}
	return nil
}

// checkInline checks a kustomization's texts, as its patches and transformers are YAML within YAML.
func (s *kustomizeSources) checkInline(path string, kustomization any, at locator) error {
	for _, text := range redact.Texts(kustomization) {
		if err := s.budget.Check(path, []byte(text)); err != nil {
			return err
		}
	}
	fields, _ := kustomization.(map[string]any)
	for i, patch := range object.Maps(fields, "patches") {
		s.patches[strings.TrimSpace(object.Text(patch, "patch"))] = at("patches", i)
	}
	return nil
}
