package helm_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestFailedUpgradePrunesNothing(t *testing.T) {
	r := newRelease(t, chartOf(acctest.ConfigMap("old", "1")))
	r.SkipWithoutNodes()
	r.Apply()
	r.SetChart(chartOf(acctest.ConfigMap("new", "1"), acctest.Job("once", "false", "")))
	before := r.Inventory
	r.TryApply().FailedWith("BackoffLimitExceeded")
	require.NotNil(t, r.Get("ConfigMap/old"))

	r.Inventory = before // As if the process had been killed.
	r.SetChart(chartOf(settings))
	r.Apply()
	require.Len(t, r.List("ConfigMap", ownership.Label), 1)
}

func TestChartDeclaresItsOwnNamespace(t *testing.T) {
	const name = "Namespace/$NS-own"
	namespace := acctest.Namespace("'{{ .Release.Namespace }}', labels: {from: chart}")
	r := newRelease(t, chartOf(settings, namespace, configMapHook("farewell", "post-delete", "")))
	r.Spec.Namespace = r.Expand("$NS-own")
	r.Spec.CreateNamespace = true
	r.DeleteOnCleanup(name)
	require.Empty(t, r.Apply().Warnings)
	require.Equal(t, "chart", r.Field(name, ".metadata.labels.from"))
	r.SetKey("2")
	r.Apply()
	r.Destroy().Lacks("not deleted")
	require.Nil(t, r.Get(name))

	r.AllowDataLoss = true
	r.SetChart(chartOf(settings, acctest.Hook("pre-install,pre-upgrade", "", namespace)))
	r.Apply()
	r.SetKey("3")
	r.Apply()
	require.Equal(t, 2, r.Revision.Number)
	require.Equal(t, "chart", r.Field(name, ".metadata.labels.from"))
}

func TestHookVolumesAreReplacedInAnyOrder(t *testing.T) {
	t.Parallel()
	const (
		pv     = "PersistentVolume/$NS"
		volume = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS}, spec: {storageClassName: $NS,
  accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /tmp}}}`
		mount = "restartPolicy: Never, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],"
	)
	hook := func(weight int, document string) string {
		return acctest.Hook("pre-install,pre-upgrade", fmt.Sprintf("helm.sh/hook-weight: '%d'", weight), document)
	}
	job := strings.Replace(acctest.Job("use", "true", ""), "restartPolicy: Never,", mount, 1)
	for name, volumeWeight := range map[string]int{"volume first": 0, "claim first": 2} {
		t.Run(name, func(t *testing.T) {
			claim := strings.Replace(acctest.PVC("data", "$NS"), "spec: {", "spec: {volumeName: $NS, ", 1)
			r := newRelease(t, chartOf(settings, hook(volumeWeight, volume), hook(1, claim), hook(3, job)))
			r.SkipWithoutNodes()
			r.DeleteOnCleanup(pv)
			r.Apply()
			old := []string{r.UID(pv), r.UID(pvc)}
			if volumeWeight == 0 {
				r.Delete(pv) // An upgrade that timed out has left it terminating.
			}

			r.AllowDataLoss = true
			r.SetKey("2")
			r.Apply()
			require.NotContains(t, old, r.UID(pv))
			require.NotContains(t, old, r.UID(pvc))
			require.Equal(t, "Bound", r.Field(pvc, ".status.phase"))
		})
	}
}

func TestHookClaimThatTheReleaseMountsStays(t *testing.T) {
	const mount = "\n      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	claim := acctest.Hook("pre-install,pre-upgrade", "", acctest.PVC("data", "none"))
	r := newRelease(t, chartOf(settings, claim, acctest.Deployment("web", 1, image)+mount))
	r.Wait = false
	r.AllowDataLoss = true
	r.Apply()
	uid := r.UID(pvc)
	r.Eventually(func() error {
		if pods := r.List("Pod", ""); len(pods) != 1 {
			return fmt.Errorf("there are %d pods", len(pods))
		}
		return nil
	})
	r.SetKey("2")
	r.Apply()
	require.Equal(t, uid, r.UID(pvc))
}

func TestRevisionWithARepeatedObject(t *testing.T) {
	r := newRelease(t, chartOf(settings, acctest.ConfigMap("twice", "1")))
	r.Apply()
	storeRepeat := func() {
		again := acctest.ConfigMap("twice, namespace: $NS", "2")
		r.SetChart(chartOf(settings, acctest.ConfigMap("twice", "2"), again, acctest.ConfigMap("extra", "1")))
		r.CLI.Helm("upgrade", "test", "./app")
	}
	storeRepeat()
	r.Spec.Atomic = true
	r.SetChart(chartOf(settings, acctest.ConfigMap("twice", "3"), rejected))
	r.TryApply().FailedWith("rolled back to revision 2")
	require.Equal(t, "2", r.Field("ConfigMap/twice", ".data.key"))

	r.SetChart(chartOf(settings, acctest.ConfigMap("twice", "3")))
	r.Apply()
	require.Nil(t, r.Get("ConfigMap/extra"))

	storeRepeat()
	r.Destroy()
	require.Nil(t, r.Get("ConfigMap/twice"))
	require.Nil(t, r.Get("ConfigMap/extra"))
}

func TestHooksEditIsNotDrift(t *testing.T) {
	const (
		name   = "ValidatingWebhookConfiguration/$NS"
		policy = ".webhooks[0].failurePolicy"
		fields = `admissionReviewVersions: [v1], sideEffects: None,
  clientConfig: {service: {name: a, namespace: $NS}}`
		edit     = "{metadata: {labels: {b: null}}, webhooks: [{name: a.b.test, failurePolicy: Fail, " + fields + "}]}"
		declared = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
  metadata: {name: $NS, labels: {a: declared, b: declared}}, webhooks: [{name: a.b.test, failurePolicy: Ignore, ` +
			fields + "}]}"
	)
	r := newRelease(t, chartOf(settings, declared, acctest.Hook("post-install", "", acctest.Job("patch", "true", ""))))
	r.SkipWithoutNodes()
	// The test cluster has no image with kubectl, so the proxy does the Job's work.
	r.ThroughProxy().Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if acctest.IsWrite(request) && strings.HasSuffix(request.URL.Path, "/jobs/patch") {
			r.Edit(name, edit)
		}
		next.ServeHTTP(w, request)
	})
	r.Apply()
	require.Equal(t, "Fail", r.Field(name, policy))

	r.Edit(name, "{metadata: {labels: {a: edited}}}")
	r.Apply().Has(".metadata.labels.a was changed")
	require.Equal(t, "declared", r.Field(name, ".metadata.labels.a"))
	require.Empty(t, r.Field(name, ".metadata.labels.b"))
	require.Equal(t, "Fail", r.Field(name, policy))

	r.SetKey("2")
	r.Apply()
	require.Equal(t, "Ignore", r.Field(name, policy))
	require.Equal(t, "declared", r.Field(name, ".metadata.labels.b"))
}

