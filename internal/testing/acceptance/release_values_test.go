package acceptance

import (
	"fmt"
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
		values = [
		  yamlencode({ millis = 86400000, text = "123", order = "values", huge = 9007199254740993 }),
		  "removed: null",
		  null,
		]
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

// sensitiveArguments are the ways to pass a sensitive variable to a chart as the value "key".
var sensitiveArguments = map[string]string{
	"set":    `set_sensitive = [{ name = "key", value = var.secret }]` + "\nshow_values = true",
	"values": `values = [yamlencode({ key = var.secret })]`,
}

// declareSensitiveReleases declares a release of each chart for each of sensitiveArguments, and returns their names.
func declareSensitiveReleases(w *acctest.Workspace, charts map[string]acctest.Chart) []string {
	var releases []string
	for name, chart := range charts {
		w.Chart(chart.Named(name))
		for suffix, argument := range sensitiveArguments {
			release := name + "-" + suffix
			w.Release(release, fmt.Sprintf("chart = %q\n%s", "./"+name, argument))
			releases = append(releases, release)
		}
	}
	return releases
}

func requireFailureWithoutSecrets(w *acctest.Workspace, releases []string) {
	output := w.ApplyFails().Lacks(markerForms...)
	for _, release := range releases {
		output.Has("with kubewright_helm_release." + release + ",")
	}
}

func TestReleaseNeverPrintsSensitiveValues(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("variables.tf", `variable "secret" { sensitive = true }`)
	withMarker(w, "-1")
	chartOf := func(template string) acctest.Chart { return acctest.NewChart("1.0.0", template) }
	const configMap = `apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"`
	const service = `apiVersion: v1, kind: Service, metadata: {name: "{{ .Release.Name }}"`
	valid := chartOf("{" + configMap + `}, data: {key: "{{ .Values.key }}"}}`)
	installed := declareSensitiveReleases(w, map[string]acctest.Chart{"label": valid, "port": valid})
	w.Apply().Lacks(markerForms...)
	for _, release := range installed {
		w.Edit("ConfigMap/"+release, "{data: {key: edited}}")
	}
	w.Apply().Lacks(markerForms...)

	unrenderable := declareSensitiveReleases(w, map[string]acctest.Chart{
		"fail":    chartOf(`{{ fail (printf "weak: %s, %s" .Values.key (b64enc .Values.key)) }}`),
		"partial": chartOf("key: *{{ .Values.key | trunc 13 }}"),
		"alias":   chartOf("{" + configMap + "}, data: {key: *{{ .Values.key }} }}"),
		"schema":  valid.With("values.schema.json", `{"properties": {"key": {"pattern": "^x"}}}`),
	})
	requireFailureWithoutSecrets(w, unrenderable)
	for _, release := range unrenderable {
		w.Remove(release)
	}

	rejectedByTheServer := declareSensitiveReleases(w, map[string]acctest.Chart{
		"label": chartOf("{" + configMap + ", labels: {key: 'not valid {{ .Values.key }}'}}}"),
		"port":  chartOf("{" + service + "}, spec: {ports: [{port: {{ .Values.key }} }]}}"),
	})
	requireFailureWithoutSecrets(w, rejectedByTheServer)
	for _, release := range installed {
		w.Helm("history", release).Lacks(markerForms...)
	}
	w.Destroy("-refresh=false").Lacks(markerForms...) // A port of the wrong type fails a plan.
	requireNoMarker(t, "the debug log", w.Read("debug.log"))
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
	require.Equal(t, marker+"-1", w.Field("ConfigMap/settings", ".data.key"), "a repair keeps the installed value")

	w.Release("test", writeOnly+"set_wo_revision = 2")
	w.Apply().Lacks(markerForms...)
	require.Equal(t, marker+"-2", w.Field("ConfigMap/settings", ".data.key"))
	objects := w.State("test").Attributes.Objects
	require.Equal(t, map[string]string{w.Expand("ConfigMap/$NS/settings"): "revision 2"}, objects)

	w.Release("test", localChart+"show_values = true\nset_wo_revision = 2")
	w.Apply()
	require.Equal(t, "unset", w.Field("ConfigMap/settings", ".data.key"))
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	requireNoMarker(t, "the debug log", w.Read("debug.log"))
}
