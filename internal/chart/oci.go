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

// The media types of a chart's layers.
const (
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
	provenanceLayer  = "application/vnd.cncf.helm.chart.provenance.v1.prov"
)

func isOCI(location string) bool { return strings.HasPrefix(location, ociScheme) }

// An OCI tag cannot contain the + of a semantic version, so Helm replaces it with _.
var (
	toTag   = strings.NewReplacer("+", "_")
	fromTag = strings.NewReplacer("_", "+")
)

// pull downloads a chart from a registry. The address may end in a tag or a digest. It does not use the
// Helm SDK's client, which cannot be canceled, has no size limit, and falls back on Docker's credentials.
func (s *Source) pull(ctx context.Context, address string, ref Reference) (archive, error) {
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	repository, err := remote.NewRepository(toTag.Replace(strings.TrimPrefix(address, ociScheme)))
	if err != nil {
		return archive{}, errors.New("it is not an address such as oci://registry.example.com/charts/name")
	}
	entry := s.registryFor(ociScheme + repository.Reference.Registry + "/" + repository.Reference.Repository)
	entry, err = entry.loggedIn(ctx)
	if err != nil {
		return archive{}, err
	}
	repository.Client = &auth.Client{
		Client:     entry.access.Client(),
		Header:     download.Verbatim(),
		Cache:      auth.NewCache(),
		Credential: auth.StaticCredential(repository.Reference.Registry, entry.credential),
	}
	repository.PlainHTTP = entry.url != nil && entry.url.Scheme == "http"

	packed, err := pullFrom(ctx, repository, ref)
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Registry) {
		repository.PlainHTTP = true // Container tools also allow plain HTTP on loopback.
		packed, err = pullFrom(ctx, repository, ref)
	}
	if err != nil {
		return archive{}, entry.withAdvice(withoutURL(err))
	}
	return packed, nil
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

func pullFrom(ctx context.Context, repository *remote.Repository, ref Reference) (archive, error) {
	if tag := repository.Reference.Reference; tag != "" {
		return pullTag(ctx, repository, tag, ref)
	}
	// Try an exact version first, because some accounts may pull a chart but not list its tags.
	if tag, ok := exactTag(ref.Version); ok {
		packed, err := pullTag(ctx, repository, tag, ref)
		if !errors.Is(err, errdef.ErrNotFound) {
			return packed, err
		}
	}
	tags, err := registry.Tags(ctx, repository)
	if err != nil {
		return archive{}, err
	}
	for i, tag := range tags {
		tags[i] = fromTag.Replace(tag)
	}
	version, err := ref.chooseVersion(tags)
	if err != nil {
		return archive{}, err
	}
	return pullTag(ctx, repository, toTag.Replace(version), ref)
}

// exactTag returns the tag for a full version such as 1.2.3. It returns false for a constraint.
func exactTag(version string) (string, bool) {
	tag := toTag.Replace(version)
	err := registry.Reference{Reference: tag}.ValidateReferenceAsTag()
	return tag, err == nil && strings.Count(tag, ".") >= 2
}

// pullTag downloads the chart that has a tag or a digest.
func pullTag(ctx context.Context, repository *remote.Repository, tag string, ref Reference) (archive, error) {
	_, data, err := oras.FetchBytes(ctx, repository, tag, oras.DefaultFetchBytesOptions)
	if err != nil {
		return archive{}, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return archive{}, fmt.Errorf("decoding the OCI manifest of %s: %w", tag, err)
	}
	var packed archive
	if _, err := repository.Reference.Digest(); err != nil {
		packed.name = archiveName(repository.Reference.Repository, fromTag.Replace(tag))
	}
	packed.data, err = pullLayer(ctx, repository, manifest, chartLayer, legacyChartLayer)
	if err == nil && packed.data == nil {
		err = fmt.Errorf("the artifact %s is not a Helm chart: check the address", tag)
	}
	if err == nil && ref.Verify {
		packed.provenance, err = pullLayer(ctx, repository, manifest, provenanceLayer)
	}
	return packed, err
}

// pullLayer downloads the first layer that has one of the media types. It returns nil if there is none.
func pullLayer(
	ctx context.Context, repository *remote.Repository, manifest ocispec.Manifest, mediaTypes ...string,
) ([]byte, error) {
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return slices.Contains(mediaTypes, layer.MediaType)
	})
	switch {
	case i < 0:
		return nil, nil
	case manifest.Layers[i].Size > object.MaxBytes:
		return nil, fmt.Errorf("its size is %w", object.ErrTooLarge)
	default:
		return content.FetchAll(ctx, repository, manifest.Layers[i])
	}
}
