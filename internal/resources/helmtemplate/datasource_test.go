package helmtemplate

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
)

// read renders a chart in a folder, with a provider that has no cluster.
func read(t *testing.T, chart acctest.Chart, arguments string) tftest.Result {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, chart.Folder()))
	arguments = fmt.Sprintf("name = \"web\", chart = %q\n%s", filepath.Join(dir, chart.Name), arguments)
	return tftest.DataSource(t, New(), "clusters = {}").Read(arguments)
}

func TestRendersLikeHelmTemplate(t *testing.T) {
	hook := acctest.Hook("pre-install", "", acctest.ConfigMap("hook", "1"))
	test := acctest.Hook("test", "", acctest.ConfigMap("test", "1"))
	chart := acctest.NewChart("1.2.3", acctest.ConfigMap("a", "{{ .Values.key }}"), hook, test).
		With("templates/NOTES.txt", "{{ .Release.Namespace }}/{{ .Release.Name }}").
		With("crds/a.yaml", "# no CRD yet")
	first := "---\n# Source: app/templates/0.yaml\n" + acctest.ConfigMap("a", "set") + "\n"
	second := "---\n# Source: app/templates/1.yaml\n" + hook + "\n"
	third := "---\n# Source: app/templates/2.yaml\n" + test + "\n"
	const arguments = `namespace = "shop", set = [{ name = "key", value = "set" }]` + "\n"

	result := read(t, chart, arguments).Succeeded()
	require.Equal(t, first+second+third, result.Get("manifest"))
	require.Equal(t, second, result.Get("manifests", "templates/1.yaml"))
	require.JSONEq(t, `["# no CRD yet"]`, result.Get("crds"))
	require.Equal(t, "shop/web", result.Get("notes"))
	require.Equal(t, "1.2.3", result.Get("version"))

	require.Equal(t, first+second, read(t, chart, arguments+"skip_tests = true").Succeeded().Get("manifest"))
	require.Equal(t, first, read(t, chart, arguments+"disable_webhooks = true").Succeeded().Get("manifest"))
}

func TestCapabilities(t *testing.T) {
	chart := acctest.NewChart("1.0.0").With("Chart.yaml", `kubeVersion: "<1.31.0"`).With("templates/NOTES.txt",
		`{{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "a.test/v1" }} {{ .Release.IsUpgrade }}`)
	require.Equal(t, "v1.34.0 false false", read(t, chart, "").Succeeded().Get("notes"))
	result := read(t, chart, `kube_version = "1.30.2", api_versions = ["a.test/v1"], is_upgrade = true`)
	require.Equal(t, "v1.30.2 true true", result.Succeeded().Get("notes"))
	read(t, chart, `kube_version = "1.31.0"`).FailedWith("Invalid kube_version", "needs Kubernetes <1.31.0")
	read(t, chart, `kube_version = "new"`).FailedWith("Invalid kube_version", "must be a Kubernetes version")
}

func TestPostRendererAndPatches(t *testing.T) {
	result := read(t, acctest.NewChart("1.0.0", acctest.ConfigMap("a", "1")), `
		postrender = { binary_path = "sed", args = ["/^#/d"] }
		patches    = [{ target = { name = "a" }, patch = "data: {key: patched}" }]`)
	require.Contains(t, result.Succeeded().Get("manifests", unknownTemplate), "key: patched")
}

func TestErrorsRepeatNoValue(t *testing.T) {
	chart := acctest.NewChart("1.0.0", `{{ fail (print "refused " .Values.key) }}`)
	result := read(t, chart, `set_sensitive = [{ name = "key", value = "hunter2" }]`)
	result.FailedWith("app/templates/0.yaml", "refused (the value of key)")
}

func TestVerify(t *testing.T) {
	chart := acctest.NewChart("1.0.0", acctest.ConfigMap("a", "1"))
	publisher := acctest.NewSigner(t)
	server := acctest.NewChartServer(t, false)
	server.PublishSigned(chart, publisher.Sign(chart))
	withKeyOf := func(signer acctest.Signer) string {
		return fmt.Sprintf(`name = "web", repository = %q, chart = "app", keyring = %q`, server.URL, signer.Keyring())
	}
	d := tftest.DataSource(t, New(), "clusters = {}")
	require.Contains(t, d.Read(withKeyOf(publisher)+", verify = true").Succeeded().Get("manifest"), "ConfigMap")
	d.Read(withKeyOf(acctest.NewSigner(t)) + ", verify = true").FailedWith("keyring")
}

func TestUnknownRegistries(t *testing.T) {
	tftest.DataSource(t, New(), "registries = unknown").Read(`name = "web", chart = "oci://charts.test/app"`).
		FailedWith("not known until apply. Add depends_on")
}
