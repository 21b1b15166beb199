package helm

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

// lookupClient sends the requests of the `lookup` template function during one render, one at a time. It keeps
// the Secrets that they return, so that errors can be redacted. The zero value is for a render without a cluster.
type lookupClient struct {
	server    string
	client    *http.Client
	transport http.RoundTripper
	secrets   [][]byte
}

func newLookupClient(config *rest.Config) (*lookupClient, error) {
	if config == nil {
		return &lookupClient{}, nil
	}
	config = rest.CopyConfig(config)
	if config.UserAgent == "" {
		config.UserAgent = rest.DefaultKubernetesUserAgent()
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	l := &lookupClient{server: server.String()}
	l.client = &http.Client{Transport: l, Timeout: config.Timeout}
	l.transport, err = rest.TransportFor(config)
	return l, err
}

func (l *lookupClient) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.transport.RoundTrip(request)
	if err != nil || !strings.Contains(request.URL.Path, "/secrets") {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	l.secrets = append(l.secrets, body)
	replay := *response
	replay.Body = io.NopCloser(bytes.NewReader(body))
	return &replay, nil
}

// redactSecrets removes the data of the looked-up Secrets from a template's error, which may quote any value.
func (l *lookupClient) redactSecrets(err error) error {
	values := redact.ForTemplates()
	for _, body := range l.secrets {
		var found map[string]any
		_ = json.Unmarshal(body, &found) // A body that is not JSON never reached the template.
		for _, secret := range append(object.Maps(found, "items"), found) {
			for _, value := range object.SecretData(&unstructured.Unstructured{Object: secret}) {
				values.AddValue(value)
			}
		}
	}
	return withText(err, values.Redact(err.Error()))
}
