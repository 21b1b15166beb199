// Package lookups lets a chart that is rendered in a child process read the cluster.
package lookups

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Client sends the requests of the `lookup` template function during one render, one at a time. It keeps
// their answers, so that errors can be redacted and the render can be reused. The zero value is for a render without a
// cluster.
type Client struct {
	// Server is the URL of the API server.
	Server    string
	HTTP      *http.Client
	transport http.RoundTripper
	// Answers has each different answer so far.
	Answers []Answer
}

// Answer is a request and its response.
type Answer struct {
	url, accept string
	status      int
	body        string
}

// NewClient returns a client for a cluster, which may be nil.
func NewClient(config *rest.Config) (*Client, error) {
	if config == nil {
		return &Client{}, nil
	}
	config = rest.CopyConfig(config)
	if config.UserAgent == "" {
		config.UserAgent = rest.DefaultKubernetesUserAgent()
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{Server: server.String()}
	c.HTTP = &http.Client{Transport: c, Timeout: config.Timeout}
	c.transport, err = rest.TransportFor(config)
	return c, err
}

// RoundTrip implements http.RoundTripper.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	answer := Answer{request.URL.String(), request.Header.Get("Accept"), response.StatusCode, string(body)}
	if !slices.Contains(c.Answers, answer) {
		c.Answers = append(c.Answers, answer)
	}
	replay := *response
	replay.Body = io.NopCloser(bytes.NewReader(body))
	return &replay, nil
}

// Confirms reports whether the cluster still gives an earlier render's answers. Call it before any other request.
func (c *Client) Confirms(ctx context.Context, earlier []Answer) bool {
	defer func() { c.Answers = nil }()
	for _, answer := range earlier {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, answer.url, nil)
		if err != nil {
			return false
		}
		request.Header.Set("Accept", answer.accept)
		response, err := c.HTTP.Do(request)
		if err != nil {
			return false
		}
		_ = response.Body.Close() // RoundTrip has read it.
	}
	return slices.Equal(c.Answers, earlier)
}

// RedactSecrets removes the data of the looked-up Secrets from a template's error, which may quote any value.
func (c *Client) RedactSecrets(text string) string {
	values := redact.ForTemplates()
	for _, answer := range c.Answers {
		if !strings.Contains(answer.url, "/secrets") {
			continue
		}
		var found map[string]any
		_ = json.Unmarshal([]byte(answer.body), &found) // A body that is not JSON never reached the template.
		for _, secret := range append(object.Maps(found, "items"), found) {
			for _, value := range object.SecretData(&unstructured.Unstructured{Object: secret}) {
				values.AddValue(value)
			}
		}
	}
	return values.Redact(text)
}
