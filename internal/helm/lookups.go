package helm

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// lookups sends the requests of one render, one at a time, and keeps the Secrets that they find.
// The zero value is for a render without a cluster.
type lookups struct {
	server    string
	client    *http.Client
	transport http.RoundTripper
	secrets   [][]byte
}

func newLookups(cluster action.RESTClientGetter) (*lookups, error) {
	if cluster == nil {
		return &lookups{}, nil
	}
	config, err := cluster.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	if config = rest.CopyConfig(config); config.UserAgent == "" {
		config.UserAgent = rest.DefaultKubernetesUserAgent()
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	l := &lookups{server: server.String()}
	l.client = &http.Client{Transport: l, Timeout: config.Timeout}
	l.transport, err = rest.TransportFor(config)
	return l, err
}

func (l *lookups) RoundTrip(request *http.Request) (*http.Response, error) {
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
	answer := *response
	answer.Body = io.NopCloser(bytes.NewReader(body))
	return &answer, nil
}

// hideSecrets takes the data of those Secrets out of a template's error, which may quote any value.
func (l *lookups) hideSecrets(err error) error {
	var values redact.Redactor
	for _, body := range l.secrets {
		var found map[string]any
		_ = json.Unmarshal(body, &found) // What is not JSON did not reach the template.
		for _, secret := range append(object.Maps(found, "items"), found) {
			for _, value := range object.SecretData(&unstructured.Unstructured{Object: secret}) {
				values.AddValue(value)
			}
		}
	}
	if hidden := values.Text(err.Error()); hidden != err.Error() {
		return errors.New(hidden)
	}
	return err
}
