// Package download fetches files over HTTP within the size limit. Its errors never include the URL,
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
}

// Client returns an HTTP client that trusts RootCAs and retries transient errors. It sends no credentials.
func (a Access) Client() *http.Client {
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	client.CheckRetry = shouldRetry
	client.RetryMax = 3
	client.RetryWaitMin = 250 * time.Millisecond
	client.HTTPClient.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: a.RootCAs}
	return client.StandardClient()
}

func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if errors.Is(err, http.ErrSchemeMismatch) { // The server speaks plain HTTP, and waiting will not change that.
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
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

// Get downloads a URL, within Timeout and the size limit.
func (a Access) Get(ctx context.Context, location string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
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
