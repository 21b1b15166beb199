package engine_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

const unfinishedLabel = `.metadata.labels.kubewright\.io/unfinished`

// replaceTainted does what the delete half of a tainted resource's replacement does.
func replaceTainted(t *testing.T, r *enginetest.Resource) {
	t.Helper()
	handedOver, err := r.Engine().HandOver(t.Context(), r.Inventory)
	require.NoError(t, err)
	require.True(t, handedOver)
	r.Inventory = inventory.Inventory{}
}

func TestFailedCreateSavesNoStateIfADeleteWouldDoHarm(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		setUp          func(*enginetest.Resource)
		document, name string
	}{
		"adopted": {
			setUp: func(r *enginetest.Resource) {
				r.Create(acctest.ConfigMap("c", "theirs"))
				r.IfExists = ownership.IfExistsAdopt
			},
			document: acctest.ConfigMap("c", "ours"),
			name:     "ConfigMap/$NS/c",
		},
		"volume": {func(*enginetest.Resource) {}, acctest.PVC("data", "a"), "PersistentVolumeClaim/$NS/data"},
		"kept":   {func(r *enginetest.Resource) { r.Keep = true }, acctest.ConfigMap("c", "ours"), "ConfigMap/$NS/c"},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			r.Wait = false
			test.setUp(r)
			r.TryApply(test.document, invalid).FailedWith("no state was saved", test.name)
			require.Zero(t, r.Inventory)
			uid := r.UID(test.name)

			r.Apply(test.document, acctest.Secret("forgotten", "1")).Has("Resumed objects")
			requireIntact(t, r, test.name, uid)
		})
	}
}

func TestResumedCreatePrunesEverythingButData(t *testing.T) {
	r := enginetest.New(t)
	r.Wait = false
	first := append(configMaps(3, "1"), acctest.Secret("dropped", "1"), acctest.PVC("data", "a"), invalid)
	r.TryApply(first...).FailedWith("spec.replicas")
	uid := r.UID(pvc)

	r.Apply(configMaps(3, "1")...).
		Has("were deleted unless they hold data", "PersistentVolumeClaim/$NS/data holds data")
	requireIntact(t, r, pvc, uid)
	require.Nil(t, r.Get("Secret/dropped"))
}

// Neither the Job nor the StatefulSet would ever become ready if it were only updated.
func TestResumedCreateRecreatesWhatHasFailed(t *testing.T) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	job := strings.Replace(acctest.Job("check", `test "$key" = good`, ""),
		"name: app,", "name: app, envFrom: [{configMapRef: {name: c}}],", 1)
	set := acctest.StatefulSet("db", 1)
	r.TryApply(acctest.ConfigMap("c", "bad"), job, strings.Replace(set, image, `image: "not an image"`, 1)).
		FailedWith("will not recover")
	r.AwaitField("Job/check", `.status.conditions[?(@.type=="Failed")].status`, "True")

	replaceTainted(t, r)
	r.Apply(acctest.ConfigMap("c", "good"), job, set)
	require.Equal(t, "1", r.Field("Job/check", ".status.succeeded"))
}

func TestResumedCreateMayChangeAnImmutableCustomField(t *testing.T) {
	r := enginetest.New(t)
	crd := func(field string) string {
		const size = "size: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}"
		spec := "{type: object, properties: {" + field + ": {type: string}, " + size + "}}"
		return acctest.WidgetCRD("Namespaced", "{type: object, properties: {spec: "+spec+"}}")
	}
	r.TryApply(crd("color"), acctest.Widget("w", "{size: small}"), invalidLast).FailedWith("webhooks")
	uid := r.UID(widgetCRD)

	replaceTainted(t, r)
	r.Apply(crd("colour"), acctest.Widget("w", "{size: large, colour: red}"))
	requireIntact(t, r, widgetCRD, uid)
	require.Equal(t, "large", r.Field(widget, ".spec.size"))
}

