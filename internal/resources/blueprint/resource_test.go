package blueprint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
)

const (
	configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: a}}"
	inYAML    = `yaml = "` + configMap + `"` + "\n"
	inHCL     = `{ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "c" }, data = { key = "a" } }`
)

// withoutCluster returns a blueprint whose plans have no cluster to ask.
func withoutCluster(t *testing.T) *tftest.Instance { return tftest.Resource(t, New(), "clusters = {}") }

// withObjects returns a blueprint on a stub cluster that has a ConfigMap and a Secret.
func withObjects(t *testing.T) *tftest.Instance {
	return tftest.Resource(t, New(), tftest.NewAPIServer(t, "uid", map[string]string{
		"/api/v1/namespaces/default/configmaps/c": `{apiVersion: v1, kind: ConfigMap, data: {key: a},
			metadata: {name: c, namespace: default, uid: u1, resourceVersion: "1"}}`,
		"/api/v1/namespaces/default/secrets/s": `{apiVersion: v1, kind: Secret, data: {key: aHVudGVyMg==}, metadata: {
			name: s, namespace: default, uid: u2, labels: {app: shop, note: hunter2}, annotations: {note: hunter2}}}`,
	}).Provider())
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestValidateSources(t *testing.T) {
	r := withoutCluster(t)
	for _, arguments := range []string{
		`yaml = unknown`,
		`yaml = "a", definition = unknown`,
		`yaml_wo = "a", wo_version = "1", template_variables = {}`,
	} {
		r.Validate(arguments).Succeeded()
	}
	for arguments, want := range map[string]string{
		``:                             "set one of definition, yaml",
		`yaml = "a", kustomize = "a"`:  "kustomize and yaml are set",
		`yaml_wo = "a"`:                "Invalid yaml_wo: it needs wo_version",
		`yaml = "a", wo_version = "1"`: "Invalid wo_version: it goes with definition_wo or yaml_wo",
		`yaml = "a", checksums = {}`:   "Invalid checksums: it goes with files, not with yaml",
		`kustomize = "a", template_variables = {}`:   "it goes with yaml or yaml_wo or files, not with kustomize",
		`files = ["a"], checksums = { a = "md5:0" }`: "must be sha256: and 64 hex digits",
	} {
		r.Validate(arguments).FailedWith(want)
	}
}

func TestEverySourcePlansItsObjects(t *testing.T) {
	dir := writeFiles(t, map[string]string{"c.yaml": configMap, "kustomization.yaml": "resources: [c.yaml]"})
	for arguments, hasDigest := range map[string]bool{
		inYAML:                  false,
		"definition = " + inHCL: false,
		`wo_version = "1", definition_wo = [` + inHCL + "]":       false,
		fmt.Sprintf(`wo_version = "1", yaml_wo = %q`, configMap):  false,
		fmt.Sprintf("files = [%q]", filepath.Join(dir, "c.yaml")): true,
		fmt.Sprintf("kustomize = %q", dir):                        true,
	} {
		plan := withoutCluster(t).Plan(`namespace = "shop"` + "\n" + arguments).Succeeded()
		require.JSONEq(t, `{"ConfigMap/shop/c": "revision 1"}`, plan.Get("objects"), arguments)
		require.Equal(t, hasDigest, plan.Get("source_digest") != "null", arguments)
	}
}

func TestUnknownValuesMakeTheObjectsUnknown(t *testing.T) {
	plan := withoutCluster(t).Plan("files = [unknown]").Succeeded()
	for _, name := range []string{"objects", "results", "sensitive_results", "source_digest"} {
		require.Equal(t, tftest.Unknown, plan.Get(name), name)
	}
}

func TestPlanListsTheObjectsOfFilesWhileTheClusterIsUnknown(t *testing.T) {
	arguments := fmt.Sprintf("files = [%q]", writeFiles(t, map[string]string{"c.yaml": configMap}))
	plan := tftest.Resource(t, New(), "kubernetes = unknown").Plan(arguments).Succeeded()
	require.Equal(t, tftest.Unknown, plan.Get("objects"))
	require.Contains(t, plan.Get("changes"), "create ConfigMap/default/c")
}

func TestPlanErrorsNameTheirArgument(t *testing.T) {
	const writeOnly = `wo_version = "1", definition_wo = ` + inHCL + "\n"
	for arguments, want := range map[string]string{
		`yaml = "{"`: "Invalid yaml",
		inYAML + `outputs = { a = { object = "Secret/s", path = ".a" } }`: "Invalid outputs",
		inYAML + `wait_for = [{ object = "Secret/s", condition = "A" }]`:  "Invalid wait_for",
		inYAML + `ignore_fields = [{ object = "Secret/s", path = ".a" }]`: "Invalid ignore_fields",
		writeOnly + `outputs = { leak = { path = ".data.key" } }`:         "leak would copy a write-only value",
	} {
		withoutCluster(t).Plan(arguments).FailedWith(want)
	}
}

func TestResults(t *testing.T) {
	const outputs = `outputs = { uid = { path = ".metadata.uid" }, key = { path = ".data.key", sensitive = true } }`
	const used = `if_exists = "use"` + "\n" + outputs + "\n"
	r := withObjects(t)
	require.Equal(t, tftest.Unknown, r.Plan(used+inYAML).Succeeded().Get("results", "uid"))
	applied := r.Apply(used + inYAML).Succeeded()
	require.JSONEq(t, `{"uid": "u1"}`, applied.Get("results"))
	require.JSONEq(t, `{"key": "a"}`, applied.Get("sensitive_results"))
	r.PlanIsEmpty(used + inYAML)

	// A result stays known unless its object or its path changes.
	require.Equal(t, "u1", r.Plan(used+inYAML+"wait = false").Succeeded().Get("results", "uid"))
	for _, change := range [][2]string{{"key: a", "key: b"}, {".metadata.uid", ".metadata.name"}} {
		plan := r.Plan(strings.Replace(used+inYAML, change[0], change[1], 1)).Succeeded()
		require.Equal(t, tftest.Unknown, plan.Get("results", "uid"), change[1])
	}
}

func TestPatches(t *testing.T) {
	const rename = `patches = [{ target = { kind = "ConfigMap", name = null }
		patch = "[{op: replace, path: /metadata/name, value: renamed}]" }]`
	plan := withoutCluster(t).Plan(inYAML + rename).Succeeded()
	require.JSONEq(t, `{"ConfigMap/default/renamed": "revision 1"}`, plan.Get("objects"))
	withoutCluster(t).Plan(inYAML + strings.Replace(rename, "ConfigMap", "Secret", 1)).
		FailedWith("Invalid patches: patches[0] matches no object")
	withoutCluster(t).Plan(inYAML + strings.Replace(rename, "kind", "knd", 1)).
		FailedWith("Invalid patches: patches[0]: target has no key knd")
}

func TestAChangedPatchChangesAWriteOnlyObject(t *testing.T) {
	const arguments = `if_exists = "use", wo_version = "1", definition_wo = ` + inHCL + `
		patches = [{ target = {}, patch = "data: {key: a}" }]`
	r := withObjects(t)
	r.Apply(arguments).Succeeded()
	r.PlanIsEmpty(arguments)
	plan := r.Plan(strings.Replace(arguments, "key: a", "key: b", 1)).Succeeded()
	require.JSONEq(t, `{"ConfigMap/default/c": "revision 2"}`, plan.Get("objects"))
}

func TestImportGeneratesADefinition(t *testing.T) {
	r := withObjects(t)
	r.Import("ConfigMap/absent").FailedWith("ConfigMap/default/absent does not exist")
	r.Import("shop/web").FailedWith("the kind shop", "The import ID is Kind[.group]/[namespace/]name")
	imported := r.Import("ConfigMap/c").Succeeded()
	require.JSONEq(t, `{"apiVersion": "v1", "kind": "ConfigMap", "data": {"key": "a"},
		"metadata": {"name": "c", "namespace": "default"}}`, imported.Get("definition"))
	require.Equal(t, "true", imported.Get("own_imported_fields"))
}

func TestImportOfASecretOmitsAndIgnoresItsData(t *testing.T) {
	imported := withObjects(t).Import("Secret/s").Succeeded()
	require.NotRegexp(t, "hunter2|aHVudGVy", imported.Get())
	require.JSONEq(t, `{"app": "shop"}`, imported.Get("definition", "metadata", "labels"))
	require.Regexp(t, `\.data".*\.metadata\.annotations".*\.metadata\.labels\.note"`, imported.Get("ignore_fields"))
}

func TestMove(t *testing.T) {
	const state = `{"api_version": "v1", "kind": "Namespace", "name": "a", "apply_only": true}`
	moved := withoutCluster(t).Move("kubectl", "kubectl_manifest", state).Succeeded()
	require.Contains(t, moved.Get("objects"), "Namespace/a")
	require.Equal(t, "keep", moved.Get("on_destroy"))
	withoutCluster(t).Move("kubernetes", "kubernetes_labels", state).
		FailedWith("a kubernetes_labels does not own a whole object")
}

func TestMovedObjectThatIsNotFoundIsNotCreated(t *testing.T) {
	r := tftest.Resource(t, New(), tftest.NewAPIServer(t, "uid", nil).Provider())
	r.Move("kubectl", "kubectl_manifest", `{"api_version": "v1", "kind": "ConfigMap", "name": "c"}`).Succeeded()
	r.Refresh().Succeeded()
	r.Apply(inYAML).FailedWith("is not on this cluster")
	r.Destroy().Succeeded()
}

func TestKustomizeErrorsRepeatNoSecret(t *testing.T) {
	const (
		secret  = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  key: hunter2\n"
		asBytes = "104 117 110 116"
	)
	for name, test := range map[string]struct {
		fields string
		want   []string
	}{
		"inline patch": {
			fmt.Sprintf("patches: [{target: {kind: Secret}, patch: %q}]", secret+"---\n"+secret),
			[]string{"Multiple Strategic-Merge Patches", "kustomization.yaml:2"},
		},
		"env file": {"secretGenerator: [{name: g, envs: [env]}]", []string{"[env]", "is not UTF-8"}},
		"replacement": {
			`replacements: [{targets: [{select: {kind: Secret}, fieldPaths: [type]}],
			  source: {kind: Secret, fieldPath: stringData.key, options: {delimiter: x, index: 3}}}]`,
			[]string{"out of bounds"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := writeFiles(t, map[string]string{
				"s.yaml":             secret,
				"env":                "key=hunter2\xe9",
				"kustomization.yaml": "resources: [s.yaml]\n" + test.fields,
			})
			plan := withoutCluster(t).Plan(fmt.Sprintf("kustomize = %q", dir))
			plan.FailedWith(filepath.Base(dir)+"/kustomization.yaml", test.want...)
			require.NotRegexp(t, "hunter2|"+asBytes, plan.Errors+plan.Warnings)
		})
	}
}
