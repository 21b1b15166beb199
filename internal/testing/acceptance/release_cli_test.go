package acceptance

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// optionalParts are an object and a field that exist only while the value "extra" is set.
var optionalParts = []string{
	"{{ if .Values.extra }}" + acctest.ConfigMap("extra", "1") + "{{ end }}",
	"{apiVersion: v1, kind: ConfigMap, metadata: {name: growing}, data: {always: '1' {{ if .Values.extra }}, extra: '1' {{ end }} }}",
}

func TestHelmCLIWorksOnOurRelease(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", append(optionalParts, settings)...))
	w.Release("test", localChart+setKey("first"))
	w.Apply()
	w.Release("test", localChart+setKey("second")+`description = "by Terraform"`)
	w.Apply()
	w.Helm("list").Has("test $NS 2", "deployed app-1.0.0")
	w.Helm("history", "test").Has("superseded", "by Terraform")
	w.Helm("get", "values", "test").Has("key: second")
	w.Helm("get", "manifest", "test").Has("name: settings")

	w.Helm("rollback", "test", "1")
	require.Equal(t, "first", w.Field("ConfigMap/settings", ".data.key"))
	w.Apply().Has("upgraded or rolled back outside this resource, to revision 3", ".data.key was changed by helm")
	require.Equal(t, "second", w.Field("ConfigMap/settings", ".data.key"))

	w.Helm("upgrade", "test", "./app", "--reuse-values", "--set", "extra=true")
	w.Apply().Has("outside this resource, to revision 5", `- "ConfigMap/$NS/extra"`)
	require.Nil(t, w.Get("ConfigMap/extra"))
	require.JSONEq(t, `{"always": "1"}`, w.Field("ConfigMap/growing", ".data"))

	w.Helm("uninstall", "test")
	w.Apply().Has("release $NS/test: missing")
	require.Equal(t, 1, revision(w))

	w.Helm("upgrade", "test", "./app", "--set", "extra=true")
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/extra"))
}

func TestReleaseImport(t *testing.T) {
	install := func(t *testing.T) *acctest.Workspace {
		w := acctest.NewWorkspace(t)
		w.Chart(acctest.NewChart("1.0.0", append(optionalParts, settings)...))
		w.Helm("install", "test", "./app", "--set", "key=theirs,extra=true")
		return w
	}
	const same = `set = [{ name = "key", value = "theirs" }, { name = "extra", value = true }]` + "\n"

	t.Run("with the same inputs makes no revision", func(t *testing.T) {
		w := install(t)
		uid := w.UID("ConfigMap/settings")
		w.Release("test", localChart+same)
		w.ApplyFails().Has(`the release $NS/test already exists and is not this resource's. Import it, or set if_exists = "adopt"`)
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
	t.Run("by keep and adopt", func(t *testing.T) {
		w := install(t)
		w.Release("test", localChart+same+"if_exists = \"adopt\"\non_destroy = \"keep\"")
		w.Apply()
		w.Destroy()
		w.Helm("status", "test").Has("STATUS: deployed", "REVISION: 1")
		w.Release("test", localChart+`if_exists = "adopt"`)
		w.Apply().Has("would remove these from $NS/test: ConfigMap/$NS/extra", "would reset these in $NS/test: extra, key")
		require.Nil(t, w.Get("ConfigMap/extra"))
	})
}

func TestReleaseLeavesWhatIsNotItsOwn(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.ConfigMap("settings", "theirs"))
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Hook("pre-install", "", acctest.ConfigMap("hook", "1"))))
	w.Release("test", localChart)
	w.ApplyFails().Has("ConfigMap/$NS/settings", "already exists")
	require.Nil(t, w.Get("ConfigMap/hook"))
	require.Zero(t, revisions(w))

	// Another state wants the same release, with other values.
	w.Delete("ConfigMap/settings")
	w.Apply()
	require.NoError(t, os.Rename(w.Path("terraform.tfstate"), w.Path("first.tfstate")))
	w.Release("test", localChart+setKey("2")+`if_exists = "adopt"`)
	w.ApplyFails().Has("belongs to another resource")
	require.NoError(t, os.Rename(w.Path("first.tfstate"), w.Path("terraform.tfstate")))

	w.Helm("uninstall", "test")
	w.Helm("install", "test", "./app")
	w.Destroy().Has("no longer this resource's was left alone")
	require.NotNil(t, w.Get("ConfigMap/settings"))
}
