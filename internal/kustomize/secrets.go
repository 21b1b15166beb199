package kustomize

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// urlPassword matches the password in a URL, even if it has characters that should have been escaped.
var urlPassword = regexp.MustCompile(`://[^/:@]*:(.+)@`)

// secrets returns a Redactor for every value that the build has read and that may end up in a Secret.
func (s *sourceReader) secrets() *redact.Redactor {
	var values secretValues
	for _, text := range s.texts {
		if !values.addYAML(text) {
			values.addKeyValueLines(string(text))
		}
	}
	return &values.Redactor
}

type secretValues struct{ redact.Redactor }

// addYAML adds the secret values in a YAML text. It returns false if the text is invalid YAML or a plain string.
func (v *secretValues) addYAML(text []byte) bool {
	isStructured := true
	err := new(manifest.Collector).EachDocument("", text, func(value any, _ manifest.Locator) error {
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
		password := urlPassword.FindStringSubmatch(value)
		if password != nil {
			v.AddValue(password[1])
		}
		if strings.ContainsAny(value, "\n{") { // An inline patch or transformer is YAML inside a string.
			v.addYAML([]byte(value))
		}
	}
}

func (v *secretValues) addFields(fields map[string]any) {
	for key, field := range fields {
		isData := (key == "data" || key == "stringData") && fields["kind"] != "ConfigMap"
		switch {
		case isData, key == "value" && fields["op"] != nil:
			for _, text := range redact.Strings(field) {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				v.AddValue(text)
				v.AddValue(string(decoded))
			}
		case key == "secretGenerator":
			for _, generator := range object.Maps(fields, key) {
				v.addKeyValueLines(strings.Join(redact.Strings(generator["literals"]), "\n"))
			}
		default:
			v.add(field)
		}
	}
}

// addKeyValueLines adds a whole text, and the value of each key=value line in it.
func (v *secretValues) addKeyValueLines(text string) {
	v.AddValue(text)
	for line := range strings.Lines(text) {
		_, value, _ := strings.Cut(line, "=")
		v.AddValue(strings.Trim(value, "\"' \r\n"))
	}
}
