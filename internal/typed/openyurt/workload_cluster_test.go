package openyurt_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

type pools = map[string]openyurt.Placement

const podSpecPath = ".spec.template.spec"

func newWorkloadResource(t *testing.T, c *acctest.Cluster) *workloadResource {
	return &workloadResource{Resource: enginetest.On(t, c)}
}

func webSpec(c *acctest.Cluster, placements pools) *openyurt.Workload {
	spec := openyurt.ParseYAML(`template: {spec: {terminationGracePeriodSeconds: 0,
		containers: [{name: app, image: 'nginx:1.19.3', env: [{name: KEPT, value: '1'}]}]}}`)
	return &openyurt.Workload{
		Meta:     typed.Meta{Namespace: c.Namespace, Name: "web"},
		Selector: map[string]string{"app": "web"},
		Template: openyurt.Template{Kind: object.Deployment, Spec: spec},
		Pools:    placements,
	}
}

func webBySelector(c *acctest.Cluster) *openyurt.Workload {
	web := webSpec(c, nil)
	web.PoolSelector = map[string]string{"side": "east"}
	return web
}

func asStatefulSet(web *openyurt.Workload) *openyurt.Workload {
	web.Template.Kind = object.StatefulSet
	web.Template.Spec["serviceName"] = "web"
	return web
}

func podPatch(pod string) typed.Fields {
	return openyurt.ParseYAML("spec: {template: {spec: " + pod + "}}")
}

func customizedPlacement() openyurt.Placement {
	return openyurt.Placement{
		Images: map[string]string{"app": "nginx:1.19.0"},
		Patch:  podPatch("{containers: [{name: app, env: [{name: SITE, value: east}]}]}"),
	}
}

// apply applies the spec, and then stores the kind in it as Terraform's state would. There must be no drift.
func apply(t *testing.T, r *workloadResource, web *openyurt.Workload) enginetest.Report {
	t.Helper()
	report := r.TryApply(web).Succeeded()
	applied := r.Status
	web.Kind = applied.Kind
	require.Empty(t, r.Refresh(web).Drift)
	r.Status = applied
	return report
}

func childIn(r *workloadResource, pool string) string { return "Deployment/" + r.Status.Children[pool] }

// runningPods returns "<the node's pool> <image>" for each pod that is ready and not terminating.
func runningPods(c *acctest.Cluster) (pods []string) {
	for _, live := range c.List("Pod", "") {
		pod := typed.FromFields[corev1.Pod](live.Object)
		statuses := pod.Status.ContainerStatuses
		if pod.DeletionTimestamp == nil && len(statuses) > 0 && statuses[0].Ready {
			node := c.Get("Node/" + pod.Spec.NodeName)
			pods = append(pods, node.GetLabels()[poolLabel]+" "+pod.Spec.Containers[0].Image)
		}
	}
	return pods
}

func environmentOf(c *acctest.Cluster, deployment string) []corev1.EnvVar {
	return typed.FromFields[appsv1.Deployment](c.Get(deployment).Object).Spec.Template.Spec.Containers[0].Env
}

func (v version) testPlacements(t *testing.T, c *acctest.Cluster) {
	r := newWorkloadResource(t, c)
	web := webSpec(c, pools{"east": customizedPlacement(), "west": {Replicas: new(int64(0))}})
	web.RevisionHistoryLimit = new(int64(3))
	web.Overrides = openyurt.ParseYAML("metadata: {labels: {extra: label}}")
	apply(t, r, web)
	require.Equal(t, []string{"east nginx:1.19.0"}, runningPods(c))
	environment := []corev1.EnvVar{{Name: "KEPT", Value: "1"}, {Name: "SITE", Value: "east"}}
	require.ElementsMatch(t, environment, environmentOf(c, childIn(r, "east")))
	require.Equal(t, "IfNotPresent", c.Field(childIn(r, "west"), podSpecPath+".containers[0].imagePullPolicy"))
	require.Equal(t, "3", c.Field(v.kind+"/web", ".spec.revisionHistoryLimit"))
	require.Equal(t, "label", c.Field(v.kind+"/web", ".metadata.labels.extra"))

	c.Edit(v.kind+"/web", "spec: {revisionHistoryLimit: 5}")
	r.Refresh(web).Has(".spec.revisionHistoryLimit was changed by someone")
	delete(web.Pools, "west")
	apply(t, r, web)
	require.Len(t, c.List("Deployment", ""), 1)

	r.Destroy(web)
	require.Empty(t, c.List("Deployment", ""))
}

