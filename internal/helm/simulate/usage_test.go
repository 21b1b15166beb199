package simulate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart/loader"
)

func scan(t *testing.T, files files, values map[string]any) Usage {
	t.Helper()
	chart, err := loader.LoadFiles(chartOf(files))
	require.NoError(t, err)
	usage, err := Scan(chart, values)
	require.NoError(t, err)
	return usage
}

func TestScanOfOneTemplate(t *testing.T) {
	for template, want := range map[string]Usage{
		`random: {{ .Values.date }} {{ $now }} {{ include "app.keys" . }}`: {},
		`{{/* lookup, now */}} lookup now`:                                 {},
		`{{ (lookup "v1" "Secret" "a" "b").data }}`:                        {Lookups: true},
		"{{ if\n $.Capabilities.APIVersions.Has \"v1\" }}":                 {Capabilities: true},
		`{{ default (randAlphaNum 9) .Values.password }}`:                  {Nondeterministic: true},

		"{{- /* {{ lookup }}\n{{ now }} */ -}}": {},
		`{{/* a */}}{{ now }}{{/* b */}}`:       {Nondeterministic: true},
		`{{/* is no comment {{ now }} */`:       {Nondeterministic: true},
		`{{ now`:                                {},
		`{{ printf "{{/* a */}} %s" now }}`:     {Nondeterministic: true},
		`{{now}}`:                               {Nondeterministic: true},
		`{{ .Release.IsUpgrade }}`:              {History: true},
		`{{ .Release.Revision }}`:               {History: true, Nondeterministic: true},
	} {
		assert.Equal(t, want, scan(t, files{"templates/a.yaml": template}, nil), template)
	}
}

func TestScanCoversEverythingThatTplCanRender(t *testing.T) {
	for name, test := range map[string]struct {
		files  files
		values map[string]any
	}{
		"a file": {files: files{"files/a.txt": "{{ now }}"}},
		"a subchart": {files: files{
			"charts/db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
			"charts/db/templates/a.yaml": "{{ uuidv4 }}",
		}},
		"a value":                  {values: map[string]any{"a": "{{ now }}"}},
		"a value of several lines": {values: map[string]any{"a": "{{\nnow }}"}},
	} {
		assert.Equal(t, Usage{Nondeterministic: true}, scan(t, test.files, test.values), name)
	}
}

func TestScanKnowsEveryStandIn(t *testing.T) {
	for name := range (&renderer{}).standInFuncs() {
		isRandom := name != "buildCustomCert" // It is replaced only to accept the stand-ins.
		assert.Equal(t, isRandom, nondeterministicCall.MatchString("{{ "+name+" }}"), name)
	}
}
