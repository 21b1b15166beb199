package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
)

// besidePeers gives a workspace the other providers, on the same cluster.
func besidePeers(w *acctest.Workspace, helm string) {
	w.UseProviders(map[string]string{"hashicorp/kubernetes": "terraform-provider-kubernetes", "hashicorp/kubectl": "terraform-provider-kubectl", "hashicorp/helm": helm})
	w.Env = []string{"KUBE_CONFIG_PATH=" + w.Kubeconfig}
}

func moved(from, to string) string { return fmt.Sprintf("moved {\nfrom = %s\nto = %s\n}\n", from, to) }

// requireTakenOver fails unless no manager but Kubernetes' own is left beside ours.
func requireTakenOver(t *testing.T, w *acctest.Workspace, name string) {
	t.Helper()
	require.Subset(t, []string{"kubewright", "kube-controller-manager"}, drift.Managers(w.Get(name)), name)
}

const typedDeployment = `
	resource "kubernetes_deployment_v1" "web" {
	  metadata {
	    name      = "web"
	    namespace = "$NS"
	    labels    = { dropped = "a" }
	  }
	  spec {
	    replicas = 1
	    selector { match_labels = { app = "web" } }
	    template {
	      metadata { labels = { app = "web" } }
	      spec {
	        termination_grace_period_seconds = 0
	        container {
	          name = "app"
	          image = "` + acctest.Image + `"
	        }
	      }
	    }
	  }
	}`

func TestMoveFromOtherProviders(t *testing.T) {
	inNamespace := func(document string) string {
		return strings.Replace(document, "metadata: {name: web", "metadata: {namespace: $NS, labels: {dropped: a}, name: web", 1)
	}
	web := acctest.Deployment("web", 1, image)
	for name, source := range map[string]struct{ kind, block string }{
		"manifest":            {"kubernetes_manifest", `manifest = yamldecode(file("old.yaml"))` + "\nwait { rollout = true }"},
		"named manager":       {"kubernetes_manifest", `manifest = yamldecode(file("old.yaml"))` + "\nwait { rollout = true }\nfield_manager { name = \"ci\" }"},
		"kubectl":             {"kubectl_manifest", `yaml_body = file("old.yaml")`},
		"kubectl server-side": {"kubectl_manifest", `yaml_body = file("old.yaml")` + "\nserver_side_apply = true"},
		"typed":               {kind: "kubernetes_deployment_v1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.NeedsNodes()
			besidePeers(w, "terraform-provider-helm")
			w.Write("old.yaml", inNamespace(web))
			if w.Write("old.tf", typedDeployment); source.block != "" {
				w.Write("old.tf", fmt.Sprintf("resource %q \"web\" {\n%s\n}", source.kind, source.block))
			}
			w.Run(0, "apply", "-auto-approve")
			uid, pod := w.UID("Deployment/web"), onlyPod(t, w)

			w.Write("old.tf", moved(source.kind+".web", blueprint))
			w.Blueprint("test", "", strings.ReplaceAll(web, "app: web", "app: other"))
			w.PlanFails().Has("must recreate nothing", ".spec.selector")
			w.Blueprint("test", "", web)
			w.Apply().Has("moved from", "0 added, 1 changed, 0 destroyed")
			require.Equal(t, []string{uid, pod}, []string{w.UID("Deployment/web"), onlyPod(t, w)})
			require.Len(t, w.List("ReplicaSet", ""), 1)
			requireTakenOver(t, w, "Deployment/web")
			require.NotContains(t, w.Get("Deployment/web").GetLabels(), "dropped")
			w.Destroy()
			require.Nil(t, w.Get("Deployment/web"))
		})
	}
}

func TestMoveToANamedCluster(t *testing.T) {
	w := acctest.NewWorkspace(t)
	besidePeers(w, "terraform-provider-helm")
	w.Write("old.tf", `
		resource "kubernetes_secret" "s" {
		  metadata {
		    name      = "s"
		    namespace = "$NS"
		  }
		  data = { key = "`+marker+`" }
		}
		resource "kubernetes_labels" "partial" {
		  api_version = "v1"
		  kind        = "Namespace"
		  metadata { name = "$NS" }
		  labels = { a = "b" }
		}`)
	w.Run(0, "apply", "-auto-approve")
	uid := w.UID("Secret/s")

	wrong := w.NewProxy()
	w.Provider(fmt.Sprintf("kubernetes = {\n%s\n}\nclusters = { edge = { config_path = %q } }", wrong.Settings(), w.Kubeconfig))
	w.Blueprint("test", `cluster = "edge"`, acctest.Secret("s", marker))
	w.Blueprint("partial", `cluster = "edge"`, acctest.Namespace("$NS"))
	w.Write("old.tf", moved("kubernetes_labels.partial", "kubewright_blueprint_resource.partial"))
	w.PlanFails().Has("a kubernetes_labels does not own a whole object")

	w.Remove("partial")
	w.Write("old.tf", moved("kubernetes_secret.s", blueprint))
	requireNoMarker(t, "the move", w.Apply().Has("0 added, 1 changed").Text)
	require.Equal(t, uid, w.UID("Secret/s"))
	require.Empty(t, wrong.Requests())
	w.Destroy()
}

func TestMoveFromHelmProvider(t *testing.T) {
	for _, program := range []string{"terraform-provider-helm-2", "terraform-provider-helm"} {
		t.Run(program, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.NeedsNodes()
			besidePeers(w, program)
			w.Chart(acctest.NewChart("1.0.0", settings, acctest.Deployment("web", 1, image), acctest.Hook("pre-upgrade", "", acctest.ConfigMap("hook", "1"))))
			const values = `values = [yamlencode({ key = 1 })]`
			w.Write("old.tf", "resource \"helm_release\" \"test\" {\nname = \"test\"\nnamespace = \"$NS\"\n"+localChart+values+"\n}")
			w.Run(0, "apply", "-auto-approve")
			uid, pod := w.UID("Deployment/web"), onlyPod(t, w)

			w.Write("old.tf", moved("helm_release.test", "kubewright_helm_release.test"))
			w.Release("test", localChart)
			w.Plan().Has("The apply would reset these in $NS/test: key.")
			w.Release("test", localChart+values)
			w.Apply().Has("0 added, 1 changed, 0 destroyed").Lacks("would reset", `+ "Deployment`)
			require.Equal(t, []string{uid, pod}, []string{w.UID("Deployment/web"), onlyPod(t, w)})
			require.Equal(t, 1, revisions(w))
			require.Nil(t, w.Get("ConfigMap/hook"))
			requireTakenOver(t, w, "Deployment/web")
			w.Destroy()
			require.Zero(t, revisions(w))
		})
	}
}
