package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	helmregistry "helm.sh/helm/v3/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const ociScheme = "oci://"

func isOCI(location string) bool { return strings.HasPrefix(location, ociScheme) }

// A tag cannot hold the + of a version, so Helm writes _ for it.
var (
	toTag   = strings.NewReplacer("+", "_")
	fromTag = strings.NewReplacer("_", "+")
)

// pull downloads a chart from a registry. The address may end in a tag or a digest. The SDK's own
// client takes no context, has no size limit, and falls back on Docker's logins.
func (s *Source) pull(ctx context.Context, address string, ref Reference) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	repository, err := remote.NewRepository(toTag.Replace(strings.TrimPrefix(address, ociScheme)))
	if err != nil {
		return nil, errors.New("it is not an address such as oci://registry.example.com/charts/name")
	}
	entry := s.registryFor(ociScheme + repository.Reference.Registry + "/" + repository.Reference.Repository)
	login := auth.Credential{Username: entry.access.Username, Password: entry.access.Password}
	client := entry.access.Client()
	repository.Client = &auth.Client{Client: client, Cache: auth.NewCache(), Credential: auth.StaticCredential(repository.Reference.Registry, login)}
	repository.PlainHTTP = entry.url != nil && entry.url.Scheme == "http"

	archive, err := pullFrom(ctx, repository, ref)
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Registry) { // as container tools allow
		repository.PlainHTTP = true
		archive, err = pullFrom(ctx, repository, ref)
	}
	if refusal, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return nil, entry.advise(&download.StatusError{Code: refusal.StatusCode}, refusal.StatusCode)
	} else if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return nil, entry.advise(errors.New("the server wants a login"), http.StatusUnauthorized)
	} else if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // A blob's URL may be signed.
	}
	return archive, entry.advise(err, 0)
}

func isLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

func pullFrom(ctx context.Context, repository *remote.Repository, ref Reference) ([]byte, error) {
	if tag := repository.Reference.Reference; tag != "" {
		return pullTag(ctx, repository, tag)
	}
	// An exact version needs no list of tags, which not every login may read.
	if exact := toTag.Replace(ref.Version); strings.Count(exact, ".") >= 2 && (registry.Reference{Reference: exact}).ValidateReferenceAsTag() == nil {
		if archive, err := pullTag(ctx, repository, exact); !errors.Is(err, errdef.ErrNotFound) {
			return archive, err
		}
	}
	tags, err := registry.Tags(ctx, repository)
	if err != nil {
		return nil, err
	}
	for i, tag := range tags {
		tags[i] = fromTag.Replace(tag)
	}
	version, err := ref.choose(tags)
	if err != nil {
		return nil, err
	}
	return pullTag(ctx, repository, toTag.Replace(version))
}

func pullTag(ctx context.Context, repository *remote.Repository, tag string) ([]byte, error) {
	_, data, err := oras.FetchBytes(ctx, repository, tag, oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return layer.MediaType == helmregistry.ChartLayerMediaType || layer.MediaType == helmregistry.LegacyChartLayerMediaType
	})
	switch {
	case i < 0:
		return nil, fmt.Errorf("%s is not a chart", tag)
	case manifest.Layers[i].Size > object.MaxBytes:
		return nil, fmt.Errorf("its size is %w", object.ErrTooLarge)
	default:
		return content.FetchAll(ctx, repository, manifest.Layers[i])
	}
}
