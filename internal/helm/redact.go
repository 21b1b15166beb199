package helm

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// redactValues removes the user's values from a template or schema error. A provider cannot see which values
// are sensitive, so it removes all of them, except for text that is the chart's own.
func (s Spec) redactValues(err error) error {
	if err == nil {
		return nil
	}
	// The YAML parser may quote a Secret's data, so this applies even with ShowValues.
	message := redact.YAMLError(err.Error())
	if message != err.Error() {
		message += " in the template"
	}
	values := s.valuesToRedact()
	values.Chart = s.chartText()
	return withText(err, values.TemplateError(message))
}

// hiddenValues returns the values that a post-renderer's error must not repeat.
func (s Spec) hiddenValues() []string {
	if s.Policy.ShowValues {
		return nil
	}
	values := redact.Strings([]any{map[string]any(s.Values), s.reusedDefaults})
	return slices.DeleteFunc(values, func(value string) bool {
		return value == s.Name || value == s.Namespace || s.Chart.Mentions(value)
	})
}

// redactSecrets removes the sensitive values from any error, because a chart may put them in any object.
func (s Spec) redactSecrets(err error) error {
	if err == nil {
		return nil
	}
	return withText(err, s.withoutSecrets(err.Error()))
}

func (s Spec) redactWarnings(warnings []engine.Warning) []engine.Warning {
	for i := range warnings {
		warnings[i].Detail = s.withoutSecrets(warnings[i].Detail)
	}
	return warnings
}

func (s Spec) withoutSecrets(text string) string {
	values := s.valuesToRedact()
	// The chart is opened only if its words can make a difference.
	if len(values.Secrets) == 0 || values.HideSecrets(text) == text {
		return text
	}
	values.Chart = s.chartText()
	return values.HideSecrets(text)
}

func (s Spec) valuesToRedact() redact.Release {
	return redact.Release{
		Names:      []string{s.Name, s.Namespace},
		Values:     []map[string]any{s.Values, s.reusedDefaults},
		Secrets:    redact.Strings(s.Secrets),
		ShowValues: s.Policy.ShowValues,
	}
}

// chartText returns the names and contents of the files of the chart and its subcharts. It is empty without a chart,
// as in an uninstall.
func (s Spec) chartText() string {
	if s.Chart == nil {
		return ""
	}
	var text strings.Builder
	if opened, err := s.Chart.Open(); err == nil {
		writeChartText(&text, opened)
	}
	return text.String()
}

func writeChartText(text *strings.Builder, chart *helmchart.Chart) {
	for _, file := range chart.Raw {
		text.WriteString(chart.ChartFullPath() + "/" + file.Name + "\n")
		if utf8.Valid(file.Data) {
			text.Write(file.Data)
			text.WriteByte('\n')
		}
	}
	for _, subchart := range chart.Dependencies() {
		writeChartText(text, subchart)
	}
}

// withText returns an error with the text. Unless the text is the same, it does not wrap the original, which has
// the values.
func withText(err error, text string) error {
	if text == err.Error() {
		return err
	}
	return errors.New(text)
}
