package acceptance

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

var clusterScene = secretScene{
	inputs: []string{
		"provider.clusters.config_content",
		"provider.clusters.client_key",
		"provider.clusters.token",
		"provider.clusters.exec.env",
		"provider.clusters.gcp_service_account",
		"provider.clusters.proxy_url",
		"provider.registries.password",
		"provider.registries.client_key",
		"blueprint_resource.definition_wo",
		"blueprint_resource.yaml_wo",
		"helm_release.set_sensitive.value",
		"helm_release.set_wo",
		"data.helm_template.set_sensitive.value",
		"agent_injection.credentials_wo",
		"container_vm.password_wo",
		"kubevirt_vm.cloud_init.password_wo",
		"kubevirt_vm.cloud_init.user_data",
		"kubevirt_vm.cloud_init.user_data_wo",
	},
	setUp: setUpClusterScene,
	failures: [][]string{
		{
			"refused definition", "refused yaml", "refused sensitive", "refused write-only", "refused a-lightrun",
			"refused password-", "refused data-", "refused data-wo-",
		},
		{`login["token"]`, `login["content"]`, `login["exec"]`, `login["gcp"]`, `login["proxy"]`, "401 Unauthorized"},
		{
			"failed to parse private key", "proxy_url is not a URL", "gcp_service_account is not",
			"not the text of a kubeconfig",
		},
	},
}