func (v version) testEditsAreReverted(t *testing.T, c *acctest.Cluster) {
	r := newWorkloadResource(t, c)
	web := webSpec(c, pools{"east": customizedPlacement()})
	apply(t, r, web)

	c.EditWith(childIn(r, "east"), podPatch("{containers: [{name: app, image: 'nginx:1.29'}]}"))
	r.Refresh(web).Has(".image was changed by someone")
	apply(t, r, web)
	require.Equal(t, []string{"east nginx:1.19.0"}, runningPods(c))

	if v.isAppManager { // Its controller restores the replicas itself.
		return
	}
	c.Edit(childIn(r, "east"), "spec: {replicas: 0}")
	r.Refresh(web).Has(".spec.replicas was changed by someone")
	apply(t, r, web)
	require.Len(t, runningPods(c), 1)
}

func (v version) testSchedulingChanges(t *testing.T, c *acctest.Cluster) {
	r := newWorkloadResource(t, c)
	web := webSpec(c, pools{"east": customizedPlacement(), "west": {Replicas: new(int64(0))}})
	apply(t, r, web)
	east := c.UID(childIn(r, "east"))

	node := c.Nodes()[2]
	term := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: "In", Values: []string{node}}
	web.Pools["west"] = openyurt.Placement{
		Replicas:         new(int64(2)),
		Tolerations:      []corev1.Toleration{{Key: "example.com/edge", Operator: "Exists"}},
		NodeSelectorTerm: []corev1.NodeSelectorRequirement{term},
	}
	require.Equal(t, v.isAppManager, strings.Contains(apply(t, r, web).String(), "will be recreated"))
	require.Contains(t, c.Field(childIn(r, "west"), podSpecPath+".tolerations"), "example.com/edge")
	require.Equal(t, east, c.UID(childIn(r, "east")))
	require.EqualValues(t, 3, r.Status.ReadyReplicas)
	for _, pod := range c.List("Pod", "apps.openyurt.io/pool-name=west") {
		require.Equal(t, node, object.String(pod.Object, "spec", "nodeName"))
	}

	west := c.UID(childIn(r, "west"))
	importInto(t, r, openyurt.WorkloadImporter, web.Meta)
	if v.isAppManager { // The webhook's rejection must come before the child is deleted.
		invalid := corev1.Toleration{Key: "a", Operator: "Exists", Value: "b"}
		web.Pools["west"] = openyurt.Placement{Tolerations: []corev1.Toleration{invalid}}
		requireRejected(t, r, web, "nothing was changed")
	}
	require.Equal(t, west, c.UID(childIn(r, "west")))
}

func (v version) testPoolSelector(t *testing.T, c *acctest.Cluster) {
	r := newWorkloadResource(t, c)
	apply(t, r, webBySelector(c))
	require.Equal(t, v.selectorKind, r.Status.Kind)
	require.Equal(t, []string{"east nginx:1.19.3"}, runningPods(c))

	apply(t, r, webSpec(c, pools{"west": {}}))
	require.Equal(t, v.kind, r.Status.Kind)
	require.Contains(t, runningPods(c), "west nginx:1.19.3")
	require.Equal(t, v.isAppManager, c.Get(v.selectorKind+"/web") == nil)
}

func (v version) testStatefulSets(t *testing.T, c *acctest.Cluster) {
	r := newWorkloadResource(t, c)
	web := asStatefulSet(webSpec(c, pools{"west": {Replicas: new(int64(2))}}))
	if v.isAppManager {
		requireRejected(t, r, web, "yurt-app-manager 0.6 panics on every StatefulSet")
		return
	}
	createManager(c, "example.test/yurt-manager:v1.7.0")
	t.Cleanup(func() { c.Delete("Deployment/manager") }) // It would turn on node conversion for later tests.
	requireRejected(t, r, web, "yurt-manager 1.7.0 panics on a YurtAppSet of StatefulSets")
	require.Nil(t, c.Get("YurtAppSet/web"))

	standin.SkipWithRealOperators(t)
	setManagerContainers(c, "{name: yurt-manager, image: 'example.test/yurt-manager:v1.8.0'}")
	apply(t, r, web)
	require.Equal(t, []string{"west nginx:1.19.3", "west nginx:1.19.3"}, runningPods(c))
	require.NotNil(t, c.Get("StatefulSet/"+r.Status.Children["west"]))
}

func (v version) testWorkloadImport(t *testing.T, c *acctest.Cluster) {
	r := newWorkloadResource(t, c)
	web := webSpec(c, pools{"east": {}})
	apply(t, r, web)
	uids := func() []string {
		return []string{c.UID(v.kind + "/web"), c.UID(childIn(r, "east")), string(c.List("Pod", "")[0].GetUID())}
	}
	before := uids()

	require.Equal(t, v.kind, importInto(t, r, openyurt.WorkloadImporter, web.Meta).Kind)
	apply(t, r, web)
	require.Equal(t, before, uids())
}

