package engine_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func TestOnlyChangedObjectsAreWritten(t *testing.T) {
	r := enginetest.New(t)
	proxy := r.ThroughProxy()
	a := acctest.ConfigMap("a", "1")
	b := acctest.ConfigMap("b", "2")
	c := acctest.ConfigMap("c", "1")
	r.Apply(a, acctest.ConfigMap("b", "1"), c)
	require.Len(t, proxy.Writes(), 3+1, "one for each object, and one that marks the create as finished")

	r.Apply(a, b, c)
	require.Regexp(t, `^PATCH \S+/configmaps/b\?\S+$`, strings.Join(proxy.Writes(), "\n"))

	r.PlanIsEmpty(c, "# reordered\n"+a, b)

	r.Apply(c, b)
	require.Regexp(t, `^DELETE \S+/configmaps/a$`, strings.Join(proxy.Writes(), "\n"))
	require.Nil(t, r.Get("ConfigMap/a"))
}

func TestRemovedFieldIsRemoved(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {a: b}}, stringData: {old: x, new: x}}`)
	r.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {new: x}}`)
	require.JSONEq(t, `{"new": "x"}`, r.Field("Secret/s", ".data"))
	require.Empty(t, r.Field("Secret/s", ".metadata.labels.a"))
}

func TestNewAPIVersionKeepsTheObject(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(freeCRD, acctest.Widget("w", "{size: 1}"))
	uid := r.UID(widget)
	retired := strings.Replace(freeCRD, "name: v1, served: true", "name: v1, served: false", 1)
	r.Apply(retired, strings.Replace(acctest.Widget("w", "{size: 1}"), "/v1", "/v2", 1))
	requireIntact(t, r, widget, uid)
}

func TestCRDAndObjectGainAFieldTogether(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(widgetsWith("a"), acctest.Widget("w", "{a: one}"))
	r.Apply(widgetsWith("a", "b"), acctest.Widget("w", "{a: one, b: two}")).Lacks("would fail")
	require.Equal(t, "two", r.Field(widget, ".spec.b"))
}

func TestNamespaceOfAClusterScopedObjectIsIgnored(t *testing.T) {
	r := enginetest.New(t)
	r.Create(acctest.WidgetCRD("Cluster", acctest.FreeSchema))
	r.Apply(acctest.Widget("w, namespace: one", "{}"))
	uid := r.UID(widget)
	for _, metadata := range []string{"w, namespace: two", "w"} {
		r.Apply(acctest.Widget(metadata, "{}"))
		requireIntact(t, r, widget, uid)
	}
	require.Contains(t, r.Inventory.Records, *objectID(t, r.Expand(widget)))
}

func TestKindAndNamespaceComeWithTheirObjects(t *testing.T) {
	r := enginetest.New(t)
	const name = "Widget.$NS.test/$NS-own/w"
	report := r.Apply(acctest.Widget(inOwn("w"), "{size: 1}"), freeCRD, ownNamespace).Lacks("would fail")
	require.Contains(t, report.Plan.IDs(), *objectID(t, r.Expand(name)))
	require.Equal(t, "1", r.Field(name, ".spec.size"))

	r.Destroy()
	require.Nil(t, r.Get(widgetCRD))
	require.Nil(t, r.Get(ownNamespaceName))
}

func TestKindThatIsNeverServed(t *testing.T) {
	r := enginetest.New(t)
	r.TryApply(acctest.ConfigMap("c", "1"), `{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: i}}`).
		FailedWith("(test.yaml:3)",
			"does not serve the kind Ingress in extensions/v1beta1, but has Ingress in networking.k8s.io/v1")
	require.Nil(t, r.Get("ConfigMap/c"))

	r.Timeout = 3 * time.Second
	r.TryApply(acctest.Widget("w", "{}")).FailedWith("does not serve the kind Widget in $NS.test/v1", "add depends_on")
	require.Zero(t, r.Inventory)
}

func TestWebhookThatIsStartingIsRetriedButADenialIsNot(t *testing.T) {
	r := enginetest.New(t)
	var calls, denials atomic.Int32
	r.Webhook("configmaps", func(u *unstructured.Unstructured) acctest.Admission {
		switch u.GetName() {
		case "late":
			// The retries back off, so this many take longer than any other error is retried for.
			return acctest.Admission{Down: calls.Add(1) < 17}
		case "denied":
			denials.Add(1)
			return acctest.Admission{Denial: "not on my watch"}
		}
		return acctest.Admission{}
	})
	r.Apply(acctest.ConfigMap("late", "1")).Lacks("would fail")

	r.TryApply(acctest.ConfigMap("late", "1"), acctest.ConfigMap("denied", "1")).
		FailedWith("ConfigMap/$NS/denied", "not on my watch").
		Has("the apply would fail")
	require.EqualValues(t, 2, denials.Load(), "one dry run and one write")
}

