package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

const (
	examples = "../../../examples"
	modules  = examples + "/modules"
)

// useExample makes an example the workspace's configuration, with these variables.
func useExample(t *testing.T, w *acctest.Workspace, name, variables string) {
	t.Helper()
	require.NoError(t, os.CopyFS(w.Dir, os.DirFS(filepath.Join(examples, name))))
	require.NoError(t, os.CopyFS(w.Path("../modules"), os.DirFS(modules)))
	w.Remove("versions")
	w.Write("terraform.tfvars", variables)
	w.Run(0, "get")
}

func TestDashboardExample(t *testing.T) {
	w := acctest.NewWorkspace(t)
	// Test clusters cannot pull the Dashboard's image.
	useExample(t, w, "dashboard", "address = \"192.0.2.1\"\nnamespace = \"$NS-dashboard\"\nwait = false")
	applied := w.Apply()
	port := w.Field("Service/$NS-dashboard/kubernetes-dashboard", ".spec.ports[0].nodePort")
	require.Equal(t, "https://192.0.2.1:"+port, w.Output("dashboard_url"))

	user := rest.AnonymousClientConfig(w.Config)
	user.BearerToken = w.Output("bearer_token")
	applied.Has("bearer_token = <sensitive>").Lacks(user.BearerToken)
	client := corev1.NewForConfigOrDie(user)
	_, err := client.Pods(w.Namespace).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	_, err = client.Secrets(w.Namespace).List(t.Context(), metav1.ListOptions{})
	require.True(t, apierrors.IsForbidden(err), err)
	require.True(t, apierrors.IsForbidden(client.Pods(w.Namespace).Delete(t.Context(), "any", metav1.DeleteOptions{})))

	w.Destroy()
	require.Nil(t, w.Get("Namespace/$NS-dashboard"))
}

// prepareTypedExamples creates the objects that the typed resources' examples refer to. It turns off their waits,
// because no operator runs.
func prepareTypedExamples(w *acctest.Workspace) {
	w.Create(acctest.Namespace("openebs"))
	w.Create("{apiVersion: v1, kind: Node, metadata: {name: node2}}")
	w.Create("{apiVersion: v1, kind: Node, metadata: {name: node3}}")
	orders := acctest.Deployment("orders", 0, image)
	w.Create(strings.Replace(orders, "{name: orders}", "{name: orders, namespace: default}", 1))
	w.Write("typed_override.tf", `
		resource "kubewright_node_pool" "hangzhou" { wait = false }
		resource "kubewright_united_deployment" "web" { wait = false }
		resource "kubewright_jiva_volume" "db" { wait = false }
		resource "kubewright_agent_injection" "orders" { wait = false }
		resource "kubewright_kubevirt_vm" "build" { wait = false }
		resource "kubewright_vm_snapshot" "before_upgrade" {
		  vm   = kubewright_kubevirt_vm.build.name
		  wait = false
		}
		resource "kubewright_container_vm" "dev" { wait = false }`)
	_, key := lab.NewSSHKey()
	w.Env = []string{
		`TF_VAR_lightrun={lightrun_key = "k", pinned_cert_hash = "h"}`,
		"TF_VAR_public_key=" + key,
		"TF_VAR_developer_key=" + key,
	}
}

var needsHosts = regexp.MustCompile(
	`kubewright_(ssh_host|host_setup|kubeadm_node|kubeconfig|local_volume|cluster_backup)`)

// These examples are only planned. TestKubeadm applies the same resources, with the settings that test hosts need.
func TestHostExamplesPlan(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	w.ProviderWith(fmt.Sprintf("hosts = { cp1 = %[1]s, node1 = %[1]s }", h.Settings("")))
	files, err := filepath.Glob(filepath.Join(examples, "*s", "*", "*.tf"))
	require.NoError(t, err)
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return !needsHosts.MatchString(file) }) {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		// A test host may have cgroup v1, for which the plan refuses the examples' version.
		w.Write(filepath.Base(filepath.Dir(file))+".tf", strings.ReplaceAll(string(content), `"1.36"`, `"1.34"`))
	}
	w.Plan().Has("6 to add", `cp1 = "debian with`)
}

