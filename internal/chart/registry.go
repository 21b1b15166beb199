package chart

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
)

// Registry is the login and authority for the addresses under one URL.
type Registry struct {
	url    *url.URL
	access download.Access
}

// NewRegistry takes an http(s):// or oci:// address, or a bare host. All but that may be empty.
func NewRegistry(address, username, password, authorityPEM string) (Registry, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !isRemote(address) {
		return Registry{}, errors.New("url is not an http(s):// or oci:// address")
	}
	registry := Registry{url: parsed, access: download.Access{Username: username, Password: password}}
	if authorityPEM != "" {
		// A private repository may well keep its archives on a public server.
		if registry.access.Authorities, err = x509.SystemCertPool(); err != nil {
			return Registry{}, err
		}
		if !registry.access.Authorities.AppendCertsFromPEM([]byte(authorityPEM)) {
			return Registry{}, errors.New("ca_certificate holds no PEM certificate. To read a file, use file()")
		}
	}
	return registry, nil
}

// covers lets an http(s) entry serve a registry on the same host, but never sends a login over
// a weaker scheme than its own.
func (r Registry) covers(address *url.URL) bool {
	return strings.EqualFold(r.url.Host, address.Host) && (r.url.Scheme == address.Scheme || address.Scheme == "oci") &&
		strings.HasPrefix(address.Path+"/", strings.TrimSuffix(r.url.Path, "/")+"/")
}

// registryFor returns the entry with the longest URL that covers the address, or the zero value.
func (s *Source) registryFor(address string) (found Registry) {
	parsed, err := url.Parse(address)
	if err != nil {
		return found
	}
	for _, registry := range s.Registries {
		if registry.covers(parsed) && (found.url == nil || len(registry.url.Path) > len(found.url.Path)) {
			found = registry
		}
	}
	return found
}

// advise adds to an error what to change in the provider block.
func (r Registry) advise(err error, status int) error {
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	switch refused := status == http.StatusUnauthorized || status == http.StatusForbidden; {
	case untrusted:
		return fmt.Errorf("%w. Give its ca_certificate in the provider's registries", err)
	case refused && r.access.Username+r.access.Password == "":
		return fmt.Errorf("%w. The provider's registries hold no login for this address", err)
	case refused:
		return fmt.Errorf("%w. Check the login for %s in the provider's registries",
			err, download.Printable(r.url.String()))
	default:
		return err
	}
}
