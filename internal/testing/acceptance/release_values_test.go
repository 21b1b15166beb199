package acceptance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestValuesReachTheTemplatesIntact(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", `apiVersion: v1
kind: ConfigMap
metadata: {name: values}
data:
{{- range $key, $value := .Values }}
  {{ $key }}: {{ printf "%s %v" (kindOf $value) $value | quote }}
{{- end }}`).With("values.yaml", "default: kept\nremoved: 1"))
	w.Release("test", localChart+`
		values = [yamlencode({ millis = 86400000, text = "123", order = "values", huge = 9007199254740993 }), "removed: null", null]
		set = [
		  { name = "comma", value = "x,y" },
		  { name = "escaped", value = "x\\,y" },
		  { name = "json", value = jsonencode({ a = [1, "b,c"] }) },
		  { name = "digits", value = "123", type = "string" },
		  { name = "number", value = 86400000 },
		  { name = "dotted\\.key", value = true },
		  { name = "order", value = "set" },
		]
		set_list      = [{ name = "list", value = ["a,b", "2"] }]
		set_sensitive = [{ name = "order", value = "p\\a,{s}", type = "literal" }]`)
	w.Apply()
	require.JSONEq(t, `{
		"default": "string kept", "millis": "int64 86400000", "text": "string 123", "huge": "int64 9007199254740993",
		"comma": "string x,y", "escaped": "string x,y", "json": "string {\"a\":[1,\"b,c\"]}", "digits": "string 123",
		"number": "int64 86400000", "dotted.key": "bool true", "list": "slice [a,b 2]", "order": "string p\\a,{s}"
	}`, w.Field("ConfigMap/values", ".data"))
}

func TestReleaseNeverPrintsSensitiveValues(t *testing.T) {
	for name, argument := range map[string]string{
		"set_sensitive": `set_sensitive = [{ name = "key", value = var.secret }]` + "\nshow_values = true",
		"values":        `values = [yamlencode({ key = var.secret })]`,
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Write("variables.tf", `variable "secret" { sensitive = true }`)
			w.Release("test", localChart+argument)
			withMarker(w, "-1")
			w.Chart(acctest.NewChart("1.0.0", settings))
			w.Apply().Lacks(markerForms...)
			w.Edit("ConfigMap/settings", "{data: {key: edited}}")
			w.Apply().Lacks(markerForms...)

			for _, chart := range []acctest.Chart{
				acctest.NewChart("1.0.0", `{{ fail (printf "weak: %s, %s" .Values.key (b64enc .Values.key)) }}`),
				acctest.NewChart("1.0.0", "key: *{{ .Values.key | trunc 13 }}"),
				acctest.NewChart("1.0.0").With("values.schema.json", `{"properties": {"key": {"pattern": "^x"}}}`),
				acctest.NewChart("1.0.0", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: *{{ .Values.key }} }}"),
				acctest.NewChart("1.0.0", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {key: 'not valid {{ .Values.key }}'}}}"),
				acctest.NewChart("1.0.0", "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: {{ .Values.key }} }]}}"),
			} {
				w.Chart(chart)
				w.ApplyFails().Has("app").Lacks(markerForms...)
			}
			w.Helm("history", "test").Lacks(markerForms...)
			w.Destroy().Lacks(markerForms...)
			requireNoMarker(t, "the debug log", w.Read("debug.log"))
		})
	}
}

func TestWriteOnlyValues(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("variables.tf", `variable "secret" { ephemeral = true }`)
	w.Chart(acctest.NewChart("1.0.0", settings))
	const writeOnly = localChart + `set_wo = [{ name = "key", value = var.secret }]` + "\nshow_values = true\n"
	w.Release("test", writeOnly+"set_wo_revision = 1")
	withMarker(w, "-planned")
	w.Run(0, "plan", "-out", "plan").Lacks(markerForms...)
	requireNoMarker(t, "the saved plan", w.Run(0, "show", "-json", "plan").Text)
	withMarker(w, "-1")
	w.Apply("plan")
	require.Equal(t, marker+"-1", w.Field("ConfigMap/settings", ".data.key"))

	withMarker(w, "-2")
	w.PlanIsEmpty()
	w.Delete("ConfigMap/settings")
	w.Apply()
	require.Equal(t, marker+"-1", w.Field("ConfigMap/settings", ".data.key"), "a repair restores the installed revision")

	w.Release("test", writeOnly+"set_wo_revision = 2")
	w.Apply().Lacks(markerForms...)
	require.Equal(t, marker+"-2", w.Field("ConfigMap/settings", ".data.key"))
	require.Equal(t, map[string]string{w.Expand("ConfigMap/$NS/settings"): "revision 2"}, w.State("test").Attributes.Objects)

	w.Release("test", localChart+"show_values = true\nset_wo_revision = 2")
	w.Apply()
	require.Equal(t, "unset", w.Field("ConfigMap/settings", ".data.key"))
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	requireNoMarker(t, "the debug log", w.Read("debug.log"))
}
