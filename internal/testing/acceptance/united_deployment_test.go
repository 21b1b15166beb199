package acceptance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

// spreadWeb lacks only its pools.
const spreadWeb = `
	name      = "web"
	namespace = "$NS"
	selector  = { app = "web" }
	deployment_spec = { template = { spec = {
	  terminationGracePeriodSeconds = 0
	  containers = [{ name = "app", image = "nginx:1.19.3", env = [{ name = "KEPT", value = "1" }] }]
	} } }
`

func childIn(w *acctest.Workspace, pool string) string {
	return "Deployment/" + w.State("web").Attributes.Workloads[pool]
}

func (r yurtRelease) placements(t *testing.T, w *acctest.Workspace) {
	const podSpec = ".spec.template.spec"
	placed := func(west string) {
		w.Typed("united_deployment", "web", spreadWeb+`
			revision_history_limit = 3
			overrides = { metadata = { labels = { extra = "label" } } }
			pools = {
			  east = {
			    images = { app = "nginx:1.19.0" }
			    patch  = yamlencode({ spec = { template = { spec = { containers = [{ name = "app", env = [{ name = "SITE", value = "east" }] }] } } } })
			  }
			  `+west+`
			}`)
	}
	placed(`west = { replicas = 0 }`)
	w.Run(0, "apply", "-auto-approve")
	require.Equal(t, []string{"east nginx:1.19.0"}, runningPods(w))
	require.ElementsMatch(t, []string{"KEPT=1", "SITE=east"}, environment(w, childIn(w, "east")))
	require.Equal(t, "IfNotPresent", w.Field(childIn(w, "west"), podSpec+".containers[0].imagePullPolicy"))
	require.Equal(t, "3", w.Field(r.kind+"/web", ".spec.revisionHistoryLimit"))
	require.Equal(t, "label", w.Field(r.kind+"/web", ".metadata.labels.extra"))
	w.PlanIsEmpty()

	w.Edit(childIn(w, "east"), "{spec: {template: {spec: {containers: [{name: app, image: 'nginx:1.29'}]}}}}")
	w.Apply().Has(".image was changed by someone")
	require.Equal(t, []string{"east nginx:1.19.0"}, runningPods(w))
	if !r.legacy { // The old controller sees to that itself.
		w.Edit(childIn(w, "east"), "{spec: {replicas: 0}}")
		w.Apply().Has(".spec.replicas was changed by someone")
		require.Len(t, runningPods(w), 1)
	}

	east, last := w.UID(childIn(w, "east")), w.Nodes()[2]
	placed(`west = {
		replicas           = 2
		tolerations        = [{ key = "example.com/edge", operator = "Exists" }]
		node_selector_term = [{ key = "kubernetes.io/hostname", operator = "In", values = ["` + last + `"] }]
	}`)
	require.Equal(t, r.legacy, strings.Contains(w.Apply().Text, "will be recreated"))
	require.Contains(t, w.Field(childIn(w, "west"), podSpec+".tolerations"), "example.com/edge")
	require.Equal(t, east, w.UID(childIn(w, "east")))
	require.Equal(t, 3, w.State("web").Attributes.ReadyReplicas)
	for _, pod := range w.List("Pod", "apps.openyurt.io/pool-name=west") {
		require.Equal(t, last, w.Field("Pod/"+pod.GetName(), ".spec.nodeName"))
	}

	require.NotContains(t, requireGeneratedConfigPlansEmpty(t, w, "kubewright_united_deployment.web", "$NS/web"), "overrides = {")

	west := w.UID(childIn(w, "west"))
	if r.legacy { // A refused edit must not have cost the workload already.
		placed(`west = { tolerations = [{ key = "a", operator = "Exists", value = "b" }] }`)
		w.ApplyFails().Has("nothing was changed")
	}
	require.Equal(t, west, w.UID(childIn(w, "west")))

	w.Edit(r.kind+"/web", "{spec: {revisionHistoryLimit: 5}}")
	placed("")
	w.Apply().Has(".spec.revisionHistoryLimit was changed by someone")
	require.Len(t, w.List("Deployment", ""), 1)
	w.Destroy()
	require.Empty(t, w.List("Deployment", ""))
}

func (r yurtRelease) poolSelector(t *testing.T, w *acctest.Workspace) {
	w.Typed("united_deployment", "web", spreadWeb+`pool_selector = { side = "east" }`)
	w.Apply()
	require.Equal(t, r.selectorKind, w.State("web").Attributes.Kind)
	require.Equal(t, []string{"east nginx:1.19.3"}, runningPods(w))

	w.Typed("united_deployment", "web", spreadWeb+`pools = { west = {} }`)
	w.Apply()
	require.Equal(t, r.kind, w.State("web").Attributes.Kind)
	require.Contains(t, runningPods(w), "west nginx:1.19.3")
	require.Equal(t, r.legacy, w.Get(r.selectorKind+"/web") == nil)
}

