package helm

import (
	"errors"
	"net/url"
	"regexp"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// A parser may quote any word of a value.
var longWord = regexp.MustCompile(`[\pL\pN]{6,}`)

// hideValues takes the user's values out of an error from a template or a schema, either of which
// may quote them. A provider cannot see which values are sensitive, but the chart's own words are not.
func (s Spec) hideValues(err error) error {
	if err == nil {
		return nil
	}
	// The text that the parser quotes may be a Secret's, whatever else may be shown.
	if message := redact.YAMLError(err.Error()); message != err.Error() {
		err = errors.New(message + " in the template")
	}
	if s.Policy.ShowValues || len(s.Values) == 0 {
		return err
	}
	var values redact.Redactor
	for _, value := range redact.Texts(map[string]any(s.Values)) {
		if value != s.Name && value != s.Namespace && !s.Chart.Mentions(value) {
			values.AddValue(value)
		}
	}
	return errors.New(values.Text(err.Error()))
}

// hideSecrets takes the sensitive values out of any error, wherever the chart has put them.
func (s Spec) hideSecrets(err error) error {
	if err == nil {
		return nil
	}
	if hidden := s.withoutSecrets(err.Error()); hidden != err.Error() {
		return errors.New(hidden)
	}
	return err
}

func (s Spec) hideSecretsIn(warnings []engine.Warning) []engine.Warning {
	for i := range warnings {
		warnings[i].Detail = s.withoutSecrets(warnings[i].Detail)
	}
	return warnings
}

func (s Spec) withoutSecrets(text string) string {
	var secrets redact.Redactor
	for _, secret := range redact.Texts(s.Secrets) {
		for _, form := range append(longWord.FindAllString(secret, -1), secret, url.QueryEscape(secret)) {
			secrets.AddValue(form)
		}
	}
	return secrets.Text(text)
}
