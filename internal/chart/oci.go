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

// An OCI tag cannot contain the + of a semantic version, so Helm replaces it with _.
var (
	toTag   = strings.NewReplacer("+", "_")
	fromTag = strings.NewReplacer("_", "+")
)

// pull downloads a chart from a registry. The address may end in a tag or a digest. It does not use the
// Helm SDK's client, which cannot be canceled, has no size limit, and falls back on Docker's credentials.
func (s *Source) pull(ctx context.Context, address string, ref Reference) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	repository, err := remote.NewRepository(toTag.Replace(strings.TrimPrefix(address, ociScheme)))
	if err != nil {
		return nil, errors.New("it is not an address such as oci://registry.example.com/charts/name")
	}
	entry := s.registryFor(ociScheme + repository.Reference.Registry + "/" + repository.Reference.Repository)
	credential := auth.Credential{Username: entry.access.Username, Password: entry.access.Password}
	repository.Client = &auth.Client{
		Client:     entry.access.Client(),
		Cache:      auth.NewCache(),
		Credential: auth.StaticCredential(repository.Reference.Registry, credential),
	}
	repository.PlainHTTP = entry.url != nil && entry.url.Scheme == "http"

	archive, err := pullFrom(ctx, repository, ref)
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Registry) {
		repository.PlainHTTP = true // Container tools also allow plain HTTP on loopback.
		archive, err = pullFrom(ctx, repository, ref)
	}
	if err != nil {
		return nil, entry.withAdvice(withoutURL(err))
	}
	return archive, nil
}

// withoutURL reduces an error from the registry client to its cause, because a blob's URL may be signed.
func withoutURL(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return &download.StatusError{Code: response.StatusCode}
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return errLoginRequired
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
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
	// Try an exact version first, because some accounts may pull a chart but not list its tags.
	if tag, ok := exactTag(ref.Version); ok {
		archive, err := pullTag(ctx, repository, tag)
		if !errors.Is(err, errdef.ErrNotFound) {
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
	version, err := ref.chooseVersion(tags)
	if err != nil {
		return nil, err
	}
	return pullTag(ctx, repository, toTag.Replace(version))
}

// exactTag returns the tag for a full version such as 1.2.3. It returns false for a constraint.
func exactTag(version string) (string, bool) {
	tag := toTag.Replace(version)
	err := registry.Reference{Reference: tag}.ValidateReferenceAsTag()
	return tag, err == nil && strings.Count(tag, ".") >= 2
}

func pullTag(ctx context.Context, repository *remote.Repository, tag string) ([]byte, error) {
	_, data, err := oras.FetchBytes(ctx, repository, tag, oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return nil, fmt.Errorf("decoding the OCI manifest of %s: %w", tag, err)
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return layer.MediaType == helmregistry.ChartLayerMediaType ||
			layer.MediaType == helmregistry.LegacyChartLayerMediaType
	})
	switch {
	case i < 0:
		return nil, fmt.Errorf("the artifact %s is not a Helm chart: check the address", tag)
	case manifest.Layers[i].Size > object.MaxBytes:
		return nil, fmt.Errorf("its size is %w", object.ErrTooLarge)
	default:
		return content.FetchAll(ctx, repository, manifest.Layers[i])
	}
}