// referenceExamples applies the examples on the reference pages, which use fixed names.
func referenceExamples(t *testing.T, w *acctest.Workspace) {
	files, err := filepath.Glob(filepath.Join(examples, "*s", "*", "*.tf"))
	require.NoError(t, err)
	server := acctest.NewChartServer(t, false)
	server.Publish(acctest.NewChart("6.9.2", settings).Named("podinfo"))
	for _, file := range slices.DeleteFunc(files, func(file string) bool {
		return strings.HasPrefix(file, modules) || strings.Contains(file, "/actions/") || needsHosts.MatchString(file)
	}) {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		example := strings.ReplaceAll(string(content), "oci://ghcr.io/stefanprodan/charts", server.OCI)
		w.Write("example-"+filepath.Base(filepath.Dir(file))+".tf", example)
	}
	prepareTypedExamples(w)
	w.Env = append(w.Env, "TF_VAR_password="+marker)
	w.Apply().Has(
		`api_address = "10.96.0.1"`, `namespaces = "kube-public, kube-system"`, `kinds = "ServiceAccount"`, `port = "3`)
	require.Equal(t, marker, w.Field("Secret/shop/database", ".data.password"))

	t.Run("imports", func(t *testing.T) { importExamples(t, w) })
	t.Run("queries and actions", func(t *testing.T) { newTerraformExamples(t, w) })
}

// readExamples joins the files that match a pattern.
func readExamples(t *testing.T, pattern string) string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(examples, pattern))
	require.NotEmpty(t, files)
	var all strings.Builder
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		all.Write(content)
	}
	return all.String()
}

func importExamples(t *testing.T, applied *acctest.Workspace) {
	w := acctest.WorkspaceOn(applied.For(t))
	var blocks strings.Builder
	importCommand := regexp.MustCompile(`terraform import (\S+) (\S+)`)
	for _, command := range importCommand.FindAllStringSubmatch(readExamples(t, "resources/*/import.sh"), -1) {
		if !needsHosts.MatchString(command[1]) && !strings.HasPrefix(command[2], "edge:") {
			fmt.Fprintf(&blocks, "import {\nto = %s\nid = %q\n}\n", command[1], command[2])
		}
	}
	w.Write("imports.tf", blocks.String())
	w.Plan("-generate-config-out", "generated.tf").Has("9 to import, 0 to add")
}

func newTerraformExamples(t *testing.T, applied *acctest.Workspace) {
	w := acctest.WorkspaceOn(applied.For(t))
	w.UseNewTerraform()
	w.Write("all.tfquery.hcl", readExamples(t, "list-resources/*/*.hcl"))
	w.Run(0, "query").Has(
		"Deployment.apps/default/orders",
		"name=podinfo",
		"name=hangzhou",
		"name=web,namespace=default",
		"name=db,namespace=openebs",
		"name=orders,namespace=default",
		"name=build,namespace=default",
		"name=before-upgrade,namespace=default",
		"name=dev,namespace=default")

	// No controller runs on this cluster, so the restart must not wait.
	const target = `name = "orders"` + "\n"
	actions := strings.Replace(readExamples(t, "actions/*/*.tf"), target, target+"wait = false\n", 1)
	for _, level := range []string{"info", "debug"} {
		w.Write("main.tf", strings.Replace(actions, "info", level, 1))
		w.Apply()
	}
	require.Contains(t, w.Field("Deployment/default/orders", ".spec.template.metadata.annotations"), "restartedAt")
}

func TestProviderExampleIsValid(t *testing.T) {
	w := acctest.NewWorkspace(t)
	example := readExamples(t, "provider/provider.tf")
	for _, variable := range regexp.MustCompile(`var\.(\w+)`).FindAllStringSubmatch(example, -1) {
		example += fmt.Sprintf("variable %q {}\n", variable[1])
	}
	w.Remove("versions")
	w.Write("provider.tf", example)
	w.Blueprint("test", "", acctest.ConfigMap("c", "1")) // Terraform checks only a provider that is used.
	w.Run(0, "validate")
}
