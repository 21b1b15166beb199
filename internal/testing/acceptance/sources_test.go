package acceptance

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// untidyYAML has the quirks of published manifests: empty documents, a status, nulls, anchors and escapes.
const untidyYAML = `---   
# only a comment
--- 
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.$NS.test
  creationTimestamp: null
spec:
  group: $NS.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: ` + acctest.FreeSchema + `}}]
status:
  acceptedNames: {kind: "", plural: ""}
  conditions: []
  storedVersions: []
---
apiVersion: $NS.test/v1
kind: Widget
metadata: {name: w}
spec:
  base: &base {on: push, answer: "no", mode: 0644}
  merged: {<<: *base, mode: 0600}
  tagged: {!!merge <<: *base}
  text: "next\x85line \x7f \U0001F600 <&>"
`

func TestEverySourceApplies(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("untidy.yaml", "\ufeff"+strings.ReplaceAll(untidyYAML, "\n", "\r\n"))
	w.BlueprintWith("untidy", `yaml = file("untidy.yaml")`)
	declareExportedDeployment(t, w)
	declareFolderGlobAndURL(t, w)
	w.Apply()

	require.JSONEq(t, `{"on": "push", "answer": "no", "mode": 420}`, w.Field(widget, ".spec.tagged"))
	require.JSONEq(t, `{"on": "push", "answer": "no", "mode": 384}`, w.Field(widget, ".spec.merged"))
	require.Equal(t, "next\u0085line \x7f \U0001F600 <&>", w.Field(widget, ".spec.text"))
	require.Equal(t, acctest.Image, w.Field(web, container+".image"))
	for _, name := range []string{"a", "b", "remote"} {
		require.Equal(t, "say \"hi\"\nkind: Secret", w.Field("ConfigMap/"+name, ".data.key"))
	}
}

// declareExportedDeployment declares an object exactly as the API server returned it.
func declareExportedDeployment(t *testing.T, w *acctest.Workspace) {
	w.Create(acctest.Deployment("web", 0, image))
	exported, err := w.Get(web).MarshalJSON()
	require.NoError(t, err)
	w.Delete(web)
	w.Blueprint("exported", "", string(exported))
}

func declareFolderGlobAndURL(t *testing.T, w *acctest.Workspace) {
	remote := acctest.ConfigMap("remote", "{{ value }}")
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(rw, remote)
	}))
	t.Cleanup(server.Close)
	w.Write("folder/below/a.yml", acctest.ConfigMap("a", "{{ value }}"))
	w.Write("b-1.yaml", acctest.ConfigMap("b", "{{ value }}"))
	w.BlueprintWith("files", fmt.Sprintf(`
		files              = ["folder", "b-*.yaml", %[1]q]
		checksums          = { %[1]q = "sha256:%x" }
		template_variables = { value = "say \"hi\"\nkind: Secret" }`, server.URL, sha256.Sum256([]byte(remote))))
}

func TestKustomize(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("base/kustomization.yaml", "resources: [web.yaml]")
	w.Write("base/web.yaml", acctest.Deployment("web", 0, image+", envFrom: [{configMapRef: {name: settings}}]"))
	w.BlueprintWith("test", `kustomize = "overlay"`)
	for _, value := range []string{"one", "two"} {
		w.Write("overlay/kustomization.yaml",
			"{resources: [../base], configMapGenerator: [{name: settings, literals: [key="+value+"]}]}")
		w.Apply()
		generated := w.Field(web, container+".envFrom[0].configMapRef.name")
		require.Equal(t, value, w.Field("ConfigMap/"+generated, ".data.key"))
		require.Len(t, w.List("ConfigMap", "kubewright.io/owner"), 1)
	}
}

// requireEachFails declares a blueprint for each set of arguments, and expects every message from one apply.
func requireEachFails(w *acctest.Workspace, messages map[string]string) acctest.Output {
	var names []string
	for arguments := range messages {
		name := fmt.Sprint("invalid", len(names))
		names = append(names, name)
		w.BlueprintWith(name, arguments)
	}
	output := w.ApplyFails().Has(slices.Collect(maps.Values(messages))...)
	for _, name := range names {
		w.Remove(name)
	}
	return output
}

func TestBadInputWritesAndPrunesNothing(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1"))
	w.Apply()
	proxy.Requests()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	w.Write("good.yaml", acctest.ConfigMap("c", "1"))
	w.Write("twice.yaml", acctest.ConfigMap("c", "1")+"\n---\n"+acctest.ConfigMap("c, namespace: $NS", "2"))
	const good = `files = ["good.yaml"]` + "\n"
	w.Blueprint("test", "", acctest.ConfigMap("a", "2"), "kind: [ConfigMap")

	// These fail validation, so Terraform does not go on to plan.
	requireEachFails(w, map[string]string{
		``:                                "set one of definition, yaml",
		`files = [file("twice.yaml")]`:    "To pass the text of a manifest, use the yaml",
		"yaml = \"a\"\nkustomize = \"b\"": "kustomize and yaml are set",
		`yaml_wo = "a"`:                   "it needs wo_version",
		"kustomize = \"a\"\ntemplate_variables = {}": "it goes with yaml or yaml_wo or files, not with kustomize",
		good + `wait_for = [{}]`:                     "No attribute specified",
		good + `if_exists = "force"`:                 "value must be one of",

		good + `ignore_fields = [{ path = "spec.replicas" }]`: "it must start with a dot",
	})
	const waitForUndeclared = `wait_for = [{ object = "ConfigMap/z", condition = "X" }]`
	requireEachFails(w, map[string]string{
		`files = ["good.yaml", "absent.yaml"]`:          "absent.yaml: no such file",
		`files = ["good.yaml", "` + server.URL + `/b"]`: "/b: the server answered 404",
		`kustomize = "absent"`:                          "absent: no such file",
		`yaml = ""`:                                     "yaml: there are no objects in it",
		`definition = [{ apiVersion = "v1" }]`:          "definition[0]: the object has no kind",
		good + waitForUndeclared:                        "ConfigMap/z is not one of this resource's objects",

		`files = ["twice.yaml"]`: "twice.yaml:3: duplicate object: ConfigMap/$NS/c is declared at twice.yaml:1 too",
	}).Has("test.yaml:4:")
	require.Empty(t, proxy.Writes())
}

func TestSourceChangesBetweenPlanAndApply(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	// The change shows in `objects` only for the ConfigMap: a Secret's data is hidden, and so is an unknown kind.
	documents := map[string]string{
		"config_map":   acctest.ConfigMap("c", "VALUE"),
		"secret":       acctest.Secret("s", "VALUE"),
		"unknown_kind": acctest.Widget("w", "{key: VALUE}"),
	}
	for name, document := range documents {
		w.Blueprint(name, "", document)
	}
	w.Blueprint("removed", "", acctest.ConfigMap("removed", "1"))
	w.Plan("-out", "plan")

	for name, document := range documents {
		w.Write(name+".yaml", strings.Replace(document, "VALUE", "unreviewed", 1))
	}
	require.NoError(t, os.Remove(w.Path("removed.yaml")))
	output := w.ApplyFails("plan").Has("removed.yaml: no such file")
	require.Equal(t, len(documents), strings.Count(output.Text, ".source_digest"), output.Text)
	require.Empty(t, proxy.Writes())
}
