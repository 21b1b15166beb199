package acceptance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// withModules copies the modules into a workspace, and writes a root module that calls them.
func withModules(t *testing.T, w *acctest.Workspace, root string) {
	t.Helper()
	if _, err := os.Stat(w.Path("modules")); err != nil {
		require.NoError(t, os.CopyFS(w.Path("modules"), os.DirFS(modules)))
	}
	w.Write("main.tf", root)
	w.Run(0, "get")
}

// moduleWorkspace returns a workspace with its own cluster, for a test that uses fixed names.
func moduleWorkspace(t *testing.T) *acctest.Workspace {
	t.Helper()
	t.Parallel()
	return acctest.WorkspaceOn(acctest.OwnCluster(t))
}

// standInChart stores its values in the ConfigMap <release>-values.
func standInChart(name, version string, templates ...string) acctest.Chart {
	const values = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-values"},
  data: {values: {{ toJson .Values | quote }} }}`
	return acctest.NewChart(version, append(templates, values)...).Named(name)
}

func freeCRD(group, version, kind, scope string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %[1]ss.%[2]s},
  spec: {group: %[2]s, scope: %[3]s, names: {kind: %[4]s, plural: %[1]ss},
    versions: [{name: %[5]s, served: true, storage: true, schema: {openAPIV3Schema: %[6]s}}]}}`,
		strings.ToLower(kind), group, scope, kind, version, acctest.FreeSchema)
}

func operatorModules(t *testing.T, w *acctest.Workspace) {
	server := acctest.NewChartServer(t, false)
	server.Publish(
		standInChart("jiva", "3.6.0"),
		standInChart("yurt-manager", "1.7.0"),
		standInChart("lightrun-k8s-operator", "0.4.5"))
	w.Chart(standInChart("yurt-app-manager", "0.1.3"))
	withModules(t, w, fmt.Sprintf(`
		module "jiva" {
		  source     = "./modules/jiva"
		  repository = %[1]q
		  replicas   = 1
		}
		module "openyurt" {
		  source     = "./modules/openyurt"
		  repository = %[1]q
		}
		module "archived" {
		  source  = "./modules/openyurt"
		  manager = "yurt-app-manager"
		  chart   = "./yurt-app-manager"
		}
		module "lightrun" {
		  source           = "./modules/lightrun"
		  repository       = %[1]q
		  watch_namespaces = ["shop"]
		  tolerations      = [{ operator = "Exists" }]
		  values           = ["managerConfig: {logLevel: debug}"]
		}`, server.URL))
	w.Apply()
	require.Contains(t, w.Field("ConfigMap/openebs/jiva-values", ".data.values"),
		`"defaultPolicy":{"replicaSC":"openebs-hostpath","replicas":1}`)
	require.Contains(t, w.Field("ConfigMap/kube-system/yurt-manager-values", ".data.values"), "-yurtnodeconversion")
	require.Contains(t, w.Field("ConfigMap/kube-system/yurt-app-manager-values", ".data.values"), "control-plane")
	require.Contains(t, w.Field("ConfigMap/lightrun-operator/lightrun-k8s-operator-values", ".data.values"),
		`{"logLevel":"debug","operatorScope":{"namespacedScope":true,"namespaces":["shop"]}}`)
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/openebs/jiva-values"))
	require.Nil(t, w.Get("Namespace/openebs").GetDeletionTimestamp())
}

