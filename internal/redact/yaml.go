package redact

import (
	"cmp"
	"regexp"
)

// yamlQuote matches the errors in which Helm's and kustomize's YAML parsers quote part of the input.
var yamlQuote = regexp.MustCompile("(?s)(unknown anchor|invalid map key|unsupported map key|" +
	"cannot decode !!\\w+|cannot unmarshal !!\\w+)[ :].*|yaml: anchor '.*")

// YAMLError cuts a library's error message where its YAML parser starts to quote the input.
// The parser may quote just part of a value, which a Redactor would not recognize.
func YAMLError(message string) string {
	return yamlQuote.ReplaceAllStringFunc(message, func(quote string) string {
		cause := cmp.Or(yamlQuote.FindStringSubmatch(quote)[1], "yaml: an anchor contains itself")
		return cause + ": a value may need quotes"
	})
}
