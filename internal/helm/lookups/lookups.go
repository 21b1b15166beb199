// Package lookups lets a chart that is rendered in a child process read the cluster.
package lookups

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Client sends the requests of the `lookup` template function during one render, one at a time. It keeps
// the Secrets that they return, so that errors can be redacted. The zero value is for a render without a cluster.
type Client struct {
	// Server is the URL of the API server.
	Server    string
	HTTP      *http.Client
	transport http.RoundTripper
	secrets   [][]byte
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
	if err != nil || !strings.Contains(request.URL.Path, "/secrets") {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	c.secrets = append(c.secrets, body)
	replay := *response
	replay.Body = io.NopCloser(bytes.NewReader(body))
	return &replay, nil
}

// RedactSecrets removes the data of the looked-up Secrets from a template's error, which may quote any value.
func (c *Client) RedactSecrets(text string) string {
	values := redact.ForTemplates()
	for _, body := range c.secrets {
		var found map[string]any
		_ = json.Unmarshal(body, &found) // A body that is not JSON never reached the template.
		for _, secret := range append(object.Maps(found, "items"), found) {
			for _, value := range object.SecretData(&unstructured.Unstructured{Object: secret}) {
				values.AddValue(value)
			}
		}
	}
	return values.Redact(text)
}
