package helm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestTraits(t *testing.T) {
	for template, want := range map[string]traits{
		`random: {{ .Values.date }} {{ $now }} {{ include "app.keys" . }}`: {},
		`{{/* lookup, now */}} lookup now`:                                 {},
		`{{ (lookup "v1" "Secret" "a" "b").data }}`:                        {asksCluster: true},
		"{{ if\n $.Capabilities.APIVersions.Has \"v1\" }}":                 {asksCluster: true},
		`{{ default (randAlphaNum 9) .Values.password }}`:                  {varies: true},
		`{{now}}`:                 {varies: true},
		`{{ .Release.Revision }}`: {varies: true},
	} {
		var got traits
		got.scan([]byte(template))
		require.Equal(t, want, got, template)
	}
}

func TestPublishedChartsAreReadAsHelmReadsThem(t *testing.T) {
	documents, err := decode("the manifest", `---
# Source: app/templates/empty.yaml
---
# Source: app/templates/pod.yaml
apiVersion: v1
kind: Pod
metadata:
  name: first
  name: last
spec:
  containers: [{name: app, env: [{name: A, value: "1"}, {name: B, value: b}, {name: C}, {name: A, value: "2"}, {name: B, value: "$(B) $(C)"}]}]`)
	require.NoError(t, err)
	require.Len(t, documents, 1)
	require.Contains(t, documents[0].Origin, "app/templates/pod.yaml")
	require.Equal(t, "last", documents[0].Object.GetName())
	env, err := object.MustParsePath(".spec.containers[0].env").Read(documents[0].Object)
	require.NoError(t, err)
	require.JSONEq(t, `[{"name": "A", "value": "2"}, {"name": "C"}, {"name": "B", "value": "b $(C)"}]`, env)
}