func TestFieldThatAHookAddsWithKubectlIsNotUndeclared(t *testing.T) {
	r := newRelease(t, chartOf(settings, acctest.Hook("post-install", "", acctest.Job("patch", "true", ""))))
	r.SkipWithoutNodes()
	r.RemoveUndeclared = true
	addWithKubectl := func(key, value string) {
		patch := map[string]any{"data": map[string]any{key: value}}
		options := kube.WriteOptions{FieldManager: "kubectl-patch"}
		_, err := r.Client.MergePatch(t.Context(), r.Ref("ConfigMap/settings"), patch, options)
		assert.NoError(t, err)
	}
	r.ThroughProxy().Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if acctest.IsWrite(request) && strings.HasSuffix(request.URL.Path, "/jobs/patch") {
			addWithKubectl("ca", "from-hook")
		}
		next.ServeHTTP(w, request)
	})
	r.Apply()

	addWithKubectl("debug", "by-hand")
	r.SetKey("next")
	r.Apply()
	require.Equal(t, "from-hook", r.Field("ConfigMap/settings", ".data.ca"))
	require.Empty(t, r.Field("ConfigMap/settings", ".data.debug"))
}

func TestImportKeepsAHooksEdit(t *testing.T) {
	r := newRelease(t, chartOf(settings, acctest.Hook("post-install", "", acctest.Job("patch", "true", ""))))
	r.SkipWithoutNodes()
	r.SetKey("declared")
	r.CLI.Helm("install", "test", "./app", "--set", "key=declared")
	r.Edit("ConfigMap/settings", "{data: {key: edited}}") // The hook's Job stands for the writer.
	r.importRelease()
	require.Empty(t, r.Apply().Warnings)
	require.Equal(t, 1, r.Revision.Number)
	require.Equal(t, "edited", r.Key())

	r.SetKey("next")
	r.Apply()
	require.Equal(t, "next", r.Key())
}

func TestRollbackDeclaresTheUnprunedObjectsAgain(t *testing.T) {
	r := newRelease(t, chartOf(acctest.ConfigMap("old", "1")))
	r.Spec.Atomic = true
	r.Apply()
	r.SetChart(chartOf(strings.Replace(acctest.Deployment("web", 0, "image: a"), "replicas: 0", "replicas: -1", 1)))
	r.TryApply().FailedWith("rolled back to revision 1").Lacks("no longer declared")
	require.NotNil(t, r.Get("ConfigMap/old"))
}
