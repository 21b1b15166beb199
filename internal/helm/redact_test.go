package helm

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestRedactValues(t *testing.T) {
	spec := specOf(t, acctest.NewChart("1.0.0").With("values.yaml", "mode: standalone"))
	spec.Values = chart.Values{"mode": "standalone", "namespace": "shop", "db": map[string]any{"password": "hunter2"}}
	err := errors.New("standalone in shop with hunter2")
	require.EqualError(t, spec.redactValues(err), "standalone in shop with (the value of db.password)")
	require.NoError(t, spec.redactValues(nil))

	spec.Policy.ShowValues = true
	require.ErrorIs(t, spec.redactValues(err), err)
}

func TestRedactSecrets(t *testing.T) {
	spec := Spec{Secrets: []any{"a+b/c=d&e", "correct-horse"}}
	for text, want := range map[string]string{
		"token a+b/c=d&e":             "token (hidden)",
		"url ?t=a%2Bb%2Fc%3Dd%26e":    "url ?t=(hidden)",
		"base64 Y29ycmVjdC1ob3JzZQ==": "base64 (hidden)",
		"unknown word correct":        "unknown word (hidden)",
	} {
		require.EqualError(t, spec.redactSecrets(errors.New(text)), want)
		require.Equal(t, want, spec.redactWarnings([]engine.Warning{{Detail: text}})[0].Detail)
	}
	unrelated := errors.New("no secret here")
	require.ErrorIs(t, spec.redactSecrets(unrelated), unrelated, "an error without secrets must keep its type")
}

// templateError returns the error of a render as the user sees it.
func templateError(t *testing.T, spec Spec) string {
	t.Helper()
	_, _, err := Template(t.Context(), spec, Offline{})
	require.Error(t, err)
	return err.Error()
}

func TestTemplateErrorsKeepTheirWording(t *testing.T) {
	const loop = `{{ range .Values.key }}{{ end }}`
	for name, test := range map[string]struct {
		template           string
		value              any
		secret, showValues bool
		want               string
	}{
		"a word of the chart":   {loop, "range", false, false, "range can't iterate over (the value of key)"},
		"a word of Go":          {loop, "over", true, false, "range can't iterate over (the value of key)"},
		"a short value":         {loop, "a", true, false, "range can't iterate over (the value of key)"},
		"a boolean":             {loop, true, false, false, "range can't iterate over true"},
		"show_values":           {loop, "hunter2", false, true, "range can't iterate over hunter2"},
		"a secret is not shown": {loop, "hunter2", true, true, "range can't iterate over (the value of key)"},
		"a type":                {`{{ .Values.key.a }}`, "interface", true, false, "field a in type interface {}"},
		"a wrong type": {
			`{{ keys .Values.key }}`, "string", false, false, "expected map[string]interface {}; got string",
		},
		"a part of a secret": {
			`{{ fail "set a password" }}`, "my-password-1", true, false, "templates/0.yaml:1:3): set a password",
		},
		"a secret that the chart has too": {
			`{{ fail (printf "only postgres works, not %s" .Values.key) }}`, "postgres", true, false,
			"only postgres works, not (the value of key)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := specOf(t, acctest.NewChart("1.0.0", test.template))
			spec.Values = chart.Values{"key": test.value}
			spec.Policy.ShowValues = test.showValues
			if test.secret {
				spec.Secrets = []any{test.value}
			}
			message := templateError(t, spec)
			require.True(t, strings.HasSuffix(message, test.want), message)
		})
	}
}

func TestTemplateErrorsHideAChangedSecret(t *testing.T) {
	const refused = "): refused (hidden), try again"
	fail := func(pipeline string) string {
		return `{{ fail (printf "refused %s, try again" (.Values.key | ` + pipeline + `)) }}`
	}
	for template, want := range map[string]string{
		fail(`upper`):                                       refused,
		fail(`trunc 3`):                                     refused,
		fail(`substr 2 9 | swapcase`):                       refused,
		fail(`sha256sum`):                                   refused,
		fail(`b32enc`):                                      refused,
		fail(`print "user:" | b64enc`):                      refused,
		fail(`b64enc`):                                      "refused (the value of key), try again",
		fail(`quote`):                                       `refused "(the value of key)", try again`,
		`{{ required (trunc 5 .Values.key) "" }}`:           "): (hidden)",
		`{{ range trunc 5 .Values.key }}{{ end }}`:          "range can't iterate over (hidden)",
		`{{ include (trunc 5 .Values.key) . }}`:             `no template "(hidden)" associated with template "gotpl"`,
		`{{ semverCompare (trunc 5 .Values.key) "1.0.0" }}`: `improper constraint: "(hidden)"`,
		`{{ mustToDate "2006" (sha1sum .Values.key) }}`:     `parsing time "(hidden)"`,
	} {
		spec := specOf(t, acctest.NewChart("1.0.0", template))
		spec.Values = chart.Values{"key": "hunter2-Zq!x"}
		spec.Secrets = []any{"hunter2-Zq!x"}
		spec.Policy.ShowValues = true
		require.Contains(t, templateError(t, spec), want, template)
	}
}
