package acctest

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// Admission is a webhook's response. The zero value admits the object as it is.
type Admission struct {
	// Patch is a JSON patch.
	Patch string
	// Denial rejects the object, with this message.
	Denial string
	// Down makes the webhook drop the connection.
	Down bool
}

// Webhook passes every create and update of the resources in the test's namespace to review, and
// waits until the API server has loaded the webhook.
func (c *Cluster) Webhook(resource string, review func(*unstructured.Unstructured) Admission) {
	c.t.Helper()
	c.webhook(resource, "CREATE, UPDATE", "{kubernetes.io/metadata.name: $NS}", func(r Review) Admission {
		return review(r.New)
	})
}

// Review is a write that a webhook is asked about. Old is nil for a create, and New is nil for a delete.
type Review struct {
	Old, New *unstructured.Unstructured
}

// ClusterWebhook is Webhook for all namespaces, and for deletes too.
func (c *Cluster) ClusterWebhook(resources string, review func(Review) Admission) {
	c.t.Helper()
	c.webhook(resources, "CREATE, UPDATE, DELETE", "{}", review)
}

// probeKind is a kind that no test uses. Every webhook also matches it, so that a dry run can tell
// whether the API server calls the webhook yet.
const probeKind = "PodTemplate"

const webhookConfiguration = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: test.kubewright.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %q, caBundle: %q}
  namespaceSelector: {matchLabels: %s}
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [%s], resources: [%s, podtemplates]}]
`

func (c *Cluster) webhook(resources, operations, namespaceLabels string, review func(Review) Admission) {
	c.t.Helper()
	var probed atomic.Bool
	url, ca := c.serveForAPIServer(admissionHandler(func(request *admissionv1.AdmissionRequest) Admission {
		if request.Kind.Kind == probeKind {
			probed.Store(true)
			return Admission{}
		}
		return review(Review{Old: decodeObject(request.OldObject), New: decodeObject(request.Object)})
	}))
	caBundle := base64.StdEncoding.EncodeToString(ca)
	c.Create(fmt.Sprintf(webhookConfiguration, url, caBundle, namespaceLabels, operations, resources))

	probe := c.parse("{apiVersion: v1, kind: " + probeKind + ", metadata: {name: webhook-probe}}")
	dryRun := kube.WriteOptions{FieldManager: ExternalManager, DryRun: true}
	c.Eventually(func() error {
		_, err := c.Client.Create(c.context(), c.Ref(probeKind+"/webhook-probe"), probe, dryRun)
		if probed.Load() {
			return nil
		}
		return errors.Join(errors.New("the webhook has not been called"), err)
	})
}

func admissionHandler(admit func(*admissionv1.AdmissionRequest) Admission) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, "not an AdmissionReview", http.StatusBadRequest)
			return
		}
		admission := admit(review.Request)
		if admission.Down {
			panic(http.ErrAbortHandler)
		}
		review.Response = admission.response(review.Request)
		_ = json.NewEncoder(w).Encode(review)
	}
}

func decodeObject(raw runtime.RawExtension) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if err := u.UnmarshalJSON(raw.Raw); err != nil {
		return nil
	}
	return u
}

func (a Admission) response(request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{
		UID:     request.UID,
		Allowed: a.Denial == "",
		Result:  &metav1.Status{Message: a.Denial},
	}
	if a.Patch != "" {
		response.Patch = []byte(a.Patch)
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	return response
}

// serveForAPIServer starts an HTTPS server at an address that the API server can reach.
func (c *Cluster) serveForAPIServer(handler http.HandlerFunc) (url string, ca []byte) {
	c.t.Helper()
	address := c.callback
	if address == "" {
		c.t.Skipf("needs an address of this machine that the API server can reach, in %s", lab.CallbackVariable)
	}
	ca, key, err := lab.NewCertificate(address)
	require.NoError(c.t, err)
	certificate, err := tls.X509KeyPair(ca, key)
	require.NoError(c.t, err)

	server := httptest.NewUnstartedServer(handler)
	require.NoError(c.t, server.Listener.Close())
	server.Listener, err = net.Listen("tcp", net.JoinHostPort(address, "0"))
	require.NoError(c.t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	c.t.Cleanup(server.Close)
	return server.URL, ca
}
