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
	"k8s.io/client-go/util/cert"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// Admission is a webhook's answer. The zero value admits the object as it is.
type Admission struct {
	// Patch is a JSON patch.
	Patch string
	// Denial refuses the object, with this message.
	Denial string
	// Down makes the webhook fail to answer.
	Down bool
}

const probeName = "webhook-probe"

// Webhook passes every create and update of the resources in the test's namespace to review, and
// returns once the API server calls it.
func (c *Cluster) Webhook(resource string, review func(*unstructured.Unstructured) Admission) {
	c.t.Helper()
	c.webhook(resource, "CREATE, UPDATE", "{kubernetes.io/metadata.name: $NS}", func(r Review) Admission { return review(r.New) })
}

// Review is a write that a webhook is asked about. Old is nil for a create, and New for a delete.
type Review struct {
	Old, New *unstructured.Unstructured
}

// ClusterWebhook is Webhook for all namespaces, and for deletes too.
func (c *Cluster) ClusterWebhook(resources string, review func(Review) Admission) {
	c.t.Helper()
	c.webhook(resources, "CREATE, UPDATE, DELETE", "{}", review)
}

func (c *Cluster) webhook(resources, operations, namespaceLabels string, review func(Review) Admission) {
	c.t.Helper()
	var probed atomic.Bool
	url, ca := c.serveForAPIServer(func(w http.ResponseWriter, r *http.Request) {
		var admissionReview admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&admissionReview) != nil {
			http.Error(w, "not a review", http.StatusBadRequest)
			return
		}
		var admission Admission
		if request := admissionReview.Request; request.Kind.Kind == "PodTemplate" {
			probed.Store(true)
		} else if admission = review(Review{decoded(request.OldObject), decoded(request.Object)}); admission.Down {
			panic(http.ErrAbortHandler)
		}
		admissionReview.Response = admission.response(admissionReview.Request)
		_ = json.NewEncoder(w).Encode(admissionReview)
	})
	c.Create(fmt.Sprintf(`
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
`, url, base64.StdEncoding.EncodeToString(ca), namespaceLabels, operations, resources))

	probe := c.parse("{apiVersion: v1, kind: PodTemplate, metadata: {name: " + probeName + "}}")
	c.Eventually(func() error {
		_, err := c.Client.Create(c.context(), c.Ref("PodTemplate/"+probeName), probe, kube.WriteOptions{Manager: Someone, DryRun: true})
		if probed.Load() {
			return nil
		}
		return errors.Join(errors.New("the webhook has not been called"), err)
	})
}

func decoded(raw runtime.RawExtension) *unstructured.Unstructured {
	if u := new(unstructured.Unstructured); u.UnmarshalJSON(raw.Raw) == nil {
		return u
	}
	return nil
}

func (a Admission) response(request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: a.Denial == "", Result: &metav1.Status{Message: a.Denial}}
	if a.Patch != "" {
		response.Patch, response.PatchType = []byte(a.Patch), new(admissionv1.PatchTypeJSONPatch)
	}
	return response
}

func (c *Cluster) serveForAPIServer(handler http.HandlerFunc) (url string, ca []byte) {
	c.t.Helper()
	address := c.callback
	if address == "" {
		c.t.Skipf("needs an address of this machine that the API server can reach, in %s", lab.CallbackVariable)
	}
	ca, key, err := cert.GenerateSelfSignedCertKey(address, nil, nil)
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
