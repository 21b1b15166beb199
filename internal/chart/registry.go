package chart

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
)

// RegistrySettings are an entry of the provider's registries. Errors refer to them by their names there.
type RegistrySettings struct {
	// URL is an http(s):// or oci:// address, or a bare host. All other settings may be empty.
	URL                string
	Username, Password string
	// DockerConfig is the path of a Docker config.json that holds the login, or names a credential helper.
	DockerConfig string
	// The certificates and the key are PEM text.
	CACertificate, ClientCertificate, ClientKey string
}

// Registry holds the credentials and CA certificates for the addresses under one URL.
type Registry struct {
	url          *url.URL
	dockerConfig string
	// credential is the login. If it comes from dockerConfig, it is empty until loggedIn is called.
	credential auth.Credential
	// access holds the TLS settings. loggedIn adds the login to it.
	access download.Access
}

// NewRegistry checks the settings. It reads no files.
func NewRegistry(s RegistrySettings) (Registry, error) {
	if !strings.Contains(s.URL, "://") {
		s.URL = "https://" + s.URL
	}
	parsed, err := url.Parse(s.URL)
	switch {
	case err != nil || parsed.Host == "" || !isRemote(s.URL):
		return Registry{}, errors.New("url is not an http(s):// or oci:// address")
	case s.DockerConfig != "" && (s.Username != "" || s.Password != ""):
		return Registry{}, errors.New("docker_config cannot be set with username or password: keep only one login")
	case strings.HasPrefix(strings.TrimSpace(s.DockerConfig), "{"):
		return Registry{}, errors.New("docker_config is the path of a file, not its content: remove file()")
	case s.ClientCertificate != "" && parsed.Scheme == "http":
		return Registry{}, errors.New("client_certificate needs TLS: start url with https:// or oci://")
	}
	rootCAs, caErr := s.rootCAs()
	certificates, certificateErr := s.certificates()
	return Registry{
		url:          parsed,
		dockerConfig: s.DockerConfig,
		credential:   auth.Credential{Username: s.Username, Password: s.Password},
		access:       download.Access{RootCAs: rootCAs, Certificates: certificates},
	}, cmp.Or(caErr, certificateErr)
}

func (s RegistrySettings) rootCAs() (*x509.CertPool, error) {
	if s.CACertificate == "" {
		return nil, nil
	}
	// The system's CAs stay trusted, because a private repository may keep its archives on a public server.
	rootCAs, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("loading the system's CA certificates: %w", err)
	}
	if !rootCAs.AppendCertsFromPEM([]byte(s.CACertificate)) {
		return nil, errors.New("ca_certificate holds no PEM certificate. To read a file, use file()")
	}
	return rootCAs, nil
}

const pemStart = "-----BEGIN "

func (s RegistrySettings) certificates() ([]tls.Certificate, error) {
	if (s.ClientCertificate == "") != (s.ClientKey == "") {
		return nil, errors.New("client_certificate and client_key must be set together")
	}
	if s.ClientCertificate == "" {
		return nil, nil
	}
	pair, err := tls.X509KeyPair([]byte(s.ClientCertificate), []byte(s.ClientKey))
	if err != nil {
		advice := ""
		if !strings.Contains(s.ClientCertificate, pemStart) || !strings.Contains(s.ClientKey, pemStart) {
			advice = ". To read a file, use file()"
		}
		return nil, fmt.Errorf("client_certificate and client_key are not a PEM certificate and its unencrypted "+
			"key (%w)%s", err, advice)
	}
	return []tls.Certificate{pair}, nil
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
