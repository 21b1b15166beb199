package acceptance

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

// yurtManager returns a Deployment without pods, which tells the provider OpenYurt's version.
func yurtManager(name, image string) string {
	labelled := "{name: " + name + ", labels: {app.kubernetes.io/name: yurt-manager}}"
	return strings.Replace(acctest.Deployment(name, 0, `image: "`+image+`"`), "{name: "+name+"}", labelled, 1)
}

func TestStatefulSetsNeedAFixedYurtManager(t *testing.T) {
	t.Parallel()
	w := acctest.WorkspaceOn(acctest.OwnCluster(t))
	standin.YurtManager16.Define(t, w.Cluster)
	proxy := w.ThroughProxy()
	stateful := strings.Replace(spreadWeb, "deployment_spec = {", `statefulset_spec = { serviceName = "web",`, 1)
	stateful += "pools = { west = {} }\nwait = false\n"
	refused := func(message string) {
		t.Helper()
		w.ApplyFails().Has(message)
		require.Empty(t, proxy.Writes())
	}
	runManager := func(containers string) {
		w.Edit("Deployment/manager", "{spec: {template: {spec: {containers: ["+containers+"]}}}}")
	}
	digest := "@sha256:" + strings.Repeat("0", 64)

	w.Typed("united_deployment", "web", stateful+`timeouts = { create = "3s" }`)
	refused("no Deployment has the label app.kubernetes.io/name=yurt-manager")

	w.Typed("united_deployment", "web", stateful)
	w.Create(yurtManager("manager", "example.test/yurt-manager:v1.5.0"))
	w.Plan().Has("Warning", "yurt-manager 1.5.0 panics")
	refused("yurt-manager 1.5.0 panics")

	runManager(`{name: proxy, image: "proxy:v2.0.0"}, {name: yurt-manager, image: "yurt-manager:v1.6.0"}`)
	refused("yurt-manager 1.6.0 panics")

	runManager(`{name: yurt-manager, image: "yurt-manager` + digest + `"}`)
	refused("has no tag such as v1.8.0")

	runManager(`{name: yurt-manager, image: "yurt-manager:v1.8.0` + digest + `"}`)
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/apis/apps/v1/deployments" {
			acctest.Refuse(rw, http.StatusForbidden)
		} else {
			next.ServeHTTP(rw, r)
		}
	})
	refused("these credentials may not list Deployments")

	proxy.Intercept(nil)
	w.Apply()
	require.NotNil(t, w.Get("YurtAppSet/web"))

	// The refusal does not trap what exists.
	runManager(`{name: yurt-manager, image: "yurt-manager:v1.6.0"}`)
	w.PlanIsEmpty()
	w.Destroy()
	require.Nil(t, w.Get("YurtAppSet/web"))
}
