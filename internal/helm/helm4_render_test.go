package helm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestHelm4TemplateFunctions(t *testing.T) {
	var template, want string
	for call, result := range map[string]string{
		`mustToYaml (dict "a" (list 1 "2"))`: `"a:\n- 1\n- \"2\""`,
		`mustToJson (dict "a" (list 1 "2"))`: `"{\"a\":[1,\"2\"]}"`,
		`mustToToml (dict "a" (list 1 "2"))`: `"a = [1, \"2\"]\n"`,
		`tpl .Values.template .`:             `"b: 1"`,

		`mustToDuration " 90m "`:             `"1h30m0s"`,
		`mustToDuration "2.5"`:               `"2.5s"`,
		`mustToDuration -1.5`:                `"-1.5s"`,
		`mustToDuration (mustToDuration 60)`: `"1m0s"`,
		`durationNanoseconds 9223372035`:     `"9223372035000000000"`,
		`durationMicroseconds "1.5ms"`:       `"1500"`,
		`durationMilliseconds 2`:             `"2000"`,
		`durationSeconds "1m500ms"`:          `"60.5"`,
		`durationMinutes 90`:                 `"1.5"`,
		`durationHours "90m"`:                `"1.5"`,
		`durationDays "36h"`:                 `"1.5"`,
		`durationWeeks "84h"`:                `"0.5"`,
		`durationRoundTo "100s" "1m"`:        `"2m0s"`,
		`durationTruncateTo "100s" 60`:       `"1m0s"`,
		`durationRoundTo "100s" "soon"`:      `"1m40s"`,
		`durationSeconds "soon"`:             `"0"`,
		`durationSeconds .Values.absent`:     `"0"`,
	} {
		template += "# " + call + ": {{ " + call + " | quote }}\n"
		want += "# " + call + ": " + result + "\n"
	}
	spec := specOf(t, acctest.NewChart("1.0.0", template+acctest.ConfigMap("a", "1")))
	spec.Values = chart.Values{"template": `{{ mustToYaml (dict "b" 1) }}`}
	rendered, err := renderOffline(spec)
	require.NoError(t, err)
	require.Contains(t, rendered.Manifest, want)
}

func TestHelm4TemplateFunctionsFail(t *testing.T) {
	for call, want := range map[string]string{
		`mustToYaml (float64 "NaN")`:       "error calling mustToYaml",
		`mustToToml (dict "a" (list nil))`: "error calling mustToToml",
		`mustToDuration "soon"`:            "neither a duration",
		`mustToDuration "NaN"`:             "neither a duration",
		`mustToDuration 9223372037`:        "over the limit of 292 years",
	} {
		_, err := renderOffline(specOf(t, acctest.NewChart("1.0.0", "# {{ "+call+" }}")))
		require.ErrorContains(t, err, want, call)
	}
}

func TestAChartThatDemandsHelm4IsRefusedByName(t *testing.T) {
	planFailingIf := func(condition string) (PlanResult, error) {
		spec := specOf(t, acctest.NewChart("1.0.0", `{{ if `+condition+` }}{{ fail "not here" }}{{ end }}`))
		return Plan(t.Context(), nil, spec, Prior{})
	}
	_, err := planFailingIf(`semverCompare "<4.1.0" .Capabilities.HelmVersion.Version`)
	require.ErrorContains(t, err, "the chart app 1.0.0 requires Helm 4, and the provider renders charts with Helm v3.")
	require.ErrorContains(t, err, "not here")

	result, err := planFailingIf(`semverCompare "<2" .Capabilities.KubeVersion.Version`)
	require.NoError(t, err)
	require.Len(t, result.Warnings, 1)
	require.Contains(t, result.Warnings[0].Detail, "not here")
	require.NotContains(t, result.Warnings[0].Detail, "Helm 4")
}
