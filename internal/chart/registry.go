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

// Registry holds the credentials and CA certificates for the addresses under one URL.
type Registry struct {
	url    *url.URL
	access download.Access
}

// NewRegistry takes an http(s):// or oci:// address, or a bare host. The other arguments may be empty.
func NewRegistry(address, username, password, caPEM string) (Registry, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !isRemote(address) {
		return Registry{}, errors.New("url is not an http(s):// or oci:// address")
	}
	registry := Registry{url: parsed, access: download.Access{Username: username, Password: password}}
	if caPEM == "" {
		return registry, nil
	}
	// The system's CAs stay trusted, because a private repository may keep its archives on a public server.
	rootCAs, err := x509.SystemCertPool()
	if err != nil {
		return Registry{}, fmt.Errorf("loading the system's CA certificates: %w", err)
	}
	if !rootCAs.AppendCertsFromPEM([]byte(caPEM)) {
		return Registry{}, errors.New("ca_certificate holds no PEM certificate. To read a file, use file()")
	}
	registry.access.RootCAs = rootCAs
	return registry, nil
}

// matches reports whether an address is under the registry's URL. An http(s) URL also matches oci://
// addresses. Otherwise the schemes must be equal, so credentials for HTTPS are never sent over HTTP.
func (r Registry) matches(address *url.URL) bool {
	sameHost := strings.EqualFold(r.url.Host, address.Host)
	schemeAllowed := r.url.Scheme == address.Scheme || address.Scheme == "oci"
	underPath := strings.HasPrefix(address.Path+"/", strings.TrimSuffix(r.url.Path, "/")+"/")
	return sameHost && schemeAllowed && underPath
}

// registryFor returns the matching registry with the longest URL, or the zero value if none matches.
func (s *Source) registryFor(address string) Registry {
	parsed, err := url.Parse(address)
	if err != nil {
		return Registry{}
	}
	var best Registry
	for _, registry := range s.Registries {
		if registry.matches(parsed) && (best.url == nil || len(registry.url.Path) > len(best.url.Path)) {
			best = registry
		}
	}
	return best
}

var errLoginRequired = errors.New("the server requires a login")

// withAdvice extends a certificate or authentication error with advice on what to change in the provider block.
func (r Registry) withAdvice(err error) error {
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case untrusted:
		return fmt.Errorf("%w. Give its ca_certificate in the provider's registries", err)
	case !isAuthError(err):
		return err
	case r.access.Username == "" && r.access.Password == "":
		return fmt.Errorf("%w. The provider's registries hold no login for this address: add one", err)
	default:
		address := download.RedactURL(r.url.String())
		return fmt.Errorf("%w. Check the login for %s in the provider's registries", err, address)
	}
}

func isAuthError(err error) bool {
	if status, ok := errors.AsType[*download.StatusError](err); ok {
		return status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden
	}
	return errors.Is(err, errLoginRequired)
}
