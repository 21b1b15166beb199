package chart

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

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

func (s *Source) fromRepository(ctx context.Context, ref Reference) (archive, error) {
	index, err := s.indexes.get(ref.Repository, func() (*index, error) { return s.readIndex(ctx, ref.Repository) })
	if err != nil {
		return archive{}, fmt.Errorf("reading index.yaml: %w", err)
	}
	archives := map[string]string{}
	for _, entry := range index.Entries[ref.Chart] {
		if len(entry.URLs) > 0 {
			archives[entry.Version] = entry.URLs[0]
		}
	}
	if len(archives) == 0 {
		return archive{}, errors.New("the repository has no such chart: check the name in chart")
	}
	version, err := ref.chooseVersion(slices.Collect(maps.Keys(archives)))
	if err != nil {
		return archive{}, err
	}
	address, err := resolveURL(ref.Repository, archives[version])
	if err != nil {
		return archive{}, fmt.Errorf("the index has no valid URL for version %s", version)
	}
	var packed archive
	if isOCI(address) {
		packed, err = s.pull(ctx, address, Reference{Version: version, Verify: ref.Verify})
	} else {
		packed, err = s.registryForArchive(address, ref.Repository).fetchArchive(ctx, address, ref)
	}
	if err != nil {
		return archive{}, fmt.Errorf("%s: %w", download.RedactURL(address), err)
	}
	// The index is not signed, so it could point to any other chart or version that is.
	packed.name = archiveName(ref.Chart, version)
	return packed, nil
}

// registryForArchive returns the repository's registry for an archive on the same server, unless the archive has a
// registry that is not for the repository too. The repository's login never goes to another server.
func (s *Source) registryForArchive(address, repository string) Registry {
	own := s.registryFor(address)
	parsed, err := url.Parse(repository)
	if err == nil && sameServer(address, repository) && (own.url == nil || own.matches(parsed)) {
		return s.registryFor(repository)
	}
	return own
}

// resolveURL makes a link absolute. A relative link keeps the repository's query, which may hold a token.
func resolveURL(repository, link string) (string, error) {
	target, err := url.Parse(link)
	if err != nil || target.IsAbs() {
		return link, err
	}
	base, err := url.Parse(repository)
	if err != nil {
		return "", err
	}
	target = base.JoinPath("/").ResolveReference(target)
	target.RawQuery = base.RawQuery
	return target.String(), nil
}

func sameServer(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && first.Scheme == second.Scheme && first.Host == second.Host
}

func (s *Source) readIndex(ctx context.Context, repository string) (*index, error) {
	address, err := resolveURL(repository, "index.yaml")
	if err != nil {
		return nil, errors.New("the repository is not a valid URL")
	}
	data, err := s.registryFor(repository).fetch(ctx, address)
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
