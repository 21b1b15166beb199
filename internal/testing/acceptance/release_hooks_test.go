package acceptance

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

var configMapWrite = regexp.MustCompile(`^(PATCH|DELETE) .*/configmaps/([\w-]+)`)

// writtenConfigMaps returns their names in order, with a minus for a delete.
func writtenConfigMaps(proxy *acctest.Proxy) string {
	var names []string
	for _, request := range proxy.Writes() {
		if match := configMapWrite.FindStringSubmatch(request); match != nil {
			names = append(names, map[string]string{"DELETE": "-"}[match[1]]+match[2])
		}
	}
	return strings.Join(slices.Compact(names), " ")
}

func TestHooksRunInOrder(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Chart(acctest.NewChart("1.0.0", settings,
		acctest.Hook("pre-install,pre-upgrade", "helm.sh/hook-weight: '5'", acctest.ConfigMap("a-second", "1")),
		acctest.Hook("pre-install", "helm.sh/hook-weight: '-5'", acctest.ConfigMap("z-first", "1")),
		acctest.Hook("post-install,post-upgrade", "helm.sh/hook-delete-policy: hook-succeeded", acctest.ConfigMap("after", "1")),
		acctest.Hook("pre-delete", "", acctest.ConfigMap("farewell", "1")),
		acctest.Hook("post-delete", "", acctest.ConfigMap("gone", "1")),
		acctest.Hook("test", "", acctest.ConfigMap("never", "1"))))
	w.Release("test", localChart)
	w.Apply()
	require.Equal(t, "z-first a-second settings after -after", writtenConfigMaps(proxy))

	w.Release("test", localChart+setKey("2"))
	w.Apply()
	require.Equal(t, "-a-second a-second settings after -after", writtenConfigMaps(proxy))

	w.Edit("ConfigMap/settings", "{data: {key: edited}}")
	w.Apply()
	require.Equal(t, "settings", writtenConfigMaps(proxy))

	w.Destroy()
	require.Equal(t, "farewell -settings gone", writtenConfigMaps(proxy))

	w.Release("test", localChart+"disable_webhooks = true")
	w.Apply()
	w.Destroy()
	require.Equal(t, "settings -settings", writtenConfigMaps(proxy))
}

func TestHookJobsAreWaitedFor(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.NeedsNodes()
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Hook("pre-install,pre-upgrade", "", acctest.Job("migrate", "{{ .Values.key }}", ""))))
	w.Release("test", localChart+setKey("exit 0")+noWait)
	w.Apply()
	require.Equal(t, "1", w.Field("Job/migrate", ".status.succeeded"))

	w.Release("test", localChart+setKey("exit 3")+noWait)
	w.ApplyFails().Has("a hook failed", "Job.batch/$NS/migrate", "BackoffLimitExceeded")
	require.Equal(t, "exit 0", w.Field("ConfigMap/settings", ".data.key"))
	w.Helm("status", "test").Has("STATUS: failed")
}

func TestHooksOfUnusualShapes(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Claim("data", "a"),
		"---\n{{- if false }}\n{{- end }}\n---\n"+acctest.Hook("pre-upgrade", "", acctest.ConfigMap("after-two-separators", "1")),
		acctest.Hook("post-install", "helm.sh/hook-delete-policy: hook-succeeded", "{apiVersion: v1, kind: Secret, metadata: {generateName: generated-}}")))
	w.Release("test", localChart+noWait)
	w.Apply()
	require.Empty(t, w.List("Secret", "owner!=helm"))
	uid := w.UID(claim)
	w.Release("test", localChart+setKey("2")+noWait)
	w.Apply()
	require.NotNil(t, w.Get("ConfigMap/after-two-separators"))
	require.Equal(t, uid, w.UID(claim))
}

func TestFailedDeleteHookLeavesTheReleaseDeployed(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Hook("pre-delete", "", rejected)))
	w.Release("test", localChart)
	w.Apply()
	w.Run(1, "destroy", "-auto-approve").Has("apply disable_webhooks = true")
	w.PlanIsEmpty()
	w.Release("test", localChart+"disable_webhooks = true")
	w.Apply()
	w.Destroy()
}

func TestMissingWebhookIsRestoredWithTheHooks(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: $NS}}",
		acctest.Hook("post-upgrade", "", acctest.ConfigMap("patched", "1"))))
	w.Release("test", localChart)
	w.Apply()
	w.Delete("ValidatingWebhookConfiguration/$NS")
	w.Apply()
	require.NotNil(t, w.Get("ConfigMap/patched"))
}
