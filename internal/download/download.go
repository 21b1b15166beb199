// Package download fetches files over HTTP within the size limit. Its errors never include the URL,
// which may carry a password or a token.
package download

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Timeout is how long one download may take.
const Timeout = 2 * time.Minute

// Access holds the credentials and CA certificates for a server. The zero value suits a public server.
type Access struct {
	Username, Password string
	// RootCAs is nil to use the system's CA certificates.
	RootCAs *x509.CertPool
	// Certificates are offered to a server that asks for a client certificate.
	Certificates []tls.Certificate
}

// Client returns an HTTP client that has the TLS settings and retries transient errors. It sends no password.
func (a Access) Client() *http.Client {
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	client.CheckRetry = shouldRetry
	client.HTTPClient.CheckRedirect = checkRedirect // This inner client is the one that follows redirects.
	client.RetryMax = 3
	client.RetryWaitMin = 250 * time.Millisecond
	transport := client.HTTPClient.Transport.(*http.Transport)
	transport.TLSClientConfig = &tls.Config{RootCAs: a.RootCAs, Certificates: a.Certificates}
	return client.StandardClient()
}

// checkRedirect keeps credentials on the server that they are for. Go would send them to any port, scheme or
// subdomain of its host, and would send any server the previous URL, whose query may hold a token.
func checkRedirect(request *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if len(via) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects) // The retry policy knows Go's own wording.
	}
	if !isSameServer(via[0].URL, request.URL) {
		request.Header.Del("Authorization")
		request.Header.Del("Referer")
	}
	return nil
}

// isSameServer reports whether a redirect stays on its origin, or only goes from HTTP to HTTPS on the default ports.
func isSameServer(from, to *url.URL) bool {
	origin := func(u *url.URL) string {
		port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
		return u.Scheme + ":" + port
	}
	isUpgrade := origin(from) == "http:80" && origin(to) == "https:443"
	return strings.EqualFold(from.Hostname(), to.Hostname()) && (origin(from) == origin(to) || isUpgrade)
}

func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	// Waiting will not help if the server speaks plain HTTP, or wants another certificate.
	if errors.Is(err, http.ErrSchemeMismatch) || IsCertificateRefused(err) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

// IsCertificateRefused reports whether a server ended the TLS handshake because the client's certificate was
// missing or not acceptable. It reads the alert's text, because crypto/tls does not export its type.
func IsCertificateRefused(err error) bool {
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" && strings.Contains(alert.Err.Error(), "certificate")
}

// StatusError is returned for any HTTP status other than 200.
type StatusError struct{ Code int }

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
}

// withoutURL returns the cause of a url.Error, which omits the URL. The cause of a bad redirect gets a fixed text,
// because the original quotes the target, which may be a signed URL.
func withoutURL(err *url.Error) error {
	if strings.Contains(err.Err.Error(), "Location header") {
		return errors.New("the server redirects to an address that is not a valid URL")
	}
	return err.Err
}

// Verbatim returns the request header that gets a file exactly as it is stored. Some servers label a .tgz file
// with `Content-Encoding: gzip`, and without this header Go would unpack it.
func Verbatim() http.Header { return http.Header{"Accept-Encoding": {"identity"}} }

// Get downloads a URL, within Timeout and the size limit. The server may compress the content in transit.
func (a Access) Get(ctx context.Context, location string) ([]byte, error) {
	return a.get(ctx, location, nil)
}

// GetArchive is like Get, for a file that is already compressed and must arrive unchanged.
func (a Access) GetArchive(ctx context.Context, location string) ([]byte, error) {
	header := Verbatim()
	header.Set("Accept", "application/gzip,application/octet-stream") // As in Helm. An API may otherwise send JSON.
	return a.get(ctx, location, header)
}

func (a Access) get(ctx context.Context, location string, header http.Header) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	maps.Copy(request.Header, header)
	request.Close = true
	if a.Username != "" || a.Password != "" {
		request.SetBasicAuth(a.Username, a.Password)
	}
	response, err := a.Client().Do(request)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return nil, withoutURL(urlErr)
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, &StatusError{Code: response.StatusCode}
	}
	if response.ContentLength > object.MaxBytes {
		return nil, fmt.Errorf("its size is %w", object.ErrTooLarge)
	}
	return object.ReadLimited(response.Body)
}
