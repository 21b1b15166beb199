package manifest

import (
	"context"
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

const downloadTimeout = 2 * time.Minute

var (
	urlScheme = regexp.MustCompile(`(?i)^https?://`)
	// A URL's credentials and query, which often holds a token.
	urlSecrets = regexp.MustCompile(`(:/+)[^?#]*@|[?#].*`)
)

func isURL(location string) bool { return urlScheme.MatchString(location) }

func printable(location string) string {
	if isURL(location) {
		return withoutURLSecrets(location)
	}
	return location
}

func withoutURLSecrets(address string) string { return urlSecrets.ReplaceAllString(address, "$1") }

func download(ctx context.Context, location string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	client := retryablehttp.NewClient()
	client.Logger, client.ErrorHandler = nil, retryablehttp.PassthroughErrorHandler
	client.RetryMax, client.RetryWaitMin = 3, 250*time.Millisecond
	defer client.HTTPClient.CloseIdleConnections()

	response, err := client.Do(request)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return nil, urlErr.Err // Its own text has the whole URL.
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	if response.ContentLength > object.MaxBytes {
		return nil, fmt.Errorf("its size is %w", object.ErrTooLarge)
	}
	data, err := readLimited(response.Body)
	if err == nil && strings.HasPrefix(http.DetectContentType(data), "text/html") {
		return nil, errors.New("the server sent an HTML page, not a manifest: use the address of the raw file")
	}
	return data, err
}
