package chart

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Values are what a user lays over a chart's own. Each method overrides what came before it.
// No error quotes a value.
type Values map[string]any

// AddYAML merges the documents of a text. The name is for errors.
func (v Values) AddYAML(name, text string) error {
	documents, err := manifest.DecodeValues(name, text)
	for _, document := range documents {
		object.Merge(v, asHelmNumbers(document).(map[string]any))
	}
	return err
}

// asHelmNumbers makes floats of whole numbers, as charts expect from YAML. It stops where a
// template would print the float as 1e+06.
func asHelmNumbers(value any) any {
	const firstWithExponent = 1_000_000
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			value[key] = asHelmNumbers(field)
		}
	case []any:
		for i, item := range value {
			value[i] = asHelmNumbers(item)
		}
	case int64:
		if -firstWithExponent < value && value < firstWithExponent {
			return float64(value)
		}
	}
	return value
}

// Type says how the text of a single value is read.
type Type string

// The types, after Helm's --set, --set-string and --set-literal. The zero value is read as Auto.
const (
	Auto    Type = "auto"
	String  Type = "string"
	Literal Type = "literal"
)

// Set sets one value. Its name is a path such as a.b[0].c\.d.
func (v Values) Set(name, text string, as Type) error {
	value, err := ParseValue(text, as)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return v.put(name, value)
}

// SetList sets a list, whose items are read as Auto.
func (v Values) SetList(name string, texts []string) (err error) {
	items := make([]any, len(texts))
	for i, text := range texts {
		if items[i], err = ParseValue(text, Auto); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return v.put(name, items)
}

var (
	listInBraces = regexp.MustCompile(`(?s)^\{(\\.|[^\\{}])*\}$`)
	// special matches an escape, so as to pass over it, or what Helm would take for syntax.
	special = regexp.MustCompile(`(?s)\\.|,|^\{|\\$`)
)

// ParseValue reads as Helm does, except that a comma never starts another assignment, and that
// JSON stays the text that it is.
func ParseValue(text string, as Type) (any, error) {
	isJSON := json.Valid([]byte(text)) && strings.ContainsAny(strings.TrimSpace(text)[:1], "{[")
	if as == Literal || isJSON {
		return text, nil
	}
	if !listInBraces.MatchString(text) {
		text = special.ReplaceAllStringFunc(text, func(match string) string {
			if len(match) > 1 {
				return match
			}
			return `\` + match
		})
	}
	parse := strvals.Parse
	if as == String {
		parse = strvals.ParseString
	}
	parsed, err := parse("value=" + text)
	if err != nil {
		return nil, errors.New(`the value cannot be read: to pass it as it is, set type = "literal"`)
	}
	return parsed["value"], nil
}

// emptyKey matches a name with no key at its start or after a bare dot. Helm drops the value of such a name.
var emptyKey = regexp.MustCompile(`(^|(^|[^\\])(\\\\)*\.)($|[.\[])`)

// put has Helm follow the name, and hands it the value in place of a placeholder.
func (v Values) put(name string, value any) error {
	const placeholder = "value"
	if strings.Count(name, "[") > object.MaxDepth { // Helm bounds only the dots, and each index may cost a MiB.
		return fmt.Errorf("%.40s…: %w", name, object.ErrTooDeep)
	}
	var read []string
	err := strvals.ParseIntoFile(name+"="+placeholder, v, func(text []rune) (any, error) {
		read = append(read, string(text))
		return value, nil
	})
	switch {
	case err != nil && strings.Contains(err.Error(), "interface conversion"):
		return fmt.Errorf("%s: an earlier value on this path is not the map or list that the name goes through", name)
	case err != nil || len(read) != 1 || read[0] != placeholder || emptyKey.MatchString(name):
		return fmt.Errorf(`%q is not a name such as a.b[0].c. Within a key, put a backslash before . , = and [`, name)
	default:
		return nil
	}
}