func kubeVirtModule(t *testing.T, w *acctest.Workspace) {
	w.Create(acctest.Namespace("kubevirt"))
	w.Write("kubevirt.yaml", freeCRD("kubevirt.io", "v1", "KubeVirt", "Namespaced"))
	alpha := "versions: [{name: v1alpha1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}, "
	cdi := freeCRD("cdi.kubevirt.io", "v1beta1", "CDI", "Cluster")
	w.Write("cdi.yaml", strings.Replace(cdi, "versions: [", alpha, 1))
	withModules(t, w, `module "kubevirt" {
		  source            = "./modules/kubevirt"
		  kubevirt_manifest = "kubevirt.yaml"
		  cdi_manifest      = "cdi.yaml"
		  emulation         = true
		}`)
	apply := w.Start("apply", "-auto-approve")
	const available = "{status: {conditions: [{type: Available, status: 'True'}]}}"
	w.Await("CDI/cdi")
	require.Nil(t, w.Get("KubeVirt/kubevirt/kubevirt"))
	w.Edit("CDI/cdi", available)
	w.Await("KubeVirt/kubevirt/kubevirt")
	w.Edit("KubeVirt/kubevirt/kubevirt", available)
	output, exit := apply.Wait()
	require.Zero(t, exit, output.Text)
	w.PlanIsEmpty()
	versions := w.Field("CustomResourceDefinition/cdis.cdi.kubevirt.io", ".spec.versions")
	require.NotContains(t, versions, "v1alpha1", "CDI's operator would remove it")
	const gates = `{"useEmulation": true, "featureGates": ["Snapshot"], "disabledFeatureGates": ["ImageVolume"]}`
	require.JSONEq(t, gates, w.Field("KubeVirt/kubevirt/kubevirt", ".spec.configuration.developerConfiguration"))
	placement := w.Field("KubeVirt/kubevirt/kubevirt", ".spec.infra.nodePlacement")
	require.Contains(t, placement, "preferredDuringScheduling")
	require.NotContains(t, placement, "requiredDuringScheduling")
	const order = `(?s)\.kubevirt: Destruction complete.*\.cdi: Destruction complete.*\.cdi_operator: Destroying`
	require.Regexp(t, order, w.Destroy().Text)
}

func cniDaemonSet(namespace, name, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s, namespace: %s}, spec: {
  selector: {matchLabels: {app: cni}},
  template: {metadata: {labels: {app: cni}},
    spec: {containers: [{name: %s, image: cni, env: [{name: KEPT, value: "1"}]}]}}}}`, name, namespace, container)
}

func cniSettings(namespace, name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: %s},
  data: {net-conf.json: theirs, canal_iface: ''}}`, name, namespace)
}

type cniField struct{ object, path, want string }

var cniPlugins = map[string]struct {
	documents []string
	fields    []cniField
}{
	"flannel": {
		[]string{
			cniDaemonSet("kube-flannel", "kube-flannel-ds", "kube-flannel"),
			cniSettings("kube-flannel", "kube-flannel-cfg"),
		},
		[]cniField{
			{"ConfigMap/kube-flannel/kube-flannel-cfg", ".data", "10.42.0.0/16"},
			{"DaemonSet/kube-flannel/kube-flannel-ds", ".spec.template.spec.containers[0].env", `"value":"eth1"`},
		},
	},
	"calico": {
		[]string{cniDaemonSet("kube-system", "calico-node", "calico-node")},
		[]cniField{{
			"ConfigMap/kube-system/kubernetes-services-endpoint",
			".data",
			`"10.42.0.0/16","IP_AUTODETECTION_METHOD":"interface=^eth1$"`,
		}},
	},
	"canal": {
		[]string{cniDaemonSet("kube-system", "canal", "calico-node"), cniSettings("kube-system", "canal-config")},
		[]cniField{
			{"ConfigMap/kube-system/canal-config", ".data", `"canal_iface":"eth1"`},
			{"ConfigMap/kube-system/canal-config", ".data", "10.42.0.0/16"},
		},
	},
}

// cniModule installs the plugins one after another, because Calico and Canal declare the same ConfigMap.
func cniModule(t *testing.T, w *acctest.Workspace) {
	w.Create(acctest.Namespace("kube-flannel"))
	withModules(t, w, `
		variable "plugin" {}
		module "cni" {
		  source    = "./modules/cni"
		  plugin    = var.plugin
		  manifest  = "cni.yaml"
		  pod_cidr  = "10.42.0.0/16"
		  interface = "eth1"
		  wait      = false
		}`)
	for plugin, test := range cniPlugins {
		w.Env = []string{"TF_VAR_plugin=" + plugin}
		w.Write("cni.yaml", strings.Join(test.documents, "\n---\n"))
		w.Apply()
		for _, field := range test.fields {
			require.Contains(t, w.Field(field.object, field.path), field.want, plugin)
		}
		w.Destroy()
		require.Nil(t, w.Get(test.fields[0].object), plugin)
	}
}

