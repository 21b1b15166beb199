package chart

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Values holds the user's overrides of a chart's default values. Later calls take precedence over earlier ones.
// No error quotes a value.
type Values map[string]any

// AddYAML merges in each document of a YAML text. The name is used in errors.
func (v Values) AddYAML(name, text string) error {
	documents, err := manifest.DecodeValues(name, text)
	for _, document := range documents {
		object.Merge(v, asHelmNumbers(document).(map[string]any))
	}
	return err
}

// asHelmNumbers converts integers to floats, because Helm does and charts rely on it. Integers of a million or more
// stay integers, because a template would print the float as 1e+06.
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

// These types correspond to Helm's --set, --set-string and --set-literal. The zero value is read as Auto.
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
	return v.setPath(name, value)
}

// Setting is one value and its name, as Set has parsed it.
type Setting struct {
	Name  string
	Value any
}

// With returns a deep copy of the values in which convert has replaced the settings' values.
func (v Values) With(settings []Setting, convert func(any) any) Values {
	result := Values{}
	maps.Copy(result, runtime.DeepCopyJSON(v))
	for _, setting := range settings {
		_ = result.setPath(setting.Name, convert(setting.Value)) // Set has accepted the name.
	}
	return result
}

// SetList sets a list, whose items are read as Auto.
func (v Values) SetList(name string, texts []string) error {
	items := make([]any, len(texts))
	for i, text := range texts {
		item, err := ParseValue(text, Auto)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		items[i] = item
	}
	return v.setPath(name, items)
}

var (
	listInBraces = regexp.MustCompile(`(?s)^\{(\\.|[^\\{}])*\}$`)
	// helmSyntax matches a character that Helm treats as syntax, or an existing escape, which is kept.
	helmSyntax = regexp.MustCompile(`(?s)\\.|,|^\{|\\$`)
)

// ParseValue parses a value as `helm --set` does, except that a comma never starts another assignment
// and a JSON object or array stays a string.
func ParseValue(text string, as Type) (any, error) {
	isJSON := json.Valid([]byte(text)) && strings.ContainsAny(strings.TrimSpace(text)[:1], "{[")
	if as == Literal || isJSON {
		return text, nil
	}
	if !listInBraces.MatchString(text) {
		text = helmSyntax.ReplaceAllStringFunc(text, func(match string) string {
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

// emptyKey matches a name with no key at its start or after an unescaped dot.
// Helm silently drops the value for such a name.
var emptyKey = regexp.MustCompile(`(^|(^|[^\\])(\\\\)*\.)($|[.\[])`)

// setPath stores a value at a path. Helm's --set-file parser interprets the path, and its callback supplies the value.
func (v Values) setPath(name string, value any) error {
	const placeholder = "value"
	if strings.Count(name, "[") > object.MaxDepth { // Helm limits dots but not indexes, which take up to 1 MiB each.
		return fmt.Errorf("%.40s…: %w", name, object.ErrTooDeep)
	}
	var read []string
	err := strvals.ParseIntoFile(name+"="+placeholder, v, func(text []rune) (any, error) {
		read = append(read, string(text))
		return value, nil
	})
	switch {
	case err != nil && strings.Contains(err.Error(), "interface conversion"):
		return fmt.Errorf("%s: an earlier value on this path is not the map or list that this name needs: "+
			"change either of them", name)
	case err != nil || len(read) != 1 || read[0] != placeholder || emptyKey.MatchString(name):
		return fmt.Errorf(`%q is not a name such as a.b[0].c. Within a key, put a backslash before . , = and [`, name)
	default:
		return nil
	}
}
