package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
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
	require.Subset(t, []string{"kubewright", "kube-controller-manager"}, managedfields.Managers(w.Get(name)), name)
}

const typedDeployment = `
	resource "kubernetes_deployment_v1" "web" {
	  metadata {
	    name      = "web"
	    namespace = "$NS"
	    labels    = { dropped = "a" }
	  }
	  spec {
	    replicas          = 1
	    min_ready_seconds = 1
	    selector { match_labels = { app = "web" } }
	    template {
	      metadata { labels = { app = "web" } }
	      spec {
	        termination_grace_period_seconds = 0
	        container {
	          name = "app"
	          image = "` + acctest.Image + `"
	          env {
	            name = "KEY"
	            value_from {
	              secret_key_ref {
	                name = "s"
	                key  = "key"
	              }
	            }
	          }
	        }
	        toleration {
	          key   = "a"
	          value = "b"
	        }
	      }
	    }
	  }
	}`

func TestMoveFromOtherProviders(t *testing.T) {
	inNamespace := func(document string) string {
		return strings.Replace(document, "metadata: {name: web", "metadata: {namespace: $NS, labels: {dropped: a}, name: web", 1)
	}
	web := acctest.Deployment("web", 1, image+", env: [{name: KEY, valueFrom: {secretKeyRef: {name: s, key: key}}}]") + "\n      tolerations: [{key: a, value: b}]"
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
			w.Create(acctest.Secret("s", "1"))
			w.Write("old.yaml", inNamespace(strings.Replace(web, "replicas: 1", "replicas: 1\n  minReadySeconds: 1", 1)))
			if w.Write("old.tf", typedDeployment); source.block != "" {
				w.Write("old.tf", fmt.Sprintf("resource %q \"web\" {\n%s\n}", source.kind, source.block))
			}
			w.Run(0, "apply", "-auto-approve")
			uid, pod := w.UID("Deployment/web"), onlyPod(t, w)

			w.Write("old.tf", moved(source.kind+".web", blueprint))
			w.Blueprint("test", "", strings.ReplaceAll(web, "app: web", "app: other"))
			w.PlanFails().Has("a move never recreates an object", ".spec.selector")
			w.Blueprint("test", "", strings.Replace(web, "name: s,", "name: other,", 1))
			w.Plan().Has("The move will replace pods", ".spec.template.spec.containers[0].env[0].valueFrom.secretKeyRef.name")
			w.Blueprint("test", `ignore_fields = [{ path = ".spec.minReadySeconds" }]`, web)
			w.Apply().Has("moved from", "0 added, 1 changed, 0 destroyed").Lacks("will replace pods")
			require.Equal(t, "1", w.Field("Deployment/web", ".spec.minReadySeconds"))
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
	wrong.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.Path = strings.Replace(r.URL.Path, w.Namespace, "default", 1) // There, the Secret does not exist.
		next.ServeHTTP(rw, r)
	})
	w.Provider(fmt.Sprintf("kubernetes = {\n%s\n}\nclusters = { edge = { config_path = %q } }", wrong.Settings(), w.Kubeconfig))
	w.Blueprint("test", `cluster = "edge"`, acctest.Secret("s", marker))
	w.Blueprint("partial", `cluster = "edge"`, acctest.Namespace("$NS"))
	w.Write("old.tf", moved("kubernetes_labels.partial", "kubewright_blueprint_resource.partial"))
	w.PlanFails().Has("a kubernetes_labels does not own a whole object")

	w.Remove("partial")
	w.Write("old.tf", moved("kubernetes_secret.s", blueprint))
	w.Blueprint("test", "", acctest.Secret("s", marker))
	w.ApplyFails().Has("was moved from another provider, but is not on this cluster")
	w.Run(1, "destroy", "-auto-approve").Has("apply first")
	require.Empty(t, wrong.Writes())

	w.Blueprint("test", `cluster = "edge"`, acctest.Secret("s", marker), rejected)
	requireNoMarker(t, "the move", w.ApplyFails().Text)
	require.Equal(t, uid, w.UID("Secret/s"))
	require.Empty(t, wrong.Requests())
	w.Destroy()
	require.Nil(t, w.Get("Secret/s"))
}

func TestMoveFromHelmProvider(t *testing.T) {
	for program, cluster := range map[string]string{"terraform-provider-helm-2": "", "terraform-provider-helm": "cluster = \"edge\"\n"} {
		t.Run(program, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.NeedsNodes()
			besidePeers(w, program)
			w.Chart(acctest.NewChart("1.0.0", settings, acctest.Deployment("web", 1, image), acctest.ConfigMap("random", "{{ randAlpha 8 }}"),
				acctest.Hook("pre-upgrade", "", acctest.ConfigMap("hook", "1"))))
			const values = `values = [yamlencode({ key = 1 })]`
			w.Write("old.tf", "resource \"helm_release\" \"test\" {\nname = \"test\"\nnamespace = \"$NS\"\n"+localChart+values+"\n}")
			w.Run(0, "apply", "-auto-approve")
			uid, pod := w.UID("Deployment/web"), onlyPod(t, w)

			w.Write("old.tf", moved("helm_release.test", "kubewright_helm_release.test"))
			if cluster != "" {
				w.Provider(fmt.Sprintf("clusters = { edge = { config_path = %q } }", w.Kubeconfig))
			}
			w.Release("test", cluster+localChart)
			w.Plan().Has("The apply would reset these in $NS/test: key.")
			w.Release("test", cluster+localChart+values)
			w.Apply().Has("0 added, 1 changed, 0 destroyed").Lacks("would reset", `+ "Deployment`, "add Deployment")
			require.Equal(t, []string{uid, pod}, []string{w.UID("Deployment/web"), onlyPod(t, w)})
			require.Equal(t, 1, revisions(w))
			require.Nil(t, w.Get("ConfigMap/hook"))
			requireTakenOver(t, w, "Deployment/web")
			w.Destroy()
			require.Zero(t, revisions(w))
		})
	}
}

func TestMoveOfAStatefulSetWithClaims(t *testing.T) {
	w := acctest.NewWorkspace(t)
	besidePeers(w, "terraform-provider-helm")
	w.Write("old.tf", `
		resource "kubernetes_stateful_set_v1" "db" {
		  wait_for_rollout = false
		  metadata {
		    name      = "db"
		    namespace = "$NS"
		  }
		  spec {
		    replicas     = 0
		    service_name = "db"
		    selector { match_labels = { app = "db" } }
		    template {
		      metadata { labels = { app = "db" } }
		      spec {
		        container {
		          name  = "app"
		          image = "db:1"
		        }
		      }
		    }
		    volume_claim_template {
		      metadata { name = "data" }
		      spec {
		        access_modes = ["ReadWriteOnce"]
		        resources { requests = { storage = "1Gi" } }
		      }
		    }
		  }
		}`)
	w.Run(0, "apply", "-auto-approve")
	uid, template := w.UID("StatefulSet/db"), w.Field("StatefulSet/db", ".spec.template")
	w.Write("old.tf", moved("kubernetes_stateful_set_v1.db", blueprint))
	for _, label := range []string{"moved", "edited"} {
		w.Blueprint("test", "", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, labels: {step: `+label+`}}, spec: {replicas: 0, serviceName: db,
		  selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: "db:1"}]}},
		  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`)
		w.Apply()
		require.Equal(t, []string{uid, template}, []string{w.UID("StatefulSet/db"), w.Field("StatefulSet/db", ".spec.template")})
	}
}
