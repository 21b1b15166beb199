// Package download fetches files over HTTP within the size limit. Its errors never hold the URL,
// which may carry a password or a token.
package download

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Timeout is how long one download may take.
const Timeout = 2 * time.Minute

var (
	urlScheme = regexp.MustCompile(`(?i)^https?://`)
	// urlInText also matches a URL that was cleaned as a path, down to one slash. A password may hold quotes.
	urlInText = regexp.MustCompile(`(?i)(https?|oci|ssh):/(?:[^\s/]*@|[^\s'"])+`)
	// A URL's credentials and query, which often holds a token. The first branch is for a password
	// with a bare ? or #, which is told from a port by not being a number.
	urlSecrets = regexp.MustCompile(`(?s)(:/+)(?:[^/?#@:\[]*:\d*[^\d/?#@][^?#@]*[?#].*|[^?#]*)@|[?#].*`)
)

// IsURL tells an HTTP address from a path.
func IsURL(location string) bool { return urlScheme.MatchString(location) }

// Printable returns a path as it is, and a URL of any scheme without its secrets.
func Printable(location string) string {
	if strings.Contains(location, "://") {
		return withoutSecrets(location)
	}
	return location
}

// Scrub takes the secrets out of the URLs in a library's message.
func Scrub(text string) string { return urlInText.ReplaceAllStringFunc(text, withoutSecrets) }

func withoutSecrets(address string) string { return urlSecrets.ReplaceAllString(address, "$1") }

// Access is what a server asks of its clients. The zero value suits a public one.
type Access struct {
	Username, Password string
	// Authorities is nil for the system's.
	Authorities *x509.CertPool
}

// Client returns a client that trusts the authorities and rides out passing faults. It does not log in.
func (a Access) Client() *http.Client {
	client := retryablehttp.NewClient()
	client.Logger, client.ErrorHandler = nil, retryablehttp.PassthroughErrorHandler
	client.RetryMax, client.RetryWaitMin = 3, 250*time.Millisecond
	client.HTTPClient.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: a.Authorities}
	return client.StandardClient()
}

// StatusError is any answer but 200.
type StatusError struct{ Code int }

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
}

// withoutURL returns the cause alone. That of a bad redirect quotes its target, which may be signed.
func withoutURL(err *url.Error) error {
	if strings.Contains(err.Err.Error(), "Location header") {
		return errors.New("the server redirects to an address that is not a valid URL")
	}
	return err.Err
}

// Get returns the content at a URL.
func (a Access) Get(ctx context.Context, location string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	if request.Close = true; a.Username != "" || a.Password != "" {
		request.SetBasicAuth(a.Username, a.Password)
	}
	response, err := a.Client().Do(request)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return nil, withoutURL(urlErr)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, &StatusError{response.StatusCode}
	}
	if response.ContentLength > object.MaxBytes {
		return nil, fmt.Errorf("its size is %w", object.ErrTooLarge)
	}
	return object.ReadLimited(response.Body)
}
