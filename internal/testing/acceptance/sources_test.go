package acceptance

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestYAMLAsPeopleWriteIt(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("test.yaml", "\ufeff"+strings.ReplaceAll(`---   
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
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: `+acctest.FreeSchema+`}}]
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
`, "\n", "\r\n"))
	w.Resource("test", `yaml = file("test.yaml")`)
	w.Apply()
	require.JSONEq(t, `{"on": "push", "answer": "no", "mode": 420}`, w.Field(widget, ".spec.tagged"))
	require.JSONEq(t, `{"on": "push", "answer": "no", "mode": 384}`, w.Field(widget, ".spec.merged"))
	require.Equal(t, "next\u0085line \x7f \U0001F600 <&>", w.Field(widget, ".spec.text"))
}

func TestExportedObjectApplies(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.Deployment("web", 0, image))
	exported, err := w.Get(web).MarshalJSON()
	require.NoError(t, err)
	w.Delete(web)
	w.Blueprint("test", "", string(exported))
	w.Apply()
	require.Equal(t, acctest.Image, w.Field(web, container+".image"))
}

func TestFoldersGlobsAndURLs(t *testing.T) {
	w := acctest.NewWorkspace(t)
	remote := acctest.ConfigMap("remote", "{{ value }}")
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(rw, remote) }))
	defer server.Close()
	w.Write("folder/below/a.yml", acctest.ConfigMap("a", "{{ value }}"))
	w.Write("b-1.yaml", acctest.ConfigMap("b", "{{ value }}"))
	w.Resource("test", fmt.Sprintf(`
		files              = ["folder", "b-*.yaml", %[1]q]
		checksums          = { %[1]q = "sha256:%x" }
		template_variables = { value = "say \"hi\"\nkind: Secret" }`, server.URL, sha256.Sum256([]byte(remote))))
	w.Apply()
	for _, name := range []string{"a", "b", "remote"} {
		require.Equal(t, "say \"hi\"\nkind: Secret", w.Field("ConfigMap/"+name, ".data.key"))
	}
}

func TestKustomize(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("base/kustomization.yaml", "resources: [web.yaml]")
	w.Write("base/web.yaml", acctest.Deployment("web", 0, image+", envFrom: [{configMapRef: {name: settings}}]"))
	w.Resource("test", `kustomize = "overlay"`)
	for _, value := range []string{"one", "two"} {
		w.Write("overlay/kustomization.yaml", "{resources: [../base], configMapGenerator: [{name: settings, literals: [key="+value+"]}]}")
		w.Apply()
		require.Equal(t, value, w.Field("ConfigMap/"+w.Field(web, container+".envFrom[0].configMapRef.name"), ".data.key"))
		require.Len(t, w.List("ConfigMap", "kubewright.io/owner"), 1)
	}
}

func TestBadInputWritesAndPrunesNothing(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1"))
	w.Apply()
	proxy.Requests()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()

	for document, message := range map[string]string{
		"kind: [ConfigMap":                              "test.yaml:4:",
		"{apiVersion: v1, kind: ConfigMap}":             "test.yaml:3: the object has no metadata.name",
		"{apiVersion: v1, metadata: {name: b}}":         "test.yaml:3: the object has no kind",
		"data: {}\ndata: {}":                            `test.yaml:4: duplicate key "data"`,
		acctest.ConfigMap("a, namespace: $NS", "again"): "test.yaml:3: duplicate object: ConfigMap/$NS/a is declared at test.yaml:1 too",
		acctest.ConfigMap("b", "{{ typo }}"):            "test.yaml:3: {{ typo }} has no value in template_variables",
	} {
		w.Blueprint("test", "template_variables = {}", acctest.ConfigMap("a", "2"), document)
		w.ApplyFails().Has(message)
	}
	w.Write("test.yaml", acctest.ConfigMap("a", "2"))
	for arguments, message := range map[string]string{
		`files = ["test.yaml", "absent.yaml"]`:           "absent.yaml: no such file",
		`files = ["test.yaml", "` + server.URL + `/b"]`:  "/b: the server answered 404",
		`files = [file("test.yaml")]`:                    "For the text of a manifest, use yaml",
		`kustomize = "absent"`:                           "absent: no such file",
		`yaml = ""`:                                      "yaml: there are no objects in it",
		`definition = [{ apiVersion = "v1" }]`:           "definition[0]: the object has no kind",
		``:                                               "set one of definition, yaml",
		"yaml = \"a\"\nkustomize = \"b\"":                "kustomize and yaml are set",
		`yaml_wo = "a"`:                                  "it needs wo_version",
		"kustomize = \"a\"\ntemplate_variables = {}":     "it goes with yaml or yaml_wo or files, not with kustomize",
		"files = [\"test.yaml\"]\nwait_for = [{}]":       "No attribute specified",
		"files = [\"test.yaml\"]\nif_exists = \"force\"": "value must be one of",

		"files = [\"test.yaml\"]\nignore_fields = [{ path = \"spec.replicas\" }]":               "it must start with a dot",
		"files = [\"test.yaml\"]\nwait_for = [{ object = \"ConfigMap/z\", condition = \"X\" }]": "ConfigMap/z is not one of this resource's objects",
	} {
		w.Resource("test", arguments)
		w.ApplyFails().Has(message)
	}
	require.Empty(t, proxy.Writes())
}

func TestSourceChangesBetweenPlanAndApply(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	// Neither a Secret's content nor anything beside a kind of unknown scope shows in `objects`.
	for _, document := range []string{acctest.ConfigMap("c", "VALUE"), acctest.Secret("s", "VALUE"), acctest.Widget("w", "{key: VALUE}")} {
		w.Blueprint("test", "", document)
		w.Plan("-out", "plan")
		w.Write("test.yaml", strings.Replace(document, "VALUE", "unreviewed", 1))
		w.ApplyFails("plan").Has("source_digest")
	}
	w.Plan("-out", "plan")
	require.NoError(t, os.Remove(w.Path("test.yaml")))
	w.ApplyFails("plan").Has("test.yaml: no such file")
	require.Empty(t, proxy.Writes())
}
