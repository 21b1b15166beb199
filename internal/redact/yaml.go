package redact

import (
	"cmp"
	"regexp"
)

// yamlQuote matches where the YAML parsers of Helm and kustomize quote the text that they took for syntax.
var yamlQuote = regexp.MustCompile("(?s)(unknown anchor|invalid map key|unsupported map key|" +
	"cannot decode !!\\w+|cannot unmarshal !!\\w+)[ :].*|yaml: anchor '.*")

// YAMLError cuts a library's message where its YAML parser starts to quote a value. The parser
// may quote any piece of one, so a Redactor would not know it.
func YAMLError(message string) string {
	return yamlQuote.ReplaceAllStringFunc(message, func(quote string) string {
		cause := cmp.Or(yamlQuote.FindStringSubmatch(quote)[1], "yaml: an anchor contains itself")
		return cause + ": a value may need quotes"
	})
}
