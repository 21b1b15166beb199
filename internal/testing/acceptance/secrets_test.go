package acceptance

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const marker = "MARKER-7f3a9c"

var markerForms = formsOf(marker)

// formsOf returns a text and its base64 encodings. Inside a longer text, the encoding depends on its offset.
func formsOf(text string) []string {
	forms := []string{text}
	for skipped := range 3 {
		rest := text[skipped:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
	}
	return forms
}

func withMarker(w *acctest.Workspace, suffix string) {
	w.Env = []string{"TF_VAR_secret=" + marker + suffix, "TF_LOG=DEBUG", "TF_LOG_PATH=" + w.Path("debug.log")}
}

func requireNoMarker(t *testing.T, where, text string) {
	t.Helper()
	require.NotEmpty(t, text, where)
	for _, form := range markerForms {
		require.NotContains(t, text, form, where)
	}
}

func TestSensitiveValuesAreNeverPrinted(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", `{type: object, properties: {spec: {type: object, properties: {
		password: {type: string, pattern: "[0-9]$"},
		tokens: {type: array, x-kubernetes-list-type: set, items: {type: string}}}}}}`))
	w.Webhook("secrets", func(u *unstructured.Unstructured) acctest.Admission {
		text := object.SecretData(u)["key"]
		if strings.HasSuffix(text, "9") {
			return acctest.Admission{Denial: "weak: " + text + " " + object.String(u.Object, "data", "key")}
		}
		return acctest.Admission{}
	})
	w.Write("variables.tf", `variable "secret" { sensitive = true }`)
	w.Blueprint("test", `template_variables = { secret = var.secret }
		outputs = { key = { object = "Secret/s", path = ".data.key" } }`,
		acctest.Secret("s", "{{ secret }}"),
		acctest.Widget("w", `{password: "{{ secret }}", tokens: ["{{ secret }}"]}`),
		acctest.Job("j", "echo {{ secret }}", "suspend: true"))

	withMarker(w, "-1")
	w.Apply().Lacks(markerForms...)
	require.Equal(t, marker+"-1", w.State("test").Attributes.SensitiveResults["key"])
	require.Empty(t, w.State("test").Attributes.Results)

	withMarker(w, "-2")
	w.Edit(widget, "{spec: {password: '0', tokens: []}}")
	w.Apply().Has(".spec.password was changed", ".spec.tokens", "recreated").Lacks(markerForms...)

	withMarker(w, "-9")
	w.ApplyFails().Has("weak: (hidden) (hidden)").Lacks(markerForms...)
	withMarker(w, "-invalid")
	w.ApplyFails().Has("spec.password in body should match").Lacks(markerForms...)
	w.Destroy().Lacks(markerForms...)
	requireNoMarker(t, "the debug log", w.Read("debug.log"))
}

// declareWriteOnly writes the blueprints "yaml" and "definition". Each has a Secret with its own name.
func declareWriteOnly(w *acctest.Workspace, arguments string) {
	arguments = "\nshow_values = true\n" + arguments
	documents := acctest.Secret("yaml", "${var.secret}") + "\n---\n" +
		acctest.Deployment("web", 0, "image: x, env: [{name: '${var.secret}'}]")
	w.BlueprintWith("yaml", "yaml_wo = <<-END\n"+documents+"\nEND"+strings.ReplaceAll(arguments, "$NAME", "yaml"))
	w.BlueprintWith("definition", `definition_wo = {
		  apiVersion = "v1"
		  kind       = "Secret"
		  metadata   = { name = "definition" }
		  stringData = { key = var.secret }
		}`+strings.ReplaceAll(arguments, "$NAME", "definition"))
}

func TestWriteOnly(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("variables.tf", "variable \"secret\" {\ntype = string\nephemeral = true\n}")
	requireSecrets := func(suffix string) {
		t.Helper()
		require.Equal(t, marker+suffix, w.Field("Secret/yaml", ".data.key"))
		require.Equal(t, marker+suffix, w.Field("Secret/definition", ".data.key"))
	}

	withMarker(w, "-1")
	declareWriteOnly(w, "wo_version = 1")
	w.Plan("-out", "plan").
		Has(`"Secret/$NS/yaml" = "revision 1"`, `"Secret/$NS/definition" = "revision 1"`).
		Lacks(markerForms...)
	requireNoMarker(t, "the saved plan", unzip(t, w.Path("plan")))
	withMarker(w, "-2") // An ephemeral value may differ between plan and apply.
	w.Apply("plan")
	requireSecrets("-2")

	withMarker(w, "-3")
	declareWriteOnly(w, "wo_version = 1\non_destroy = \"keep\"")
	w.Apply()
	requireSecrets("-2")

	declareWriteOnly(w, "wo_version = 2")
	w.Apply().Has(`/yaml" = "revision 1" -> "revision 2"`, `/definition" = "revision 1" -> "revision 2"`)
	requireSecrets("-3")

	w.Edit("Secret/yaml", "{stringData: {key: tampered}}")
	w.Edit("Secret/definition", "{stringData: {key: tampered}}")
	w.Apply().Has("/yaml: .data.key was changed", "/definition: .data.key was changed")
	requireSecrets("-3")

	requireCleanState(t, w)
	requireNoMarker(t, "the debug log", w.Read("debug.log"))

	declareWriteOnly(w, `wo_version = 2
		outputs = { $NAME = { object = "Secret/$NAME", path = ".data.key" } }`)
	w.PlanFails().Has(
		"yaml would copy a write-only value into state",
		"definition would copy a write-only value into state")
}

func unzip(t *testing.T, path string) string {
	t.Helper()
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer archive.Close()
	var all strings.Builder
	for _, file := range archive.File {
		content, err := file.Open()
		require.NoError(t, err)
		data, err := io.ReadAll(content)
		require.NoError(t, err)
		all.Write(data)
	}
	return all.String()
}

func inventoryText(t *testing.T, private []byte) string {
	t.Helper()
	var keys struct{ Inventory []byte }
	require.NoError(t, json.Unmarshal(private, &keys))
	var envelope struct{ Gzip []byte }
	require.NoError(t, json.Unmarshal(keys.Inventory, &envelope))
	reader, err := gzip.NewReader(bytes.NewReader(envelope.Gzip))
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}
