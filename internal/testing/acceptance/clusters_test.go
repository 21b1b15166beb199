package acceptance

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certificates "k8s.io/client-go/kubernetes/typed/certificates/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func kubeconfigFor(proxy *acctest.Proxy) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority-data: %s}}]
contexts: [{name: test, context: {cluster: test}}]
`, proxy.URL, base64.StdEncoding.EncodeToString([]byte(proxy.CA)))
}

func TestProviderBlockOverridesKubeconfigEnvironment(t *testing.T) {
	w := acctest.NewWorkspace(t)
	byPath := w.NewProxy()
	byContent := w.NewProxy()
	ignored := w.NewProxy()
	w.Write("by-path", kubeconfigFor(byPath))
	w.Write("by-content", kubeconfigFor(byContent))
	w.Write("ignored", kubeconfigFor(ignored))
	w.Env = []string{"KUBE_CONFIG_PATH=ignored"}
	w.Provider(`
		kubernetes = { config_path = "by-path" }
		clusters   = { other = { config_content = file("by-content"), config_context = "test" } }`)
	w.Blueprint("default", "", acctest.ConfigMap("default", "1"))
	w.Blueprint("other", `cluster = "other"`, acctest.ConfigMap("other", "1"))

	w.Run(0, "apply", "-auto-approve")
	require.NotEmpty(t, byPath.Writes())
	require.NotEmpty(t, byContent.Writes())
	require.Empty(t, ignored.Requests())
}

func newRSAKey(t *testing.T) (*rsa.PrivateKey, string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	text, err := keyutil.MarshalPrivateKeyToPEM(key)
	require.NoError(t, err)
	return key, string(text)
}

// issueClientCertificate returns a certificate and key for a user named after the test's namespace.
func issueClientCertificate(t *testing.T, w *acctest.Workspace) (certPEM, keyPEM string) {
	t.Helper()
	key, keyPEM := newRSAKey(t)
	request, err := cert.MakeCSR(key, &pkix.Name{CommonName: w.Namespace}, nil, nil)
	require.NoError(t, err)
	w.Create(fmt.Sprintf(`{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: $NS},
		spec: {signerName: kubernetes.io/kube-apiserver-client, usages: [client auth], request: %s}}`,
		base64.StdEncoding.EncodeToString(request)))

	requests := certificates.NewForConfigOrDie(w.Config).CertificateSigningRequests()
	w.Eventually(func() error {
		csr, err := requests.Get(t.Context(), w.Namespace, metav1.GetOptions{})
		if err != nil {
			return err
		}
		certPEM = string(csr.Status.Certificate)
		if certPEM != "" {
			return nil
		}
		csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{
			{Type: certificatesv1.CertificateApproved, Status: "True"},
		}
		_, err = requests.UpdateApproval(t.Context(), w.Namespace, csr, metav1.UpdateOptions{})
		return errors.Join(errors.New("the certificate is not signed yet"), err)
	})
	return certPEM, keyPEM
}

// The user cannot list or watch, and has no access outside one namespace.
func TestClientCertificateWithMinimalRBAC(t *testing.T) {
	w := acctest.NewWorkspace(t)
	certPEM, keyPEM := issueClientCertificate(t, w)
	w.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: minimal},
		rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, create, patch, delete]}]}`)
	w.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: minimal},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: minimal},
		subjects: [{kind: User, name: $NS}]}`)
	w.Provider(fmt.Sprintf(
		"kubernetes = { host = %q, cluster_ca_certificate = %q, client_certificate = %q, client_key = %q }",
		strings.TrimPrefix(w.Config.Host, "https://"),
		acctest.SavedOnWindows(string(w.Config.CAData)),
		acctest.SavedOnWindows(certPEM),
		acctest.SavedOnWindows(keyPEM),
	))
	w.Blueprint("test", `wait_for = [{ object = "ConfigMap/c0", path = ".data.go" }]`, configMaps(10, "1")...)

	apply := w.Start("apply", "-auto-approve")
	w.Await("ConfigMap/c0")
	w.Edit("ConfigMap/c0", "{data: {go: now}}")
	output, _ := apply.Wait()
	output.Has("Apply complete")
	w.PlanIsEmpty()
	w.Destroy()
	require.Empty(t, w.List("ConfigMap", "kubewright.io/owner"))
}

// rotatingToken is the only bearer token that a proxy accepts. The workspace's file "token" also holds it.
type rotatingToken struct {
	workspace *acctest.Workspace
	current   atomic.Value
}

func (r *rotatingToken) rotate() {
	token := rand.Text()
	r.current.Store(token)
	r.workspace.Replace("token", token)
}

func (r *rotatingToken) authenticate(w http.ResponseWriter, request *http.Request, next http.Handler) {
	if request.Header.Get("Authorization") != fmt.Sprint("Bearer ", r.current.Load()) {
		acctest.WriteAPIError(w, http.StatusUnauthorized)
		return
	}
	if request.URL.Query().Has("watch") { // An open watch would keep working after its token expires.
		next = http.TimeoutHandler(next, time.Second, "")
	}
	next.ServeHTTP(w, request)
}

// gcpKey returns the key of a service account whose token endpoint issues the current token.
func (r *rotatingToken) gcpKey(t *testing.T) string {
	t.Helper()
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, r.current.Load())
	}))
	t.Cleanup(endpoint.Close)
	_, keyPEM := newRSAKey(t)
	key, err := json.Marshal(map[string]string{
		"type":         "service_account",
		"client_email": "ci@example.test",
		"private_key":  keyPEM,
		"token_uri":    endpoint.URL,
	})
	require.NoError(t, err)
	return string(key)
}

// Tokens expire between the plan and the apply, and again while the apply waits.
func TestSavedPlanOutlivesItsTokens(t *testing.T) {
	w := acctest.NewWorkspace(t)
	token := &rotatingToken{workspace: w}
	token.rotate()
	proxy := w.NewProxy()
	proxy.Intercept(token.authenticate)
	w.Write("login.sh",
		`printf '{"apiVersion": "%s", "kind": "ExecCredential", "status": {"token": "%s"}}' "$VERSION" "$(cat token)"`)
	w.Provider(fmt.Sprintf(`clusters = {
		exec = {
			%[1]s
			exec = { command = "sh", args = ["login.sh"], env = { VERSION = "client.authentication.k8s.io/v1" } }
		}
		gcp = {
			%[1]s
			gcp_service_account = %[2]q
		}
	}`, proxy.Settings(), acctest.SavedOnWindows(token.gcpKey(t))))
	for _, name := range []string{"exec", "gcp"} {
		arguments := fmt.Sprintf("cluster = %q\nwait_for = [{ path = %q }]", name, ".data.go")
		w.Blueprint(name, arguments, acctest.ConfigMap(name, "1"))
	}

	w.Plan("-out", "plan")
	token.rotate()
	apply := w.Start("apply", "plan")
	w.Await("ConfigMap/exec")
	w.Await("ConfigMap/gcp")
	token.rotate()
	w.Edit("ConfigMap/exec", "{data: {go: now}}")
	w.Edit("ConfigMap/gcp", "{data: {go: now}}")
	output, _ := apply.Wait()
	output.Has("Apply complete")
	w.PlanIsEmpty()
	require.NotContains(t, w.Read("terraform.tfstate"), "PRIVATE KEY")
}
