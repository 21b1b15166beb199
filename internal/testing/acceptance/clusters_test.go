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
	"strconv"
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
	return fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: test,
  clusters: [{name: test, cluster: {server: %q, certificate-authority-data: %s}}], contexts: [{name: test, context: {cluster: test}}]}`,
		proxy.URL, base64.StdEncoding.EncodeToString([]byte(proxy.CA)))
}

func TestKubeconfigSources(t *testing.T) {
	w := acctest.NewWorkspace(t)
	right, wrong := w.NewProxy(), w.NewProxy()
	w.Write("home/right", kubeconfigFor(right))
	w.Write("home/wrong", kubeconfigFor(wrong))
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	for _, source := range []struct {
		settings string
		env      []string
	}{
		{`kubernetes = { config_path = "home/right" }`, []string{"KUBE_CONFIG_PATH=home/wrong"}},
		{`kubernetes = { config_path = "~/right" }`, []string{"HOME=" + w.Path("home")}},
		{`kubernetes = { config_content = file("home/right"), config_context = "test" }`, nil},
		{"", []string{"KUBE_CONFIG_PATH=home/right", "KUBECONFIG=home/wrong"}},
		{"", []string{"KUBECONFIG=home/absent:home/right"}},
	} {
		w.Provider(source.settings)
		w.Env = source.env
		w.Run(0, "apply", "-auto-approve")
		require.NotEmpty(t, right.Requests(), source)
	}
	require.Empty(t, wrong.Requests())

	w.Provider(`kubernetes = { config_path = "home/right", host = "example.test" }`)
	w.PlanFails().Has("config_path and host are set, but a cluster has exactly one source")
}

func newKey(t *testing.T) (*rsa.PrivateKey, string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	text, err := keyutil.MarshalPrivateKeyToPEM(key)
	require.NoError(t, err)
	return key, string(text)
}

// The user may neither list nor watch, nor see anything outside one namespace.
func TestClientCertificateWithFewRights(t *testing.T) {
	w := acctest.NewWorkspace(t)
	key, keyText := newKey(t)
	request, err := cert.MakeCSR(key, &pkix.Name{CommonName: w.Namespace}, nil, nil)
	require.NoError(t, err)
	w.Create(fmt.Sprintf(`{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: $NS},
		spec: {signerName: kubernetes.io/kube-apiserver-client, usages: [client auth], request: %s}}`, base64.StdEncoding.EncodeToString(request)))
	requests := certificates.NewForConfigOrDie(w.Config).CertificateSigningRequests()
	var signed *certificatesv1.CertificateSigningRequest
	w.Eventually(func() (err error) {
		if signed, err = requests.Get(t.Context(), w.Namespace, metav1.GetOptions{}); err != nil || len(signed.Status.Certificate) > 0 {
			return err
		}
		signed.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: certificatesv1.CertificateApproved, Status: "True"}}
		_, err = requests.UpdateApproval(t.Context(), w.Namespace, signed, metav1.UpdateOptions{})
		return errors.Join(errors.New("not signed yet"), err)
	})
	w.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: few},
		rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, create, patch, delete]}]}`)
	w.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: few},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: few}, subjects: [{kind: User, name: $NS}]}`)

	w.Provider(fmt.Sprintf("kubernetes = { host = %q, cluster_ca_certificate = %q, client_certificate = %q, client_key = %q }",
		strings.TrimPrefix(w.Config.Host, "https://"), acctest.SavedOnWindows(string(w.Config.CAData)),
		acctest.SavedOnWindows(string(signed.Status.Certificate)), acctest.SavedOnWindows(keyText)))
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

// acceptShortTokens makes a proxy take only tokens that are a Unix time of the last five seconds.
func acceptShortTokens(proxy *acctest.Proxy) {
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		issued, _ := strconv.ParseInt(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), 10, 64)
		if time.Since(time.Unix(issued, 0)) > 5*time.Second {
			acctest.Refuse(w, http.StatusUnauthorized)
			return
		}
		if r.URL.Query().Has("watch") { // A watch would outlive its token.
			next = http.TimeoutHandler(next, time.Second, "")
		}
		next.ServeHTTP(w, r)
	})
}

// outliveTokens applies a saved plan once its tokens have expired, with a wait that outlasts another.
func outliveTokens(w *acctest.Workspace) {
	w.Blueprint("test", `wait_for = [{ path = ".data.go" }]`, acctest.ConfigMap("c", "1"))
	w.Plan("-out", "plan")
	time.Sleep(6 * time.Second)
	apply := w.Start("apply", "plan")
	w.Await("ConfigMap/c")
	time.Sleep(7 * time.Second)
	w.Edit("ConfigMap/c", "{data: {go: now}}")
	output, _ := apply.Wait()
	output.Has("Apply complete")
	w.PlanIsEmpty()
}

func TestExecPluginTokensExpire(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.NewProxy()
	acceptShortTokens(proxy)
	w.Write("login.sh", `printf '{"apiVersion": "%s", "kind": "ExecCredential", "status": {"token": "%s"}}' "$VERSION" "$(date +%s)"`)
	w.Provider("kubernetes = {\n" + proxy.Settings() + `
		exec = { command = "sh", args = ["login.sh"], env = { VERSION = "client.authentication.k8s.io/v1" } }
	}`)
	outliveTokens(w)
}

func TestGCPTokensAreRenewed(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.NewProxy()
	acceptShortTokens(proxy)
	var claims atomic.Value
	tokens := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.FormValue("assertion"), ".")[1])
		claims.Store(string(payload))
		rw.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(rw, `{"access_token": "%d", "token_type": "Bearer", "expires_in": 5}`, time.Now().Unix())
	}))
	defer tokens.Close()
	_, key := newKey(t)
	account, err := json.Marshal(map[string]string{"type": "service_account", "client_email": "ci@example.test", "private_key": key, "token_uri": tokens.URL})
	require.NoError(t, err)
	w.Provider(fmt.Sprintf("kubernetes = {\n%s\ngcp_service_account = %q\n}", proxy.Settings(), acctest.SavedOnWindows(string(account))))
	outliveTokens(w)
	require.Contains(t, claims.Load(), `"iss":"ci@example.test"`)
	require.Contains(t, claims.Load(), "auth/cloud-platform")
	require.NotContains(t, w.Read("terraform.tfstate"), "PRIVATE KEY")
}
