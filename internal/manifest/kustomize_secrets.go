package manifest

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// urlPassword also matches one with characters that should have been escaped.
var urlPassword = regexp.MustCompile(`://[^/:@]*:(.+)@`)

// secrets returns the values in all that was read which are a Secret's, or may become one's.
func (s *kustomizeSources) secrets() *redact.Redactor {
	var values secretValues
	for _, text := range s.texts {
		if !values.addYAML(text) {
			values.addSettings(string(text))
		}
	}
	return &values.Redactor
}

type secretValues struct{ redact.Redactor }

// addYAML reports whether the text is YAML that holds maps or lists alone.
func (v *secretValues) addYAML(text []byte) bool {
	isStructured := true
	err := new(collector).eachDocument("", text, anyNumber, func(value any, _ locator) error {
		if _, isText := value.(string); isText {
			isStructured = false
		} else {
			v.add(value)
		}
		return nil
	})
	return err == nil && isStructured
}

func (v *secretValues) add(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			v.add(item)
		}
	case map[string]any:
		v.addFields(value)
	case string:
		if password := urlPassword.FindStringSubmatch(value); password != nil {
			v.AddValue(password[1])
		}
		if strings.ContainsAny(value, "\n{") { // A patch or a transformer is YAML within YAML.
			v.addYAML([]byte(value))
		}
	}
}

func (v *secretValues) addFields(fields map[string]any) {
	for key, field := range fields {
		isData := (key == "data" || key == "stringData") && fields["kind"] != "ConfigMap"
		switch {
		case isData, key == "value" && fields["op"] != nil:
			for _, text := range redact.Texts(field) {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				v.AddValue(text)
				v.AddValue(string(decoded))
			}
		case key == "secretGenerator":
			for _, generator := range object.Maps(fields, key) {
				v.addSettings(strings.Join(redact.Texts(generator["literals"]), "\n"))
			}
		default:
			v.add(field)
		}
	}
}

// addSettings takes lines of key=value, or the content of a generator's file.
func (v *secretValues) addSettings(text string) {
	v.AddValue(text)
	for line := range strings.Lines(text) {
		_, value, _ := strings.Cut(line, "=")
		v.AddValue(strings.Trim(value, "\"' \r\n"))
	}
}
