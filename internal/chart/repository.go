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

// index is the part of a repository's index.yaml that gives the URL of each chart version.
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
		return nil, errors.New("the repository has no such chart: check the name in chart")
	}
	version, err := ref.chooseVersion(slices.Collect(maps.Keys(archives)))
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
	credentialsURL := address
	if sameServer(address, ref.Repository) {
		credentialsURL = ref.Repository
	}
	archive, err := s.fetch(ctx, address, credentialsURL)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", download.RedactURL(address), err)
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
	if err := new(manifest.Budget).Check("index.yaml", data); err != nil {
		return nil, err
	}
	var parsed index
	err = yaml.Unmarshal(data, &parsed)
	if err != nil || parsed.Entries == nil {
		return nil, errors.New("it is not the index of a chart repository: check the address in repository")
	}
	return &parsed, nil
}

// fetch downloads an address, using the registry settings that match credentialsURL.
func (s *Source) fetch(ctx context.Context, address, credentialsURL string) ([]byte, error) {
	registry := s.registryFor(credentialsURL)
	data, err := registry.access.Get(ctx, address)
	if err != nil {
		return nil, registry.withAdvice(err)
	}
	return data, nil
}
