package chart

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
)

// index is the part of a repository's index.yaml that leads to the archives.
type index struct {
	Entries map[string][]struct {
		Version string   `json:"version"`
		URLs    []string `json:"urls"`
	} `json:"entries"`
}

func (s *Source) fromRepository(ctx context.Context, ref Reference) ([]byte, error) {
	index, err := s.indexes.get(ref.Repository, func() (*index, error) { return s.readIndex(ctx, ref.Repository) })
	if err != nil {
		return nil, fmt.Errorf("reading index.yaml: %w", err)
	}
	archives := map[string]string{}
	for _, entry := range index.Entries[ref.Chart] {
		if len(entry.URLs) > 0 {
			archives[entry.Version] = entry.URLs[0]
		}
	}
	if len(archives) == 0 {
		return nil, errors.New("the repository has no such chart")
	}
	version, err := ref.choose(slices.Collect(maps.Keys(archives)))
	if err != nil {
		return nil, err
	}
	address, err := repo.ResolveReferenceURL(ref.Repository, archives[version])
	if err != nil {
		return nil, fmt.Errorf("the index has no valid URL for version %s", version)
	}
	if isOCI(address) {
		return s.pull(ctx, address, Reference{Version: version})
	}
	loginOf := address
	if sameServer(address, ref.Repository) {
		loginOf = ref.Repository
	}
	archive, err := s.fetch(ctx, address, loginOf)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", download.Printable(address), err)
	}
	return archive, nil
}

func sameServer(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && first.Scheme == second.Scheme && first.Host == second.Host
}

func (s *Source) readIndex(ctx context.Context, repository string) (*index, error) {
	address, err := repo.ResolveReferenceURL(repository, "index.yaml")
	if err != nil {
		return nil, errors.New("the repository is not a valid URL")
	}
	data, err := s.fetch(ctx, address, repository)
	if err != nil {
		return nil, err
	}
	if err := new(manifest.Budget).Check("its content", data); err != nil {
		return nil, err
	}
	var read index
	if yaml.Unmarshal(data, &read) != nil || read.Entries == nil {
		return nil, errors.New("it is not the index of a chart repository")
	}
	return &read, nil
}

// fetch downloads from an address with the login that belongs to another, or the same.
func (s *Source) fetch(ctx context.Context, address, loginOf string) ([]byte, error) {
	registry := s.registryFor(loginOf)
	data, err := registry.access.Get(ctx, address)
	if refusal, ok := errors.AsType[*download.StatusError](err); ok {
		return nil, registry.advise(err, refusal.Code)
	}
	return data, registry.advise(err, 0)
}
