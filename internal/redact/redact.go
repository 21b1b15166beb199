// Package redact takes users' values out of text that a server, webhook or controller wrote.
// A provider cannot see which values are sensitive, so all are hidden except the names by which
// objects refer to each other.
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

// Hidden stands in for a value.
const Hidden = "(hidden)"

const (
	// Shorter values would match all over ordinary prose.
	shortest = 4
	// A value this long is no accident wherever it appears; a shorter one must be a whole word.
	distinctive = 8
)

// Redactor knows a set of values. The zero value knows none.
type Redactor struct {
	values map[string]bool
}

// Add learns the values of an object, except for the names in it.
func (r *Redactor) Add(u *unstructured.Unstructured) { r.add(u, isName) }

// AddConfidential learns every value of an object but its own identity.
func (r *Redactor) AddConfidential(u *unstructured.Unstructured) {
	r.add(u, namesRelease)
	if object.IDOf(u).GroupKind() == object.Secret {
		for _, value := range object.SecretData(u) {
			r.AddValue(value)
		}
	}
}

// Texts returns the strings and numbers within a JSON value.
func Texts(value any) (texts []string) {
	walk("", value, func(_, text string) { texts = append(texts, text) })
	return texts
}

func namesRelease(key string) bool { return strings.HasPrefix(key, "meta.helm.sh/release-name") }

func isName(key string) bool {
	return strings.HasSuffix(key, "Name") || namesRelease(key) ||
		slices.Contains([]string{"name", "namespace", "kind", "apiVersion", "apiGroup", "image"}, key)
}

func (r *Redactor) add(u *unstructured.Unstructured, public func(key string) bool) {
	content := maps.Clone(u.Object)
	delete(content, "status")
	content["metadata"] = []any{object.Field(content, "metadata", "labels"), object.Field(content, "metadata", "annotations")}

	names := map[string]bool{u.GetName(): true, u.GetNamespace(): true, u.GetKind(): true, u.GetAPIVersion(): true}
	var values []string
	walk("", content, func(key, text string) {
		if public(key) {
			names[text] = true
		} else {
			values = append(values, text)
		}
	})
	for _, value := range values {
		if !names[value] && !strings.Contains(u.GetName(), value) { // Its pods' names start with its own.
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

// AddValue learns a value in each form in which a message might repeat it.
func (r *Redactor) AddValue(value string) {
	if len(value) < shortest || strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
		return
	}
	asJSON, _ := json.Marshal(value)
	quoted := strconv.Quote(value)
	forms := []string{value, base64.StdEncoding.EncodeToString([]byte(value)), string(asJSON[1 : len(asJSON)-1]), quoted[1 : len(quoted)-1]}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= distinctive || line == strings.TrimSpace(value) {
			forms = append(forms, line)
		}
	}
	if r.values == nil {
		r.values = map[string]bool{}
	}
	for _, form := range forms {
		if len(form) >= shortest {
			r.values[form] = true
		}
	}
}

// Text hides the known values in a text.
func (r *Redactor) Text(text string) string {
	var found []string
	for value := range r.values {
		if strings.Contains(text, value) {
			found = append(found, value)
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	const mark = "\x00" // Not Hidden yet, which a later value could match.
	for _, value := range found {
		var redacted strings.Builder
		parts := strings.Split(text, value)
		for i, part := range parts[:len(parts)-1] {
			before, _ := utf8.DecodeLastRuneInString(part)
			after, _ := utf8.DecodeRuneInString(parts[i+1])
			if redacted.WriteString(part); len(value) < distinctive && (isWordPart(before) || isWordPart(after)) {
				redacted.WriteString(value)
			} else {
				redacted.WriteString(mark)
			}
		}
		text = redacted.String() + parts[len(parts)-1]
	}
	return strings.ReplaceAll(text, mark, Hidden)
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
