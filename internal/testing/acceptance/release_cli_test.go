package acceptance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// optionalParts are an object and a field that exist only while the value "extra" is set.
var optionalParts = []string{
	"{{ if .Values.extra }}" + acctest.ConfigMap("extra", "1") + "{{ end }}",
	"{apiVersion: v1, kind: ConfigMap, metadata: {name: growing}, " +
		"data: {always: '1' {{ if .Values.extra }}, extra: '1' {{ end }} }}",
}

func TestReleaseImport(t *testing.T) {
	t.Parallel()
	install := func(t *testing.T) *acctest.Workspace {
		w := acctest.NewWorkspace(t)
		w.Chart(acctest.NewChart("1.0.0", append(optionalParts, settings)...))
		w.Helm("install", "test", "./app", "--set", "key=theirs,extra=true")
		return w
	}
	const same = `set = [{ name = "key", value = "theirs" }, { name = "extra", value = true }]` + "\n"

	t.Run("with the same inputs creates no revision", func(t *testing.T) {
		w := install(t)
		uid := w.UID("ConfigMap/settings")
		w.Release("test", localChart+same)
		w.Run(1, "import", release, w.Expand("$NS/absent")).Has("the release $NS/absent does not exist")
		w.Run(1, "import", release, "a/b/c").Has("[cluster:][namespace/]name")
		w.Run(0, "import", release, w.Expand("$NS/test"))
		w.Apply().Lacks("forces replacement")
		require.Equal(t, 1, revisions(w))
		require.Equal(t, uid, w.UID("ConfigMap/settings"))
	})
	t.Run("from a named cluster, with other inputs", func(t *testing.T) {
		w := install(t)
		w.Provider(`clusters = { edge = { config_path = "` + w.Kubeconfig + `" } }`)
		w.Release("test", localChart+setKey("ours")+`cluster = "edge"`)
		w.Write("import.tf", "import {\nto = "+release+"\nid = \"edge:$NS/test\"\n}")
		w.Apply().Has(`- "ConfigMap/$NS/extra"`)
		require.JSONEq(t, `{"always": "1"}`, w.Field("ConfigMap/growing", ".data"))
		w.Destroy()
		require.Zero(t, revisions(w))
	})
}
