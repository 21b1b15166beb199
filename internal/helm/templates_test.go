package helm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestScanOfOneTemplate(t *testing.T) {
	for template, want := range map[string]templateUsage{
		`random: {{ .Values.date }} {{ $now }} {{ include "app.keys" . }}`: {},
		`{{/* lookup, now */}} lookup now`:                                 {},
		`{{ (lookup "v1" "Secret" "a" "b").data }}`:                        {readsCluster: true},
		"{{ if\n $.Capabilities.APIVersions.Has \"v1\" }}":                 {readsCluster: true},
		`{{ default (randAlphaNum 9) .Values.password }}`:                  {nondeterministic: true},
		`{{now}}`:                 {nondeterministic: true},
		`{{ .Release.Revision }}`: {nondeterministic: true},
	} {
		var got templateUsage
		got.scan([]byte(template))
		require.Equal(t, want, got, template)
	}
}

func TestScanCoversEverythingThatTplCanRender(t *testing.T) {
	plain := acctest.NewChart("1.0.0")
	withSubchart := plain.
		With("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}").
		With("charts/db/templates/a.yaml", "{{ uuidv4 }}")
	for name, test := range map[string]struct {
		chart     acctest.Chart
		values    chart.Values
		writeOnly bool
		want      bool
	}{
		"nothing":           {chart: plain},
		"a file":            {chart: plain.With("files/a.txt", "{{ now }}"), want: true},
		"a subchart":        {chart: withSubchart, want: true},
		"a value":           {chart: plain, values: chart.Values{"a": "{{ now }}"}, want: true},
		"write-only values": {chart: plain, writeOnly: true, want: true},
	} {
		spec := specOf(t, test.chart)
		spec.Values = test.values
		spec.WriteOnly = test.writeOnly
		got, err := spec.scanTemplates()
		require.NoError(t, err, name)
		require.Equal(t, templateUsage{nondeterministic: test.want}, got, name)
	}
}
