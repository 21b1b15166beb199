package helm_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

var configMapWrite = regexp.MustCompile(`^(PATCH|DELETE) .*/configmaps/([\w-]+)`)

// writtenConfigMaps returns the names of the ConfigMaps written since the last call, with a minus for a delete.
func writtenConfigMaps(proxy *acctest.Proxy) string {
	var names []string
	for _, request := range proxy.Writes() {
		if match := configMapWrite.FindStringSubmatch(request); match != nil {
			names = append(names, map[string]string{"DELETE": "-"}[match[1]]+match[2])
		}
	}
	return strings.Join(slices.Compact(names), " ")
}

const deleteOnSuccess = "helm.sh/hook-delete-policy: hook-succeeded"

func configMapHook(name, events, annotations string) string {
	return acctest.Hook(events, annotations, acctest.ConfigMap(name, "1"))
}

func TestHooksRunInOrder(t *testing.T) {
	r := newRelease(t, chartOf(
		settings,
		configMapHook("a-second", "pre-install,pre-upgrade", "helm.sh/hook-weight: '5'"),
		configMapHook("z-first", "pre-install", "helm.sh/hook-weight: '-5'"),
		configMapHook("after", "post-install,post-upgrade", deleteOnSuccess),
		configMapHook("farewell", "pre-delete", ""),
		configMapHook("gone", "post-delete", ""),
		configMapHook("never", "test", ""),
	))
	proxy := r.ThroughProxy()
	r.Apply()
	require.Equal(t, "z-first a-second settings after -after", writtenConfigMaps(proxy))

	r.SetKey("2")
	r.Apply()
	require.Equal(t, "-a-second a-second settings after -after", writtenConfigMaps(proxy))

	r.Edit("ConfigMap/settings", "{data: {key: edited}}")
	r.Apply()
	require.Equal(t, "settings", writtenConfigMaps(proxy))

	r.Destroy()
	require.Equal(t, "farewell -settings gone", writtenConfigMaps(proxy))

	r.Spec.DisableHooks = true
	r.Apply()
	r.Destroy()
	require.Equal(t, "settings -settings", writtenConfigMaps(proxy))
}

func TestHookJobsAreWaitedFor(t *testing.T) {
	job := acctest.Job("migrate", "{{ .Values.key }}", "")
	r := newRelease(t, chartOf(settings, acctest.Hook("pre-install,pre-upgrade", "", job)))
	r.SkipWithoutNodes()
	r.Wait = false
	r.SetKey("exit 0")
	r.Apply()
	require.Equal(t, "1", r.Field("Job/migrate", ".status.succeeded"))

	r.SetKey("exit 3")
	r.TryApply().FailedWith("a hook failed", "Job.batch/$NS/migrate", "BackoffLimitExceeded")
	require.Equal(t, "exit 0", r.Key())
	r.CLI.Helm("status", "test").Has("STATUS: failed")
}

func TestHooksWithGeneratedNamesAndEmptyDocuments(t *testing.T) {
	const generated = "{apiVersion: v1, kind: Secret, metadata: {generateName: generated-}}"
	r := newRelease(t, chartOf(
		settings,
		acctest.PVC("data", "a"),
		"---\n{{- if false }}\n{{- end }}\n---\n"+configMapHook("after-two-separators", "pre-upgrade", ""),
		acctest.Hook("post-install", deleteOnSuccess, generated),
	))
	r.Wait = false
	r.Apply()
	require.Empty(t, r.List("Secret", "owner!=helm"))
	uid := r.UID(pvc)

	r.SetKey("2")
	r.Apply()
	require.NotNil(t, r.Get("ConfigMap/after-two-separators"))
	require.Equal(t, uid, r.UID(pvc))
}

func TestObjectThatBecomesAHookIsNotPruned(t *testing.T) {
	r := newRelease(t, chartOf(settings, acctest.ConfigMap("moved", "1")))
	r.Apply()
	r.SetChart(chartOf(settings, configMapHook("moved", "pre-upgrade", "")))
	r.Apply()
	require.NotNil(t, r.Get("ConfigMap/moved"))
}

func TestFailedDeleteHookLeavesTheReleaseDeployed(t *testing.T) {
	r := newRelease(t, chartOf(settings, acctest.Hook("pre-delete", "", rejected)))
	r.Apply()
	r.TryDestroy().FailedWith("apply disable_webhooks = true")
	r.PlanIsEmpty()

	r.Spec.DisableHooks = true
	r.Apply()
	r.Destroy()
	require.Nil(t, r.Get("ConfigMap/settings"))
}

func TestMissingWebhookIsRestoredWithTheHooks(t *testing.T) {
	const webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
  metadata: {name: $NS}}`
	r := newRelease(t, chartOf(webhook, configMapHook("patched", "post-upgrade", "")))
	r.Apply()
	r.Delete("ValidatingWebhookConfiguration/$NS")
	r.Apply()
	require.NotNil(t, r.Get("ConfigMap/patched"))
}