func (version) testFailedRollout(t *testing.T, c *acctest.Cluster) {
	r := newWorkloadResource(t, c)
	apply(t, r, webSpec(c, pools{"east": {}}))

	// The old pod stays ready, so the counts in the parent's status look healthy.
	unschedulable := webSpec(c, pools{"east": {Patch: podPatch("{nodeSelector: {disk: none}}")}})
	r.Timeout = 15 * time.Second
	r.TryApply(unschedulable).FailedWith("timed out", "Deployment.apps/$NS/web-east-", "Unschedulable")
	r.Timeout = 2 * time.Minute

	requireRejected(t, r, webSpec(c, pools{"eats": {}}), "there is no NodePool eats")
	require.NotNil(t, c.Get(childIn(r, "east")))

	apply(t, r, webSpec(c, pools{"east": {}}))
	require.EqualValues(t, 1, r.Status.ReadyReplicas)
}

func (v version) testLimits(t *testing.T, c *acctest.Cluster) {
	r := newWorkloadResource(t, c)
	rejects := func(web *openyurt.Workload, phrase string) {
		t.Helper()
		requireRejected(t, r, web, phrase)
		require.Nil(t, c.Get(v.kind+"/web"))
	}
	withKind := func(web *openyurt.Workload, kind string) *openyurt.Workload {
		web.Kind = kind
		return web
	}
	removesEnv := webSpec(c, pools{"east": {Patch: podPatch("{containers: [{name: app, env: null}]}")}})
	if !v.isAppManager {
		rejects(removesEnv, "a YurtAppSet would silently keep")
		rejects(withKind(webSpec(c, pools{"east": {}}), "UnitedDeployment"), "OpenYurt has no UnitedDeployment")
		rejects(withKind(webBySelector(c), "YurtAppDaemon"), "OpenYurt 1.7 has no controller for YurtAppDaemon")
		return
	}
	newerField := webSpec(c, pools{"east": {}})
	object.Map(newerField.Template.Spec, "template", "spec")["hostUsers"] = true
	rejects(newerField, "drops .spec.workloadTemplate.deploymentTemplate.spec.template.spec.hostUsers")
	rejects(asStatefulSet(webBySelector(c)), "cannot create StatefulSets")

	apply(t, r, removesEnv)
	require.Empty(t, environmentOf(c, childIn(r, "east")))

	apply(t, r, withKind(webSpec(c, pools{"west": {}}), "YurtAppSet"))
	require.Contains(t, c.Field("YurtAppSet/web", ".spec.topology.pools"), "west")
	require.Nil(t, c.Get("UnitedDeployment/web"))
}

func testPrunedPatchIsRejectedBeforeAnyWrite(t *testing.T, c *acctest.Cluster) {
	standin.YurtAppManager.InstallCRDs(t, c)
	r := newWorkloadResource(t, c)
	web := webSpec(c, pools{"east": {Images: map[string]string{"app": "nginx:1.19.0"}}})
	r.TryPlan(web).FailedWith("x-kubernetes-preserve-unknown-fields")
	r.TryApply(web).FailedWith("drop the content of a pool's patch", "the openyurt module")
	require.Nil(t, c.Get("UnitedDeployment/web"))
}

func testStatefulSetsNeedAFixedManager(t *testing.T, c *acctest.Cluster) {
	standin.YurtManager16.InstallCRDs(t, c)
	r := newWorkloadResource(t, c)
	r.Wait = false
	proxy := r.ThroughProxy()
	web := asStatefulSet(webSpec(c, pools{"west": {}}))
	rejects := func(phrase string) {
		t.Helper()
		requireRejected(t, r, web, phrase)
		require.Empty(t, proxy.Writes())
	}
	digest := "@sha256:" + strings.Repeat("0", 64)

	rejects("no Deployment has the label app.kubernetes.io/name=yurt-manager")
	createManager(c, "example.test/yurt-manager:v1.5.0")
	rejects("yurt-manager 1.5.0 panics")
	setManagerContainers(c, "{name: proxy, image: 'proxy:v2.0.0'}, {name: yurt-manager, image: 'manager:v1.6.0'}")
	rejects("yurt-manager 1.6.0 panics")
	setManagerContainers(c, "{name: yurt-manager, image: 'manager"+digest+"'}")
	rejects("has no tag such as v1.8.0")

	setManagerContainers(c, "{name: yurt-manager, image: 'manager:v1.8.0"+digest+"'}")
	proxy.Intercept(forbidListingDeployments)
	rejects("these credentials may not list Deployments")
	proxy.Intercept(nil)
	apply(t, r, web)
	require.NotNil(t, c.Get("YurtAppSet/web"))

	// An existing resource can still be refreshed and destroyed.
	setManagerContainers(c, "{name: yurt-manager, image: 'manager:v1.6.0'}")
	require.Empty(t, r.Refresh(web).Drift)
	r.Destroy(web)
	require.Nil(t, c.Get("YurtAppSet/web"))
}

func forbidListingDeployments(w http.ResponseWriter, request *http.Request, next http.Handler) {
	if request.URL.Path == "/apis/apps/v1/deployments" {
		acctest.WriteAPIError(w, http.StatusForbidden)
	} else {
		next.ServeHTTP(w, request)
	}
}