func TestObjectsAreAppliedAndDeletedInStages(t *testing.T) {
	r := enginetest.New(t)
	proxy := r.ThroughProxy()
	const webhook = "ValidatingWebhookConfiguration/$NS"
	documents := []string{`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: test.kubewright.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: $NS, name: absent}, caBundle: Cg==}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
  rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]`,
		acctest.Widget("w", "{}"), acctest.Deployment("operator", 0, image), acctest.ConfigMap("c", "1"), freeCRD}
	r.Apply(documents...)
	require.Regexp(t, `customresourcedefinitions.*configmaps.*deployments.*widgets/w.*validatingwebhook`,
		strings.Join(proxy.Writes(), " "))

	// A placeholder caBundle is left to the CA injector.
	const clientConfig = `"clientConfig":{`
	injected := strings.Replace(r.Field(webhook, ".webhooks"), clientConfig, clientConfig+`"caBundle":"Q0E=",`, 1)
	r.Edit(webhook, "{webhooks: "+injected+"}")
	r.PlanIsEmpty(documents...)

	r.Destroy()
	require.Regexp(t, `validatingwebhook.*widgets/w.*deployments.*configmaps.*customresourcedefinitions`,
		strings.Join(proxy.Writes(), " "))
}

func TestPlanWarnsOfRejections(t *testing.T) {
	r := enginetest.New(t)
	const unknownField = "imagePolicy: field not declared in schema"
	misspelt := acctest.Deployment("web", 0, image+", imagePolicy: Always")
	r.TryPlan(misspelt).Succeeded().Has("the apply would fail", "Deployment.apps/$NS/web (test.yaml:2)", unknownField)
	r.TryApply(misspelt).FailedWith(unknownField)
	require.Zero(t, r.Inventory)

	r.TryPlan(acctest.Deployment("web", 0, image+", resources: {limits: {cpu: 1, memory: 512MB}}")).
		Succeeded().
		Has("not a quantity such as 512Mi or 250m: " + container + ".resources.limits.memory")
}

func TestTransientFaultsAreRetried(t *testing.T) {
	r := enginetest.New(t)
	var seen sync.Map
	var faults atomic.Int32
	statuses := []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusInternalServerError}
	r.ThroughProxy().Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if _, isRetry := seen.LoadOrStore(request.Method+request.URL.String(), true); isRetry {
			next.ServeHTTP(w, request)
			return
		}
		if fault := int(faults.Add(1)) % 4; fault < len(statuses) {
			acctest.WriteAPIError(w, statuses[fault])
			return
		}
		loseResponse(request, next)
	})
	for _, value := range []string{"1", "2"} {
		seen.Clear()
		r.Apply(configMaps(12, value)...)
		require.Equal(t, value, r.Field("ConfigMap/c11", ".data.key"))
	}
	r.Destroy()
	require.Empty(t, r.List("ConfigMap", ownership.Label))
}

func TestOnlyNotFoundFromTheAPIServerMeansMissing(t *testing.T) {
	t.Parallel()
	refuse := func(status int) acctest.Interceptor {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { acctest.WriteAPIError(w, status) }
	}
	for name, test := range map[string]struct {
		fault acctest.Interceptor
		says  string
	}{
		"forbidden":    {refuse(http.StatusForbidden), "injected fault"},
		"server error": {refuse(http.StatusInternalServerError), "injected fault"},
		"wrong address": {
			func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) },
			"is not a Kubernetes API server",
		},
		"gateway": {func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.URL.Path, "/namespaces/") {
				next = http.NotFoundHandler()
			}
			next.ServeHTTP(w, r)
		}, "could not find the requested resource"},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			proxy := r.ThroughProxy()
			deployment := acctest.Deployment("web", 0, image)
			r.Apply(deployment)
			proxy.Intercept(test.fault)
			r.TryPlan(deployment).FailedWith(test.says).Lacks("missing")
			r.TryDestroy().FailedWith(test.says)
		})
	}
}