func TestInventoryModule(t *testing.T) {
	w := acctest.NewWorkspace(t)
	root := func(entries string) string {
		return `output "groups" { value = jsonencode(module.inventory.groups) }
		module "inventory" {
		  source = "./modules/inventory"
		  groups = { none = [], some = [` + entries + `] }
		}`
	}
	withModules(t, w, root(`"192.0.2.[9:10]", "n[08:10].test", "192.0.2.9", "2001:db8::1"`))
	w.Apply()
	require.JSONEq(t,
		`{"none": [], "some": ["192.0.2.9", "192.0.2.10", "n08.test", "n09.test", "n10.test", "2001:db8::1"]}`,
		w.Output("groups"))
	for _, entry := range []string{`"n[3:1]"`, `"n[1-3]"`, `"n[1:2].[1:2]"`} {
		w.Write("main.tf", root(entry))
		w.PlanFails().Has("at most one rising range")
	}
}

func addonsOnLocalDisks(t *testing.T, w *acctest.Workspace) {
	h := acctest.NewHost(t, nil)
	w.ProviderWith("hosts = { h = " + h.Settings("") + " }")
	w.Create("{apiVersion: v1, kind: Node, metadata: {name: one, labels: {kubernetes.io/hostname: labelled}}}")
	w.Chart(standInChart("any", "1.0.0"))
	withModules(t, w, `module "addons" {
		  source  = "./modules/addons"
		  grafana = { chart = "./any", local_disk = { host = "h", node = "one", path = "/mnt/grafana" } }
		  minio   = { chart = "./any", local_disk = { host = "h", node = "one", path = "/mnt/minio" } }
		  secrets = { grafana_password = "long enough", minio_password = "long enough" }
		}`)
	for range 2 { // The volumes are kept, and the second apply reuses them.
		w.Apply()
		require.Equal(t, "472\n1000", h.Run("stat -c %u /mnt/*"))
		require.Equal(t, "minio", w.Field("PersistentVolume/minio-minio", ".spec.claimRef.name"))
		require.Contains(t, w.Field("PersistentVolume/grafana-grafana", ".spec.nodeAffinity"), `["labelled"]`)
		w.Destroy()
	}
}

func addonsModule(t *testing.T, w *acctest.Workspace) {
	withModules(t, w, `module "addons" { source = "./modules/addons" }`)
	w.Apply().Lacks("kubewright_helm_release", "okd-console")

	server := acctest.NewChartServer(t, false)
	server.Publish(
		standInChart("prometheus", "29.27.0"),
		standInChart("grafana", "12.11.1"),
		standInChart("minio", "5.4.0"),
		standInChart("influxdb2", "2.1.2"),
		standInChart("harbor", "1.19.1"),
		standInChart("traefik", "41.3.0"),
		standInChart("metallb", "0.16.1",
			freeCRD("metallb.io", "v1beta1", "IPAddressPool", "Namespaced"),
			freeCRD("metallb.io", "v1beta1", "L2Advertisement", "Namespaced")),
		standInChart("cert-manager", "v1.21.1", freeCRD("cert-manager.io", "v1", "ClusterIssuer", "Cluster")))
	w.Write("main.tf", fmt.Sprintf(`
		variable "secret" { ephemeral = true }
		module "addons" {
		  source       = "./modules/addons"
		  wait         = false
		  prometheus   = { repository = %[1]q }
		  grafana      = { repository = %[1]q }
		  minio        = { repository = %[1]q }
		  influxdb     = { repository = %[1]q }
		  ingress      = { repository = %[1]q }
		  cert_manager = { repository = %[1]q }
		  harbor       = { repository = %[1]q, host = "harbor.test" }
		  metallb      = { repository = %[1]q, addresses = ["192.0.2.240/28"] }
		  console      = {}
		  secrets      = { for name in [
		    "grafana_password", "minio_password", "influxdb_password", "influxdb_token",
		    "harbor_password", "harbor_key",
		  ] : name => var.secret }
		}`, server.URL))
	w.Env = []string{"TF_VAR_secret=" + marker + "-16"}
	w.Apply()
	require.Equal(t, marker+"-16", w.Field("Secret/grafana/grafana-login", ".data.admin-password"))
	require.Regexp(t, `"database":\{"internal":\{"password":"[0-9a-f]{32}"`,
		w.Field("ConfigMap/harbor/harbor-values", ".data.values"))
	require.Equal(t, "view", w.Field("ClusterRoleBinding/okd-console", ".roleRef.name"))
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	const order = `(?s)harbor\[0\]: Destruction complete.*ingress\[0\]: Destruction complete.*` +
		`address_pool\[0\]: Destruction complete.*metallb\[0\]: Destroying`
	require.Regexp(t, order, w.Destroy().Text)
}
