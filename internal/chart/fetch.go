package chart

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
)

// fetch downloads a file over HTTP with the registry's settings.
func (r Registry) fetch(ctx context.Context, address string) ([]byte, error) {
	r, err := r.loggedIn(ctx)
	if err != nil {
		return nil, err
	}
	data, err := r.access.Get(ctx, address)
	return data, r.withAdvice(err)
}

// fetchArchive downloads a chart over HTTP, and its provenance file if the reference asks to verify it.
func (r Registry) fetchArchive(ctx context.Context, address string, ref Reference) (archive, error) {
	location, err := url.Parse(address)
	if err != nil {
		return archive{}, errors.New("it is not a valid URL")
	}
	r, err = r.loggedIn(ctx)
	if err != nil {
		return archive{}, err
	}
	packed := archive{name: path.Base(location.Path)}
	packed.data, err = r.access.GetArchive(ctx, address)
	if err != nil || !ref.Verify {
		return packed, r.withAdvice(err)
	}

	// The suffix goes before the query, which may hold a token.
	location.RawPath = location.EscapedPath() + provenanceSuffix
	location.Path += provenanceSuffix
	packed.provenance, err = r.access.Get(ctx, location.String())
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return archive{}, fmt.Errorf("reading its provenance file: %w", r.withAdvice(err))
	}
	return packed, nil
}

func hasStatus(err error, code int) bool {
	status, ok := errors.AsType[*download.StatusError](err)
	return ok && status.Code == code
}