// invalidLast is an object of the last stage that the API server rejects.
const invalidLast = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
	metadata: {name: $NS}, webhooks: [{name: incomplete}]}`

func TestCreateThatLostTrackOfAnObjectIsResumed(t *testing.T) {
	t.Parallel()
	isRead := func(request *http.Request) bool { return request.Method == http.MethodGet }
	for name, test := range map[string]struct {
		suffix    string
		isRefused func(*http.Request) bool
	}{
		"a PVC that cannot be read back":       {"/data", isRead},
		"an object that keeps its owner label": {"/web", acctest.IsWrite},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			r.Wait = false
			var written atomic.Bool
			proxy := r.ThroughProxy()
			proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
				matches := strings.HasSuffix(request.URL.Path, test.suffix)
				switch {
				case matches && acctest.IsWrite(request) && !written.Swap(true):
					loseResponse(request, next)
				case matches && written.Load() && test.isRefused(request):
					acctest.WriteAPIError(w, http.StatusForbidden)
				default:
					next.ServeHTTP(w, request)
				}
			})
			documents := append(configMaps(1, "1"), acctest.PVC("data", "a"), acctest.Deployment("web", 0, image))
			r.TryApply(documents...).FailedWith("injected fault", "no state was saved")

			proxy.Intercept(nil)
			r.Apply(documents...).Has("Resumed objects")
		})
	}
}

// waitUntilEdited makes an apply wait until the test gives ConfigMap/c the key "go".
func waitUntilEdited(t *testing.T, r *enginetest.Resource) {
	rule := readiness.Field(object.MustParsePath(".data.go"), nil)
	r.Expectations = []engine.Expectation{{Object: objectID(t, "ConfigMap/c"), Rule: rule}}
}

func TestRunningCreateIsNotResumed(t *testing.T) {
	first := enginetest.New(t)
	waitUntilEdited(t, first)
	apply := first.StartApply(acctest.ConfigMap("c", "first"), acctest.Secret("s", "first"))
	first.Await("Secret/s")

	first.Another().TryApply(acctest.Secret("s", "second")).FailedWith("another apply is creating it right now")
	require.Equal(t, "first", first.Field("Secret/s", ".data.key"))

	first.Edit("ConfigMap/c", "{data: {go: now}}")
	apply().Succeeded()
	require.Empty(t, first.Field("ConfigMap/c", unfinishedLabel))
}

// startCreatingAWidget returns once the Widget w exists. Its apply waits until the Widget has .spec.go.
func startCreatingAWidget(t *testing.T, r *enginetest.Resource) func() enginetest.Report {
	r.Another().Apply(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	rule := readiness.Field(object.MustParsePath(".spec.go"), nil)
	r.Expectations = []engine.Expectation{{Object: objectID(t, r.Expand(widget)), Rule: rule}}
	apply := r.StartApply(acctest.Widget("w", "{size: first}"))
	r.Await(widget)
	return apply
}

// An operator that reconciles slowly, as KubeVirt's does, can write a status only if the object stays as it read it.
func TestCustomObjectGetsAHeartbeatOnlyOnRequest(t *testing.T) {
	first := enginetest.New(t)
	apply := startCreatingAWidget(t, first)
	version := first.Get(widget).GetResourceVersion()
	require.Never(t, func() bool { return first.Get(widget).GetResourceVersion() != version },
		heartbeat.Timeout/2, time.Second)

	first.Another().TryApply(acctest.Widget("w", "{size: second}")).FailedWith("another apply is creating it right now")
	require.Equal(t, "first", first.Field(widget, ".spec.size"))

	first.Edit(widget, "{spec: {go: now}}")
	apply().Succeeded()
	require.NotContains(t, first.Field(widget, ".metadata.annotations"), "heartbeat")
}

func TestCreateOfACustomObjectIsResumedIfItDoesNotAnswer(t *testing.T) {
	first := enginetest.New(t)
	proxy := first.ThroughProxy()
	apply := startCreatingAWidget(t, first)
	proxy.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		acctest.WriteAPIError(w, http.StatusServiceUnavailable)
	})

	first.Another().Apply(acctest.Widget("w", "{size: second}")).Has("Resumed objects")
	require.NotContains(t, first.Field(widget, ".metadata.annotations"), "heartbeat")
	proxy.Intercept(nil)
	apply().FailedWith("assumed that it had been killed")
}

// The first apply cannot reach the cluster for longer than its heartbeat may be silent.
func TestCreateStopsIfAnotherHasResumedIt(t *testing.T) {
	first := enginetest.New(t)
	proxy := first.ThroughProxy()
	waitUntilEdited(t, first)
	apply := first.StartApply(acctest.ConfigMap("c", "first"))
	first.Await("ConfigMap/c")
	proxy.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		acctest.WriteAPIError(w, http.StatusServiceUnavailable)
	})

	second := first.Another()
	second.Apply(acctest.ConfigMap("c", "second")).Has("Resumed objects")
	first.Edit("ConfigMap/c", "{data: {go: now}}")
	proxy.Intercept(nil)
	apply().FailedWith("assumed that it had been killed")

	first.Destroy()
	second.PlanIsEmpty(acctest.ConfigMap("c", "second"))
}

func TestSecondStateDeletesNothingOfAFailedCreate(t *testing.T) {
	first := enginetest.New(t)
	shared := acctest.ConfigMap("shared", "1")
	first.TryApply(ownNamespace, shared, acctest.Secret("first", "1"), invalid).FailedWith("spec.replicas")
	uid := first.UID("Secret/first")

	second := first.Another()
	second.TryApply(ownNamespace, acctest.Secret("second", "1")).FailedWith(takenByOther)
	second.Apply(ownNamespace, shared).Has("A create that did not finish will be resumed")
	second.Destroy()
	requireIntact(t, first, "Secret/first", uid)

	first.Destroy()
	require.Nil(t, first.Get("Secret/first"))
}
