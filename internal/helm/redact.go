package helm

import (
	"errors"
	"net/url"
	"regexp"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// longWord finds the words of a secret, because a parser may quote a single word from it.
var longWord = regexp.MustCompile(`[\pL\pN]{6,}`)

// redactValues removes the user's values from a template or schema error. A provider cannot see which values
// are sensitive, so it removes all of them, except for text that also appears in the chart.
func (s Spec) redactValues(err error) error {
	if err == nil {
		return nil
	}
	// The YAML parser may quote a Secret's data, so this applies even with ShowValues.
	message := redact.YAMLError(err.Error())
	if message != err.Error() {
		err = errors.New(message + " in the template")
	}
	if s.Policy.ShowValues || len(s.Values) == 0 {
		return err
	}
	var values redact.Redactor
	for _, value := range s.hiddenValues() {
		values.AddValue(value)
	}
	return errors.New(values.Redact(err.Error()))
}

// hiddenValues returns the values that an error about the chart must not repeat.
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
	if redacted := s.withoutSecrets(err.Error()); redacted != err.Error() {
		return errors.New(redacted)
	}
	return err
}

func (s Spec) redactWarnings(warnings []engine.Warning) []engine.Warning {
	for i := range warnings {
		warnings[i].Detail = s.withoutSecrets(warnings[i].Detail)
	}
	return warnings
}

func (s Spec) withoutSecrets(text string) string {
	var secrets redact.Redactor
	for _, secret := range redact.Strings(s.Secrets) {
		for _, form := range append(longWord.FindAllString(secret, -1), secret, url.QueryEscape(secret)) {
			secrets.AddValue(form)
		}
	}
	return secrets.Redact(text)
}