func (r yurtRelease) statefulSets(t *testing.T, w *acctest.Workspace) {
	stateful := strings.Replace(spreadWeb, "deployment_spec = {", `statefulset_spec = { serviceName = "web",`, 1) + "pools = { west = { replicas = 2 } }"
	if r.legacy {
		w.Typed("united_deployment", "web", stateful+"\ntimeouts = { create = \"4s\" }")
		w.ApplyFails().Has("yurt-app-manager 0.6 panics on every StatefulSet")
		return
	}
	w.Typed("united_deployment", "web", stateful)
	w.Create(yurtManager("manager", "example.test/yurt-manager:v1.7.0"))
	w.ApplyFails().Has("yurt-manager 1.7.0 panics on a YurtAppSet of StatefulSets")
	require.Nil(t, w.Get("YurtAppSet/web"))

	w.Delete("Deployment/manager")
	standin.SkipOriginals(t)
	w.Create(yurtManager("fixed", "example.test/yurt-manager:v1.8.0"))
	w.Apply()
	require.Equal(t, []string{"west nginx:1.19.3", "west nginx:1.19.3"}, runningPods(w))
	require.NotNil(t, w.Get("StatefulSet/"+w.State("web").Attributes.Workloads["west"]))
	w.Typed("united_deployment", "web", strings.Replace(stateful, `serviceName = "web"`, `serviceName = "other"`, 1))
	w.Plan().Has("must be replaced")
}

func (r yurtRelease) workloadImport(t *testing.T, w *acctest.Workspace) {
	w.Typed("united_deployment", "web", spreadWeb+`pools = { east = {} }`)
	w.Apply()
	requireImportKeeps(t, w, "kubewright_united_deployment.web", "$NS/web", r.kind+"/web", childIn(w, "east"), "Pod/"+w.List("Pod", "")[0].GetName())

	// Neither a failed first apply nor a null with a type is a reason to replace it.
	w.Run(0, "state", "rm", "kubewright_united_deployment.web")
	w.Run(0, "import", "kubewright_united_deployment.web", w.Expand("$NS/web"))
	w.Typed("united_deployment", "web", spreadWeb+"pools = { east = {} }\noverrides = { metadata = { finalizers = [\"?\"] } }")
	w.ApplyFails().Has("finalizers")
	for _, arguments := range []string{"", `statefulset_spec = false ? { serviceName = "web" } : null`} {
		w.Typed("united_deployment", "web", spreadWeb+"pools = { east = {} }\n"+arguments)
		w.Run(0, "apply", "-auto-approve").Has("0 destroyed")
	}

	w.Typed("united_deployment", "web", strings.Replace(spreadWeb, `app = "web"`, `app = "other"`, 1)+`pools = { east = {} }`)
	w.Apply().Has("must be replaced")
	require.Len(t, w.List("Deployment", "app=other"), 1)
}

func (r yurtRelease) failedRollout(t *testing.T, w *acctest.Workspace) {
	w.Typed("united_deployment", "web", spreadWeb+`pools = { east = {} }`)
	w.Apply()
	// The old pod stays ready, so the parent's counts say that all is well.
	w.Typed("united_deployment", "web", spreadWeb+`
		pools    = { east = { patch = "spec: {template: {spec: {nodeSelector: {disk: none}}}}" } }
		timeouts = { update = "8s" }`)
	w.ApplyFails().Has("timed out", "Deployment.apps/$NS/web-east-", "Unschedulable")

	w.Typed("united_deployment", "web", spreadWeb+"pools = { eats = {} }\ntimeouts = { update = \"3s\" }")
	w.ApplyFails().Has("there is no NodePool eats")
	require.NotNil(t, w.Get(childIn(w, "east")))
	w.Typed("united_deployment", "web", spreadWeb+`pools = { east = {} }`)
	w.Apply()
	require.Equal(t, 1, w.State("web").Attributes.ReadyReplicas)
}

func (r yurtRelease) limits(t *testing.T, w *acctest.Workspace) {
	const removal = `pools = { east = { patch = "spec: {template: {spec: {containers: [{name: app, env: null}]}}}" } }`
	refused := func(arguments, reason string) {
		t.Helper()
		w.Typed("united_deployment", "web", arguments+"\ntimeouts = { create = \"2s\" }")
		w.ApplyFails().Has(reason)
		require.Nil(t, w.Get(r.kind+"/web"))
	}
	if !r.legacy {
		refused(spreadWeb+removal, "a YurtAppSet would silently keep")
		refused(spreadWeb+"pools = { east = {} }\nkind = \"UnitedDeployment\"", "this release of OpenYurt has no UnitedDeployment")
		refused(spreadWeb+"pool_selector = { side = \"east\" }\nkind = \"YurtAppDaemon\"", "OpenYurt 1.7 has no controller for YurtAppDaemon")
		return
	}
	refused(strings.Replace(spreadWeb, "containers =", "hostUsers = true\ncontainers =", 1)+"pools = { east = {} }", "drops .spec.workloadTemplate.deploymentTemplate.spec.template.spec.hostUsers")
	refused(strings.Replace(spreadWeb, "deployment_spec", "statefulset_spec", 1)+`pool_selector = { side = "east" }`, "makes no StatefulSets")
	w.Typed("united_deployment", "web", spreadWeb+removal)
	w.Apply()
	require.Empty(t, environment(w, childIn(w, "east")))

	w.Typed("united_deployment", "web", spreadWeb+"pools = { west = {} }\nkind = \"YurtAppSet\"")
	w.Apply()
	require.Contains(t, w.Field("YurtAppSet/web", ".spec.topology.pools"), "west")
	require.Nil(t, w.Get("UnitedDeployment/web"))
}
