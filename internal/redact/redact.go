// Package redact removes users' values from text that a server, webhook or controller wrote.
// A provider cannot see which values are marked sensitive, so it hides all of them except the names
// by which objects refer to each other.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Hidden replaces each redacted value.
const Hidden = "(hidden)"

const (
	// minLength is the length of the shortest value that is hidden. Shorter values would match ordinary words.
	minLength = 4
	// distinctiveLength is the length from which a value is hidden even inside a word.
	distinctiveLength = 8
)

// Redactor hides a set of values in text. The zero value is ready to use.
type Redactor struct {
	values map[string]bool
}

// Add registers an object's values, except for names such as those of images and other objects.
func (r *Redactor) Add(u *unstructured.Unstructured) { r.add(u, isNameKey) }

// AddSensitiveObject registers all of an object's values except its own name, namespace and type.
func (r *Redactor) AddSensitiveObject(u *unstructured.Unstructured) {
	r.add(u, isReleaseNameKey)
	if object.IDOf(u).GroupKind() == object.Secret {
		for _, value := range object.SecretData(u) {
			r.AddValue(value)
		}
	}
}

// Strings returns the strings and numbers within a JSON value.
func Strings(value any) (texts []string) {
	walk("", value, func(_, text string) { texts = append(texts, text) })
	return texts
}

func isReleaseNameKey(key string) bool { return strings.HasPrefix(key, "meta.helm.sh/release-name") }

func isNameKey(key string) bool {
	return strings.HasSuffix(key, "Name") || isReleaseNameKey(key) ||
		slices.Contains([]string{"name", "namespace", "kind", "apiVersion", "apiGroup", "image"}, key)
}

func (r *Redactor) add(u *unstructured.Unstructured, isPublic func(key string) bool) {
	content := maps.Clone(u.Object)
	delete(content, "status")
	content["metadata"] = []any{
		object.Field(content, "metadata", "labels"),
		object.Field(content, "metadata", "annotations"),
	}

	names := map[string]bool{u.GetName(): true, u.GetNamespace(): true, u.GetKind(): true, u.GetAPIVersion(): true}
	var values []string
	walk("", content, func(key, text string) {
		if isPublic(key) {
			names[text] = true
		} else {
			values = append(values, text)
		}
	})
	for _, value := range values {
		// Hiding part of the object's name would also garble the names of its pods.
		if !names[value] && !strings.Contains(u.GetName(), value) {
			r.AddValue(value)
		}
	}
}

func walk(key string, value any, visit func(key, text string)) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			walk(key, field, visit)
		}
	case []any:
		for _, item := range value {
			walk(key, item, visit)
		}
	case string:
		visit(key, value)
	case int64:
		visit(key, strconv.FormatInt(value, 10))
	case float64:
		visit(key, strconv.FormatFloat(value, 'f', -1, 64))
	}
}

// AddValue registers a value, along with its base64 form, its escaped forms and each of its longer lines.
func (r *Redactor) AddValue(value string) {
	if len(value) < minLength || strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
		return
	}
	asJSON, _ := json.Marshal(value)
	quoted := strconv.Quote(value)
	forms := []string{
		value,
		base64.StdEncoding.EncodeToString([]byte(value)),
		string(asJSON[1 : len(asJSON)-1]),
		quoted[1 : len(quoted)-1],
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= distinctiveLength || line == strings.TrimSpace(value) {
			forms = append(forms, line)
		}
	}
	if r.values == nil {
		r.values = map[string]bool{}
	}
	for _, form := range forms {
		if len(form) >= minLength {
			r.values[form] = true
		}
	}
}

// Redact replaces every registered value in a text with Hidden.
func (r *Redactor) Redact(text string) string {
	var found []string
	for value := range r.values {
		if strings.Contains(text, value) {
			found = append(found, value)
		}
	}
	// Longer values go first, so that hiding a short value does not break up a long value that contains it.
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	const placeholder = "\x00" // A later value could match part of Hidden itself.
	for _, value := range found {
		text = replaceValue(text, value, placeholder)
	}
	return strings.ReplaceAll(text, placeholder, Hidden)
}

// replaceValue replaces each occurrence of a value. A short value is replaced only where it is a whole word.
func replaceValue(text, value, replacement string) string {
	parts := strings.Split(text, value)
	var result strings.Builder
	result.WriteString(parts[0])
	for i := 1; i < len(parts); i++ {
		before, _ := utf8.DecodeLastRuneInString(parts[i-1])
		after, _ := utf8.DecodeRuneInString(parts[i])
		if len(value) < distinctiveLength && (isWordPart(before) || isWordPart(after)) {
			result.WriteString(value)
		} else {
			result.WriteString(replacement)
		}
		result.WriteString(parts[i])
	}
	return result.String()
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
