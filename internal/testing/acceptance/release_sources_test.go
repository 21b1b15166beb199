package acceptance

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// versioned returns a chart that writes its version to a ConfigMap named after the release.
func versioned(version string) acctest.Chart {
	return acctest.NewChart(version, `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"},
		data: {key: "{{ .Chart.Version }}"}}`)
}

func loginTo(url, password, ca string) string {
	return fmt.Sprintf("{ url = %q, username = %q, password = %q, ca_certificate = %q }", url, acctest.ChartUser,
		acctest.SavedOnWindows(password), acctest.SavedOnWindows(ca))
}

func TestChartsFromEverySource(t *testing.T) {
	w := acctest.NewWorkspace(t)
	server := acctest.NewChartServer(t, true)
	server.Publish(versioned("1.0.0"), versioned("1.1.0"), versioned("2.0.0"))
	server.RequirePassword(marker)
	w.ProviderWith("registries = [" + loginTo(server.URL, marker, server.CA) + "]")
	require.NoError(t, os.WriteFile(w.Path("app.tgz"), versioned("0.1.0").Archive(t), 0o600))
	dependencies := fmt.Sprintf("dependencies: [{name: app, version: ~1.0, repository: %q}]", server.OCI)
	w.Chart(acctest.NewChart("0.0.1").Named("parent").With("Chart.yaml", dependencies))

	releases := map[string]struct{ arguments, want string }{
		"archive":    {`chart = "app.tgz"`, "0.1.0"},
		"dependency": {`chart = "parent"`, "1.0.0"},
		"url":        {fmt.Sprintf(`chart = "%s/archives/app-1.1.0.tgz"`, server.URL), "1.1.0"},
		"newest":     {fmt.Sprintf("repository = %q\nchart = \"app\"", server.URL), "2.0.0"},
		"constraint": {fmt.Sprintf("repository = %q\nchart = \"app\"\nversion = \"^1\"", server.OCI), "1.1.0"},
		"pinned":     {fmt.Sprintf("chart = \"%s/app\"\nversion = \"1.0.0\"", server.OCI), "1.0.0"},
	}
	for name, r := range releases {
		w.Release(name, r.arguments)
	}
	w.Apply()
	for name, r := range releases {
		require.Equal(t, r.want, w.Field("ConfigMap/"+name, ".data.key"), name)
	}
	require.NoDirExists(t, w.Path("parent/charts"))
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))

	server.Publish(versioned("1.2.0"), versioned("2.1.0"))
	w.Apply().Has(`version = "1.1.0" -> "1.2.0"`, `version = "2.0.0" -> "2.1.0"`, "0 to add, 2 to change")
}

func TestRegistryPasswordRotates(t *testing.T) {
	w := acctest.NewWorkspace(t)
	server := acctest.NewChartServer(t, true)
	server.Publish(versioned("1.0.0"), versioned("2.0.0"))
	server.RequirePassword(marker + "-old")
	// The first password is not known until apply, so the first plan cannot download the chart.
	w.Write("password.tf", fmt.Sprintf(`resource "terraform_data" "password" { input = sensitive(%q) }`, marker+"-old"))
	w.ProviderWith(fmt.Sprintf(
		"registries = [{ url = %q, username = %q, password = terraform_data.password.output, ca_certificate = %q }]",
		server.OCI, acctest.ChartUser, server.CA))
	w.Release("test", fmt.Sprintf("chart = \"%s/app\"\nversion = \"1.0.0\"", server.OCI))
	w.Apply()
	require.Equal(t, "1.0.0", w.Field("ConfigMap/test", ".data.key"))

	server.RequirePassword(marker + "-new")
	w.Release("test", fmt.Sprintf("chart = \"%s/app\"\nversion = \"2.0.0\"", server.OCI))
	w.PlanFails().Has("401 Unauthorized", "Check the login for "+server.OCI).Lacks(markerForms...)
	w.ProviderWith("registries = [" + loginTo(server.OCI, marker+"-new", server.CA) + "]")
	w.Apply()
	require.Equal(t, "2.0.0", w.Field("ConfigMap/test", ".data.key"))

	server.Close()
	w.Run(0, "plan", "-detailed-exitcode").Has("Cannot check the chart for changes", "connection refused")
	w.Edit("ConfigMap/test", "{data: {key: edited}}")
	w.ApplyFails().Has("connection refused")
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/test"))
}