func setUpClusterScene(t *testing.T, w *acctest.Workspace) {
	w.Create(javaApp(""))
	w.Webhook("secrets", func(u *unstructured.Unstructured) acctest.Admission {
		data := fmt.Sprint(object.SecretData(u))
		if strings.Contains(data, marker+"-2") || strings.Contains(data, storedMarker+"-2") {
			return acctest.Admission{Denial: fmt.Sprint("refused ", u.GetName(), " ", data, u.Object["data"])}
		}
		return acctest.Admission{}
	})
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: "{{ .Release.Name }}"},
		stringData: {key: "a {{ .Values.key }}"}}`
	const notes = "{{ .Values.key }} {{ .Values.key | b64enc }}"
	charts := acctest.NewChartServer(t, false)
	charts.Publish(acctest.NewChart("1.0.0", secret).With("templates/NOTES.txt", notes))
	charts.RequirePassword(marker)
	certificate, key, err := cert.GenerateSelfSignedCertKey("client", nil, nil)
	require.NoError(t, err)
	w.ProviderWith(secretClusters(t, w) + fmt.Sprintf(`
		registries = [
		  { url = %q, username = %q, password = local.credential },
		  { url = %q, client_certificate = %q, client_key = join("\n", [local.credential, %q]) },
		]`, charts.URL, acctest.ChartUser, charts.OCI, certificate, key))
	w.Write("main.tf", strings.ReplaceAll(secretResources, "$CHARTS", charts.URL))
}

const secretResources = `
data "kubewright_object" "login" {
  for_each    = toset(["token", "content", "key", "exec", "gcp", "proxy"])
  cluster     = each.key
  api_version = "v1"
  kind        = "Namespace"
  name        = "$NS"
}
resource "kubewright_blueprint_resource" "definition" {
  definition_wo = { stringData = { key = var.unstored },
    apiVersion = "v1", kind = "Secret", metadata = { name = "definition", namespace = "$NS" } }
  wo_version    = var.round
  show_values   = true
}
resource "kubewright_blueprint_resource" "yaml" {
  namespace  = "$NS"
  yaml_wo    = "{apiVersion: v1, kind: Secret, metadata: {name: yaml}, data: {key: ${base64encode(var.unstored)}}}"
  wo_version = var.round
}
resource "kubewright_helm_release" "sensitive" {
  name          = "sensitive"
  namespace     = "$NS"
  chart         = "$CHARTS/archives/app-1.0.0.tgz"
  set_sensitive = [{ name = "key", value = var.stored }]
}
data "kubewright_helm_template" "sensitive" {
  name          = "sensitive"
  chart         = "$CHARTS/archives/app-1.0.0.tgz"
  set_sensitive = [{ name = "key", value = var.stored }]
}
resource "kubewright_helm_release" "write_only" {
  name            = "write-only"
  namespace       = "$NS"
  chart           = "$CHARTS/archives/app-1.0.0.tgz"
  set_wo          = [{ name = "key", value = var.unstored }]
  set_wo_revision = var.round
}
resource "kubewright_agent_injection" "a" {
  name            = "a"
  namespace       = "$NS"
  workload        = { name = "shop" }
  containers      = ["app"]
  server_hostname = "lightrun.test"
  credentials_wo  = { lightrun_key = var.unstored, pinned_cert_hash = "hash-${var.unstored}" }
  wo_version      = var.round
  wait            = false
}
resource "kubewright_container_vm" "dev" {
  name        = "dev"
  namespace   = "$NS"
  image       = "guest.test/ssh"
  user        = "someone"
  password_wo = var.unstored
  wo_version  = var.round
  wait        = false
}
resource "kubewright_kubevirt_vm" "vm" {
  for_each  = toset(["password", "data", "data-wo"])
  name      = each.key
  namespace = "$NS"
  memory    = "1Gi"
  disks     = [{ name = "root", container_disk = "guest.test/tiny" }]
  cloud_init = {
    password_wo  = each.key == "password" ? var.unstored : null
    user_data    = each.key == "data" ? "#cloud-config\npassword: ${var.stored}" : null
    user_data_wo = each.key == "data-wo" ? "#cloud-config\npassword: ${var.unstored}" : null
  }
  wo_version = each.key == "data" ? null : var.round
  running    = false
  wait       = false
}
`

// secretClusters returns one cluster for each way to log in. All lead to a proxy that accepts only marker.
func secretClusters(t *testing.T, w *acctest.Workspace) string {
	api := w.NewProxy()
	api.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		token := r.Header.Get("Authorization")
		if token != "" && token != "Bearer "+marker {
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(rw, r)
	})
	gateway := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		_, password, _ := r.BasicAuth()
		switch {
		case r.URL.Path == "/token/1" || r.URL.Path == "/token/2":
			fmt.Fprintf(rw, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, marker)
		case password == marker:
			tunnel(rw, strings.TrimPrefix(api.URL, "https://"))
		default:
			rw.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(gateway.Close)
	certificate, key, err := cert.GenerateSelfSignedCertKey("client", nil, nil)
	require.NoError(t, err)
	settings := strings.ReplaceAll(api.Settings(), "\n", ", ")
	return fmt.Sprintf(secretClusterSettings, settings, certificate, key, gateway.Listener.Addr(), api.URL, api.CA)
}

const secretClusterSettings = `clusters = {
  token = { %[1]s, token = local.credential }
  key = { %[1]s, client_certificate = %[2]q
    client_key = join("\n", [local.credential, var.round < 4 ? %[3]q :
      "-----BEGIN PRIVATE KEY-----\n${base64encode(local.credential)}\n-----END PRIVATE KEY-----"])
  }
  proxy = { %[1]s, proxy_url = "http://me:${local.credential}${var.round < 4 ? "" : "%%"}@%[4]s" }
  exec = { %[1]s, exec = {
    command = "sh"
    args    = ["-c", "echo $ANSWER"]
    env     = { ANSWER = jsonencode({ status = { token = local.credential },
      apiVersion = "client.authentication.k8s.io/v1", kind = "ExecCredential" }) }
  } }
  gcp = { %[1]s, gcp_service_account = jsonencode({ private_key = "${local.credential}\n${%[3]q}"
    private_key_id = local.credential
    type           = var.round < 4 ? "service_account" : local.credential
    token_uri      = "http://%[4]s/token/${var.round}"
  }) }
  content = { config_content = jsonencode({ users = [{ user = var.round < 4 ? { token = local.credential } : {
      exec = local.credential
    }, name = "a" }]
    current-context = "a"
    contexts        = [{ name = "a", context = { cluster = "a", user = "a" } }]
    clusters = [{ name = "a", cluster = { server = %[5]q, certificate-authority-data = base64encode(%[6]q) } }]
  }) }
}`

// tunnel answers an HTTP CONNECT request.
func tunnel(rw http.ResponseWriter, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		rw.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(rw).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	_, _ = io.Copy(server, client)
}

var hostScene = secretScene{
	inputs: []string{
		"provider.hosts.private_key",
		"provider.hosts.passphrase",
		"provider.hosts.password",
		"provider.hosts.sudo_password",
		"host_setup.steps.env",
		"host_setup.proxy.url",
		"data.ssh_host.steps.env",
	},
	setUp: func(t *testing.T, w *acctest.Workspace) {
		h := acctest.NewHost(t, nil)
		h.Run("echo " + lab.HostUser + ":" + marker + " | chpasswd")
		key, err := ssh.ParseRawPrivateKey([]byte(h.PrivateKey))
		require.NoError(t, err)
		locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(marker))
		require.NoError(t, err)
		w.ProviderWith(fmt.Sprintf("hosts = {\nkey = %s\npassphrase = %s\npassword = %s\nsudo = %s\n}",
			h.Settings(fmt.Sprintf(`private_key = "${local.credential}\n${var.round < 3 ? %q : ""}"`, h.PrivateKey)),
			h.Settings(fmt.Sprintf("private_key = %q, passphrase = local.credential", pem.EncodeToMemory(locked))),
			h.Settings(`private_key = null, password = local.credential,
				connect_timeout = var.round < 3 ? null : "5s"`),
			h.Settings("sudo_password = local.credential")))
		w.Write("main.tf", `
			locals { show = "echo $A; printf %s $A | base64; set -x; test $A" }
			data "kubewright_ssh_host" "login" {
			  for_each = toset(["key", "passphrase", "password", "sudo"])
			  host     = each.key
			  steps    = [{ run = local.show, sudo = each.key == "sudo", env = { A = var.stored } }]
			}
			output "steps" { value = nonsensitive(sensitive(data.kubewright_ssh_host.login["sudo"].step_outputs)) }
			resource "kubewright_host_setup" "h" {
			  host  = "sudo"
			  proxy = { url = "http://me:${urlencode(var.stored)}@localhost:1" }
			  # One stream keeps the order of the output.
			  steps = [{
			    run = "exec 2>&1; cat /etc/kubewright/proxy.env; ${local.show}; test ${var.round} = 1"
			    sudo = true, env = { A = var.stored }
			  }]
			}`)
	},
	failures: [][]string{
		{"+ test (hidden)"},
		{
			"private_key is not a private key", "passphrase is missing or wrong", `login["password"]`,
			"sudo does not accept sudo_password",
		},
	},
}
