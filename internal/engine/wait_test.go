package engine_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func TestApplyWaitsForPods(t *testing.T) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	r.DeleteOptions.Propagation = metav1.DeletePropagationForeground
	for _, name := range []string{"nginx:1.19.0", "nginx:1.19.3"} {
		app := fmt.Sprintf("image: %q, readinessProbe: {httpGet: {port: 80}, periodSeconds: 1}", name)
		r.Apply(acctest.Deployment("web", 2, app), acctest.Job("once", "sleep 1", ""))
		require.Equal(t, "2", r.Field(web, ".status.updatedReplicas"))
		require.Equal(t, "2", r.Field(web, ".status.readyReplicas"))
		require.Equal(t, "1", r.Field("Job/once", ".status.succeeded"))
	}
	r.Destroy()
	require.Empty(t, r.List("Pod", ""))
}

func TestRemovedOwnerLabelDoesNotEndAWait(t *testing.T) {
	r := enginetest.New(t)
	watching := firstWatch(r.ThroughProxy())
	isDone := readiness.Field(object.MustParsePath(".data.done"), new("yes"))
	r.Expectations = []engine.Expectation{
		{Object: objectID(t, "ConfigMap/c0"), Rule: isDone},
		{Object: objectID(t, "ConfigMap/c1"), Rule: isDone},
	}
	apply := r.StartApply(configMaps(2, "1")...)
	<-watching
	r.Edit("ConfigMap/c0", "{metadata: {labels: {kubewright.io/owner: null}}}")
	r.Edit("ConfigMap/c0", "{data: {done: 'yes'}}")
	r.Edit("ConfigMap/c1", "{data: {done: 'yes'}}")
	apply().Succeeded()
}

func TestFailedWaitSaysWhy(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		document string
		// event is the reason of an event that shows the cause. It is empty if the wait fails by itself.
		event string
		says  []string
	}{
		"missing secret": {
			document: acctest.Deployment("web", 1, image+", envFrom: [{secretRef: {name: absent}}]"),
			event:    "Failed",
			says: []string{
				"Deployment.apps/$NS/web", "pod web-", "Warning Failed",
				`container app: CreateContainerConfigError: secret "absent" not found`,
			},
		},
		"unschedulable": {
			document: acctest.Deployment("web", 1, image+", resources: {requests: {cpu: 999}}"),
			event:    "FailedScheduling",
			says:     []string{"Unschedulable", "Insufficient cpu", "Warning FailedScheduling"},
		},
		"no pod at all": {
			document: acctest.Deployment("web", 1, image) + "\n      serviceAccountName: absent",
			event:    "FailedCreate",
			says:     []string{"ReplicaFailure", `serviceaccount "absent" not found`},
		},
		"unbound PVC": {
			document: acctest.PVC("data", "absent"),
			event:    "ProvisioningFailed",
			says:     []string{"its phase is Pending", `"absent" not found`},
		},
		"invalid image": {
			document: acctest.Deployment("web", 1, "image: NOT/valid:!"),
			says:     []string{"will not recover", "InvalidImageName"},
		},
		"failed job": {
			document: acctest.Job("once", "exit 3", ""),
			says:     []string{"will not recover", "Job.batch/$NS/once", "BackoffLimitExceeded", "exit code 3"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			r.SkipWithoutNodes()
			if test.event == "" {
				r.TryApply(test.document).FailedWith("gave up waiting", test.says...)
				return
			}
			// The cause is on the cluster before the wait begins, so a short timeout is enough.
			r.Wait = false
			r.Apply(test.document)
			awaitEvent(r, test.event)
			r.Wait = true
			r.Timeout = 5 * time.Second
			r.TryApply(test.document).FailedWith("timed out waiting for:", test.says...)
		})
	}
}

func awaitEvent(r *enginetest.Resource, reason string) {
	r.Eventually(func() error {
		for _, event := range r.List("Event", "") {
			if event.Object["reason"] == reason {
				return nil
			}
		}
		return fmt.Errorf("there is no event %s", reason)
	})
}

func TestPVCThatWaitsForItsFirstConsumerIsReady(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(acctest.PVC("data", "$NS"), `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS},
		provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}`)
	require.Equal(t, "Pending", r.Field(pvc, ".status.phase"))
}

func TestExpiredJobDoesNotRunAgain(t *testing.T) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	job := acctest.Job("once", "true", "ttlSecondsAfterFinished: 0")
	r.Apply(job, acctest.ConfigMap("c", "1"))
	r.AwaitGone("Job/once")

	proxy := r.ThroughProxy()
	r.TryApply(job, acctest.ConfigMap("c", "2"), invalid).FailedWith("spec.replicas")
	r.Apply(job, acctest.ConfigMap("c", "3"))
	require.NotContains(t, strings.Join(proxy.Writes(), " "), "/jobs/")

	// If all the other objects are gone too, so is the Job's work.
	r.Delete("ConfigMap/c")
	r.Apply(job, acctest.ConfigMap("c", "3")).Has("Job.batch/$NS/once: missing")
	require.Contains(t, strings.Join(proxy.Writes(), " "), "/jobs/")
}

func TestDestroyNamesTheFinalizerThatBlocksIt(t *testing.T) {
	t.Parallel()
	const name = "ConfigMap/$NS-own/stuck"
	namespace := acctest.Namespace("$NS-own")
	stuck := acctest.ConfigMap("stuck, namespace: $NS-own, finalizers: [example.com/never]", "1")
	for _, ours := range []bool{true, false} {
		t.Run(fmt.Sprintf("ours=%t", ours), func(t *testing.T) {
			r := enginetest.New(t)
			usualTimeout := r.Timeout
			if ours {
				r.Apply(namespace, stuck)
			} else {
				r.Apply(namespace)
				r.Create(stuck)
			}
			r.Timeout = 15 * time.Second
			r.TryDestroy().
				FailedWith("timed out waiting for deletion", name, "held by the finalizer example.com/never")
			require.JSONEq(t, `["example.com/never"]`, r.Field(name, ".metadata.finalizers"))

			// An apply waits for objects that are still being deleted, and then creates them again.
			r.Timeout = usualTimeout
			r.Edit(name, "{metadata: {finalizers: null}}")
			r.Apply(namespace, acctest.ConfigMap("stuck, namespace: $NS-own", "2"))
			require.Equal(t, "2", r.Field(name, ".data.key"))
		})
	}
}

func TestJobThatExpiresAtOnceIsJudgedByItsResult(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"true", "false"} {
		t.Run(command, func(t *testing.T) {
			r := enginetest.New(t)
			r.SkipWithoutNodes()
			// The response to the apply arrives only when the Job is gone.
			r.ThroughProxy().Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
				if !acctest.IsWrite(request) || !request.URL.Query().Has("force") {
					next.ServeHTTP(w, request)
					return
				}
				response := httptest.NewRecorder()
				next.ServeHTTP(response, request)
				r.AwaitGone("Job/brief")
				maps.Copy(w.Header(), response.Header())
				w.WriteHeader(response.Code)
				_, _ = response.Body.WriteTo(w)
			})
			job := acctest.Job("brief", command, "ttlSecondsAfterFinished: 0")
			if command == "true" {
				r.Apply(job)
			} else {
				r.TryApply(job).FailedWith("Job.batch/$NS/brief", "BackoffLimitExceeded")
			}
		})
	}
}
