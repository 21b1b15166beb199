package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// useOtherProviders lets a workspace use the kubernetes, kubectl and helm providers on its cluster.
func useOtherProviders(w *acctest.Workspace, helm string) {
	w.UseProviders(map[string]string{
		"hashicorp/kubernetes": "terraform-provider-kubernetes",
		"hashicorp/kubectl":    "terraform-provider-kubectl",
		"hashicorp/helm":       helm,
	})
	w.Env = []string{"KUBE_CONFIG_PATH=" + w.Kubeconfig}
}

func moved(from, to string) string { return fmt.Sprintf("moved {\nfrom = %s\nto = %s\n}\n", from, to) }

// requireTakenOver fails if the object has a field manager other than this provider and Kubernetes.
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

const typedStatefulSet = `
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
	}`

// movedStatefulSet is the manifest of typedStatefulSet, with a label.
func movedStatefulSet(label string) string {
	return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, labels: {step: ` + label + `}}, spec: {
	  replicas: 0, serviceName: db, selector: {matchLabels: {app: db}},
	  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: "db:1"}]}},
	  volumeClaimTemplates: [
	    {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`
}

// movedDeployment is the manifest of typedDeployment, without its label and its minReadySeconds.
func movedDeployment(name string) string {
	container := image + ", env: [{name: KEY, valueFrom: {secretKeyRef: {name: s, key: key}}}]"
	return acctest.Deployment(name, 1, container) + "\n      tolerations: [{key: a, value: b}]"
}

// moveSources are other providers' resources, by the name of their Deployment. In the arguments, %q is its file.
var moveSources = map[string]struct{ resourceType, arguments string }{
	"manifest":      {"kubernetes_manifest", manifestArguments},
	"named-manager": {"kubernetes_manifest", manifestArguments + `field_manager { name = "ci" }`},
	"kubectl":       {"kubectl_manifest", "yaml_body = file(%q)"},
	"server-side":   {"kubectl_manifest", "yaml_body = file(%q)\nserver_side_apply = true"},
	"web":           {resourceType: "kubernetes_deployment_v1"},
}

const manifestArguments = "manifest = yamldecode(file(%q))\nwait { rollout = true }\n"

// applyMoveSources creates the objects with the other providers, and then replaces those resources with moved blocks.
func applyMoveSources(w *acctest.Workspace) {
	resources := []string{typedDeployment + typedStatefulSet}
	moves := []string{moved("kubernetes_stateful_set_v1.db", "kubewright_blueprint_resource.db")}
	for name, source := range moveSources {
		moves = append(moves, moved(source.resourceType+"."+name, "kubewright_blueprint_resource."+name))
		if source.arguments == "" {
			continue
		}
		file := "old-" + name + ".yaml"
		w.Write(file, strings.NewReplacer(
			"metadata: {name: ", "metadata: {namespace: $NS, labels: {dropped: a}, name: ",
			"replicas: 1", "replicas: 1\n  minReadySeconds: 1",
		).Replace(movedDeployment(name)))
		arguments := fmt.Sprintf(source.arguments, file)
		resources = append(resources, fmt.Sprintf("resource %q %q {\n%s\n}", source.resourceType, name, arguments))
	}
	w.Write("old.tf", strings.Join(resources, "\n"))
	w.Run(0, "apply", "-auto-approve")
	w.Write("old.tf", strings.Join(moves, ""))
}

// requireEachMoveReports checks the diagnostics of a plan with -json. The usual output folds similar warnings.
func requireEachMoveReports(t *testing.T, plan acctest.Output, phrases ...string) {
	t.Helper()
	byAddress := map[string]string{}
	for line := range strings.Lines(plan.Text) {
		var message struct {
			Diagnostic struct{ Address, Summary, Detail string }
		}
		require.NoError(t, json.Unmarshal([]byte(line), &message), line)
		byAddress[message.Diagnostic.Address] += message.Diagnostic.Summary + ": " + message.Diagnostic.Detail
	}
	for name := range moveSources {
		for _, phrase := range phrases {
			require.Contains(t, byAddress["kubewright_blueprint_resource."+name], phrase, name)
		}
	}
}

// fingerprints returns values that change if a workload is recreated or its pods are replaced.
func fingerprints(t *testing.T, w *acctest.Workspace) map[string][]string {
	t.Helper()
	all := map[string][]string{"db": {w.UID("StatefulSet/db"), w.Field("StatefulSet/db", ".spec.template")}}
	for name := range moveSources {
		pods := w.List("Pod", "app="+name)
		require.Len(t, pods, 1, name)
		require.Equal(t, "Running", w.Field("Pod/"+pods[0].GetName(), ".status.phase"))
		require.Len(t, w.List("ReplicaSet", "app="+name), 1, name)
		all[name] = []string{w.UID("Deployment/" + name), pods[0].GetName()}
	}
	return all
}

func TestMoveFromOtherProviders(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.SkipWithoutNodes()
	useOtherProviders(w, "terraform-provider-helm")
	w.Create(acctest.Secret("s", "1"))
	applyMoveSources(w)
	before := fingerprints(t, w)
	declare := func(arguments string, edits ...string) {
		for name := range moveSources {
			w.Blueprint(name, arguments, strings.NewReplacer(edits...).Replace(movedDeployment(name)))
		}
	}
	w.Blueprint("db", "", movedStatefulSet("moved"))

	declare("", "{app: ", "{app: other-")
	requireEachMoveReports(t, w.Run(1, "plan", "-json"), "a move never recreates an object", ".spec.selector")
	declare("", "name: s,", "name: other,")
	requireEachMoveReports(t, w.Plan("-json"),
		"The first apply will replace pods", ".spec.template.spec.containers[0].env[0].valueFrom.secretKeyRef.name")

	declare(`ignore_fields = [{ path = ".spec.minReadySeconds" }]`)
	w.Apply().Has("moved from", "0 added, 6 changed, 0 destroyed").Lacks("will replace pods")
	require.Equal(t, before, fingerprints(t, w))
	for name := range moveSources {
		require.Equal(t, "1", w.Field("Deployment/"+name, ".spec.minReadySeconds"), name)
		require.NotContains(t, w.Get("Deployment/"+name).GetLabels(), "dropped", name)
		requireTakenOver(t, w, "Deployment/"+name)
	}

	w.Blueprint("db", "", movedStatefulSet("edited"))
	w.Apply()
	require.Equal(t, before, fingerprints(t, w))
	w.Destroy()
	require.Empty(t, w.List("Deployment", ""))
}

func TestMoveToANamedCluster(t *testing.T) {
	w := acctest.NewWorkspace(t)
	useOtherProviders(w, "terraform-provider-helm")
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
	w.Provider(fmt.Sprintf("kubernetes = {\n%s\n}\nclusters = { edge = { config_path = %q } }",
		wrong.Settings(), w.Kubeconfig))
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
	t.Parallel()
	for program, cluster := range map[string]string{
		"terraform-provider-helm-2": "",
		"terraform-provider-helm":   "cluster = \"edge\"\n",
	} {
		t.Run(program, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.SkipWithoutNodes()
			useOtherProviders(w, program)
			w.Chart(acctest.NewChart("1.0.0",
				settings,
				acctest.Deployment("web", 1, image),
				acctest.ConfigMap("random", "{{ randAlpha 8 }}"),
				acctest.Hook("pre-upgrade", "", acctest.ConfigMap("hook", "1"))))
			const values = `values = [yamlencode({ key = 1 })]`
			w.Write("old.tf", `resource "helm_release" "test" {
				name      = "test"
				namespace = "$NS"
				`+localChart+values+"\n}")
			w.Run(0, "apply", "-auto-approve")
			uid := w.UID("Deployment/web")
			pod := onlyPod(t, w)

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
