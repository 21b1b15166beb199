package helm_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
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

// namedRelease returns a resource for another release in the same namespace.
func namedRelease(r *testRelease, name string, templates ...string) *testRelease {
	other := r.Another(chartOf(templates...))
	other.Spec.Name = name
	return other
}

const sharedHook = "ConfigMap/shared"

func TestHookDoesNotTakeAnObjectOfAnotherRelease(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		annotations string
		install     func(*testRelease)
	}{
		"another resource's": {"", func(r *testRelease) { r.Apply() }},
		"updated in place":   {"helm.sh/hook-delete-policy: hook-failed", func(r *testRelease) { r.Apply() }},
		"the helm CLI's, from an earlier revision": {"", func(r *testRelease) {
			r.CLI.Helm("install", "test", r.chartName)
			r.CLI.Helm("upgrade", "test", r.chartName)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			hook := configMapHook("shared", "pre-install", test.annotations)
			first := newRelease(t, chartOf(settings, hook))
			test.install(first)
			version := first.Field(sharedHook, ".metadata.resourceVersion")

			second := namedRelease(first, "second", hook)
			second.TryApply().FailedWith("ConfigMap/$NS/shared belongs to the release $NS/test")
			second.Destroy()
			require.Equal(t, version, first.Field(sharedHook, ".metadata.resourceVersion"))

			first.CLI.Helm("uninstall", "test", "--keep-history")
			second.Apply()
			require.Contains(t, first.Field(sharedHook, ".metadata.labels"), second.Inventory.Owner)
		})
	}
}

func TestHookDoesNotTakeAnObjectOfABlueprint(t *testing.T) {
	hook := configMapHook("shared", "pre-install", "")
	r := newRelease(t, chartOf(hook))
	r.Resource.Another().Apply(hook, acctest.ConfigMap("other", "1"))
	uid := r.UID(sharedHook)
	r.TryApply().FailedWith("ConfigMap/$NS/shared belongs to another resource")
	require.Equal(t, uid, r.UID(sharedHook))
}

func TestHookReplacesWhatNoOtherReleaseHolds(t *testing.T) {
	t.Parallel()
	hook := configMapHook("shared", "pre-install,pre-upgrade", "")
	for name, leave := range map[string]func(*testRelease){
		"an uninstalled release of another name": func(r *testRelease) {
			other := namedRelease(r, "other", hook)
			other.Apply()
			other.Destroy()
		},
		"a failed create, beside a release that has deleted its own": func(r *testRelease) {
			namedRelease(r, "other", configMapHook("shared", "pre-install", deleteOnSuccess)).Apply()
			failing := acctest.Hook("post-install", "", rejected)
			r.Another(chartOf(hook, failing)).TryApply().FailedWith("a hook failed")
		},
		"the helm CLI, which ran it last for this release": func(r *testRelease) {
			namedRelease(r, "other", hook).Apply()
			r.CLI.Helm("install", "test", r.chartName)
			r.IfExists = ownership.IfExistsAdopt
		},
		"the resource from which the release was imported": func(r *testRelease) {
			r.Another(chartOf(hook)).Apply()
			imported, err := helm.Import(r.Context, r.Engine(), r.Spec.Release)
			require.NoError(r.t, err)
			r.Save(imported.Inventory)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, chartOf(hook))
			leave(r)
			uid := r.UID(sharedHook)
			r.SetKey("2")
			r.Apply()
			require.NotEqual(t, uid, r.UID(sharedHook))
		})
	}
}
