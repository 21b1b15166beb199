package helmrelease

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
)

// onCluster returns a resource, and the arguments that make it the release "web" in a new namespace. Its chart shows
// the value "key" in a ConfigMap.
func onCluster(t *testing.T) (_ *tftest.Instance, _ *acctest.Workspace, arguments string) {
	w := acctest.WorkspaceOn(acctest.SharedCluster(t))
	w.Chart(acctest.NewChart("1.0.0", acctest.ConfigMap("settings", "{{ .Values.key }}")))
	r := tftest.Resource(t, New(), fmt.Sprintf("kubernetes = { config_path = %q }", w.Kubeconfig))
	return r, w, fmt.Sprintf(`name = "web", namespace = %q, chart = %q`, w.Namespace, w.Path("app"))
}

func moveAndRefresh(r *tftest.Instance, w *acctest.Workspace) {
	r.Move("helm", "helm_release", w.Expand(`{"name": "web", "namespace": "$NS"}`)).Succeeded()
	r.Refresh().Succeeded()
}

func TestMovedReleaseThatIsNotFoundIsNotInstalled(t *testing.T) {
	r, w, arguments := onCluster(t)
	moveAndRefresh(r, w)
	require.Contains(t, r.Plan(arguments).Succeeded().Warnings, "is not on this cluster")
	r.Apply(arguments).FailedWith("is not on this cluster", "helm_driver", "context", "remove the resource from state")
	require.Nil(t, w.Get("ConfigMap/settings"))
	require.Contains(t, r.Destroy().Succeeded().Warnings, "nothing was uninstalled")
}

func TestMovedReleaseIsFoundOnceItsHistoryIsInSecrets(t *testing.T) {
	r, w, arguments := onCluster(t)
	install := w.HelmCommand("install", "web", "./app")
	install.Env = append(install.Env, "HELM_DRIVER=configmap")
	require.NoError(t, install.Run())
	moveAndRefresh(r, w)
	r.Apply(arguments).FailedWith("helm_driver")

	stored := w.Get("ConfigMap/sh.helm.release.v1.web.v1")
	secret, err := json.Marshal(map[string]any{
		"apiVersion": "v1",
		"kind":       "Secret",
		"type":       "helm.sh/release.v1",
		"metadata":   map[string]any{"name": stored.GetName(), "labels": stored.GetLabels()},
		"stringData": stored.Object["data"],
	})
	require.NoError(t, err)
	w.Create(string(secret))
	r.Refresh().Succeeded()
	require.NotEqual(t, tftest.Unknown, r.Plan(arguments).Succeeded().Get("objects"), "the cluster is not confirmed")
	require.Equal(t, "1", r.Apply(arguments).Succeeded().Get("metadata", "revision"))
}

func TestMoveWarnsOfWhatWouldChange(t *testing.T) {
	r, w, arguments := onCluster(t)
	w.Helm("install", "web", "./app", "--set", "key=true")
	moveAndRefresh(r, w)
	same := r.Plan(arguments + `, atomic = true, set = [{ name = "key", value = "true" }]`).Succeeded()
	require.Empty(t, same.Warnings)

	arguments += `, atomic = true, wait = false, set = [{ name = "key", value = "true", type = "literal" }]`
	warnings := r.Plan(arguments).Succeeded().Warnings
	require.Contains(t, warnings, w.Expand("The apply would change these in $NS/web: key."))
	require.Contains(t, warnings, "atomic does not turn on wait")
}

const keyOutput = `, outputs = { key = { path = ".data.key" } }`

func TestOutputsOfAReleaseWithSensitiveValuesAreSensitive(t *testing.T) {
	r, _, arguments := onCluster(t)
	arguments += keyOutput
	r.Apply(arguments + `, set = [{ name = "key", value = "plain" }]`).Succeeded()
	arguments += `, set_sensitive = [{ name = "key", value = "hunter2" }]`
	applied := r.Apply(arguments).Succeeded()
	require.Equal(t, "{}", applied.Get("results"))
	require.Equal(t, "hunter2", applied.Get("sensitive_results", "key"))
	r.PlanIsEmpty(arguments)
}

func TestRefreshAfterAFailedUpgradeStoresNoWriteOnlyValue(t *testing.T) {
	r, w, arguments := onCluster(t)
	r.Apply(arguments + keyOutput + `, set = [{ name = "key", value = "plain" }]`).Succeeded()
	beforeKill := *r

	w.Chart(acctest.NewChart("1.0.0", acctest.ConfigMap("settings", "{{ .Values.key }}"),
		acctest.Hook("post-upgrade", "", acctest.ConfigMap("Invalid_Name", "1"))))
	r.Apply(arguments + `, set_wo = [{ name = "key", value = "hunter2" }]`).FailedWith("Invalid_Name")
	require.Equal(t, "hunter2", w.Field("ConfigMap/settings", ".data.key"))
	for _, instance := range []*tftest.Instance{r, &beforeKill} {
		require.Equal(t, "plain", instance.Refresh().Succeeded().Get("results", "key"))
	}
}
