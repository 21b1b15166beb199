package helm_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

var withWorkload = withExtras.
	With("templates/web.yaml", acctest.Deployment("web", 0, image)).
	With("templates/hook.yaml", acctest.Hook("pre-install,pre-upgrade", "", acctest.ConfigMap("hook", "1")))

// Helm4 runs the Helm 4 CLI, which must succeed, and returns its output.
func (r *testRelease) Helm4(args ...string) string {
	r.t.Helper()
	cmd := r.CLI.HelmCommand(args...)
	cmd.Path, cmd.Err = exec.LookPath("helm-4")
	text, err := cmd.CombinedOutput()
	require.NoError(r.t, err, string(text))
	return string(text)
}

// importRelease replaces the state with that of an import.
func (r *testRelease) importRelease() {
	r.t.Helper()
	outcome, err := helm.Import(r.Context, r.Engine(), r.Spec.Release)
	require.NoError(r.t, err)
	r.Save(outcome.Inventory)
	r.Revision = outcome.Revision
}

func (r *testRelease) requireNoExtras() {
	r.t.Helper()
	require.Nil(r.t, r.Get("ConfigMap/extra"))
	require.JSONEq(r.t, `{"always": "1"}`, r.Field("ConfigMap/growing", ".data"))
}

func TestHelm4WorksOnTheRelease(t *testing.T) {
	r := newRelease(t, withWorkload)
	r.SetKey("first")
	r.Apply()
	r.Spec.Values = chart.Values{"key": "second", "extra": true}
	r.Apply()
	require.Regexp(t, r.Expand(`test\s+$NS\s+2\s.*deployed\s+app-1.0.0`), r.Helm4("list"))

	r.Helm4("rollback", "test", "1")
	require.Equal(t, "first", r.Key())
	r.requireNoExtras()
	r.Apply().Has("outside this resource, to revision 3", ".data.key was changed by helm")
	require.Equal(t, "second", r.Key())

	r.Helm4("upgrade", "test", "./app", "--set", "key=third")
	require.Equal(t, "third", r.Key())
	r.requireNoExtras()
	r.SetKey("fourth")
	r.Apply().Has("outside this resource, to revision 5")

	r.Helm4("upgrade", "test", "./app", "--set", "key=fifth,extra=true", "--server-side=true", "--force-conflicts")
	r.Apply().Has("outside this resource, to revision 7")
	require.Equal(t, "fourth", r.Key())
	r.requireNoExtras()

	r.Helm4("uninstall", "test")
	require.Nil(t, r.Get("ConfigMap/settings"))
	require.Zero(t, r.Revisions())
	r.Apply().Has("release $NS/test: missing")
}

// installedByHelm4 returns an imported release that has two server-side applied revisions.
func installedByHelm4(t *testing.T) *testRelease {
	r := newRelease(t, withWorkload)
	r.Helm4("install", "test", "./app", "--set", "key=first")
	r.Helm4("upgrade", "test", "./app", "--set", "key=second,extra=true")
	require.Contains(t, r.Helm4("get", "metadata", "test"), "APPLY_METHOD: server-side apply")
	r.importRelease()
	require.Equal(t, helm.Revision{Number: 2, Status: "deployed", Chart: "app", Version: "1.0.0"}, r.Revision)
	return r
}

func TestUpgradeAReleaseOfHelm4(t *testing.T) {
	r := installedByHelm4(t)
	workload := r.Field("Deployment/web", ".spec")
	r.SetKey("ours")
	r.requirePlanned(r.Apply(), "delete ConfigMap/$NS/extra")
	require.Equal(t, 3, r.Revision.Number)
	require.Equal(t, "ours", r.Key())
	r.requireNoExtras()

	r.Helm4("rollback", "test", "1")
	require.Equal(t, "first", r.Key())
	require.JSONEq(t, workload, r.Field("Deployment/web", ".spec"))
	r.Destroy()
	require.Nil(t, r.Get("ConfigMap/settings"))
	require.Zero(t, r.Revisions())
}

func TestTakeOverAReleaseOfHelm4(t *testing.T) {
	r := installedByHelm4(t)
	workload := r.Field("Deployment/web", ".spec")
	r.Spec.Values = chart.Values{"key": "second", "extra": true}
	r.Apply()
	require.Equal(t, 2, r.Revision.Number)
	require.JSONEq(t, workload, r.Field("Deployment/web", ".spec"))

	r.Helm4("upgrade", "test", "./app", "--set", "key=third")
	require.Equal(t, "third", r.Key())
	r.requireNoExtras()
}

func TestImportOfAnUnchangedReleaseChangesNothing(t *testing.T) {
	const web = "Deployment/web"
	sized := acctest.Deployment("web", 0, `image: a, env: [{name: A, value: "{{ .Values.size }}"}]`)
	r := newRelease(t, chartOf(acctest.Secret("s", "{{ randAlpha 16 }}"), sized))
	r.CLI.Write("values.yaml", "size: 86400000")
	r.Helm4("install", "test", "./app", "--values", "values.yaml")
	password := r.Field("Secret/s", ".data.key")
	template := r.Field(web, ".spec.template")
	r.importRelease()

	r.Spec.Values = chart.Values{"size": int64(1)}
	r.TryPlan().Has("will be upgraded", "will replace pods", "Secret/$NS/s: .data.key").Lacks(password)

	r.Spec.Values = chart.Values{"size": int64(86400000)}
	require.Empty(t, r.TryPlan().Warnings)
	r.Edit(web, "{spec: {template: {spec: {containers: [{name: app, image: hotfix}]}}}}")
	r.Apply().Has("will replace pods", ".containers[0].image").Lacks("will be upgraded", "Secret")
	require.Equal(t, 1, r.Revision.Number)
	require.Equal(t, password, r.Field("Secret/s", ".data.key"))
	require.Equal(t, template, r.Field(web, ".spec.template"))
}
