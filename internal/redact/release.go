package redact

import (
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Release hides the values of a Helm release in messages. It puts a value's path in its place.
type Release struct {
	// Chart is the text of the chart's files, and their names. It is public.
	Chart string
	// Names are those of the release and its namespace.
	Names []string
	// Values are the trees of values that the chart was given.
	Values []map[string]any
	// Secrets are the values that are known to be sensitive.
	Secrets []string
	// ShowValues is true if only the secrets are hidden.
	ShowValues bool
}

var (
	// longWord finds the words of a secret, because a parser may quote a single word from it.
	longWord = regexp.MustCompile(`[\pL\pN]{6,}`)
	// printedValue matches the errors in which Go prints a value as it is, with no quotes.
	printedValue = regexp.MustCompile(`(?s)^(.*?>: (?:range can't iterate over|(?:if/with )?can't use) )` +
		`(.*?)((?: to)? iterate over more than one variable)?$`)
	keySyntax = strings.NewReplacer(`.`, `\.`, `,`, `\,`, `=`, `\=`, `[`, `\[`)
)

// HideSecrets removes the secrets from any message.
func (r Release) HideSecrets(text string) string {
	return r.secretsRedactor(r.labels(text)).Redact(text)
}

// TemplateError removes the values from an error about a template or a schema. With secrets, it also removes what a
// template may have made of them.
func (r Release) TemplateError(text string) string {
	labels := r.labels(text)
	values := r.secretsRedactor(labels)
	for _, value := range slices.Sorted(maps.Keys(labels)) {
		if r.hides(value) && !hasWord(r.Chart, value) {
			values.addValue(value, rule{replacement: labels[value]})
		}
	}
	// Here the text is known to be a value, however short it is, and even if the chart has the same word.
	if parts := printedValue.FindStringSubmatch(text); parts != nil && labels[parts[2]] != "" && r.hides(parts[2]) {
		text = values.Redact(parts[1]) + labels[parts[2]] + parts[3]
	} else {
		text = values.Redact(text)
	}
	if len(r.Secrets) == 0 {
		return text
	}
	return r.newVocabulary(labels).hideDerived(text)
}

func (r Release) hides(value string) bool {
	isPublic := r.ShowValues || slices.Contains(r.Names, value)
	return value != "" && !isBoolean(value) && (!isPublic || slices.Contains(r.Secrets, value))
}

func (r Release) secretsRedactor(labels map[string]string) *Redactor {
	secrets := &Redactor{sources: []string{templateWording, r.Chart}}
	secrets.Show(slices.Collect(maps.Values(labels))...) // A message may be redacted twice.
	for _, secret := range r.Secrets {
		how := rule{replacement: Hidden}
		if label, exists := labels[secret]; exists {
			how.replacement = label
		}
		secrets.addValue(secret, how)
		if len(secret) < minLength || isBoolean(secret) {
			continue
		}
		forms := []string{url.QueryEscape(secret), hex.EncodeToString([]byte(secret))}
		forms = append(forms, strings.ToUpper(secret), strings.ToLower(secret))
		for _, form := range append(forms, longWord.FindAllString(secret, -1)...) {
			if !hasWord(r.Chart, form) {
				secrets.AddValue(form)
			}
		}
	}
	return secrets
}

// labels returns what stands for each value in a message. If several paths have one value, only the message can say
// which is meant: to name another would reveal that the two are equal.
func (r Release) labels(message string) map[string]string {
	paths := map[string][]string{}
	for _, tree := range r.Values {
		walk(tree, func(l leaf) {
			// A template prints a large number with an exponent.
			for _, text := range []string{l.text, fmt.Sprint(l.value)} {
				if path := l.helmPath(); !slices.Contains(paths[text], path) {
					paths[text] = append(paths[text], path)
				}
			}
		})
	}
	labels := make(map[string]string, len(paths))
	for value, candidates := range paths {
		if len(candidates) > 1 {
			candidates = slices.DeleteFunc(candidates, func(path string) bool {
				return !strings.Contains(message, ".Values."+path+">") &&
					!strings.Contains(message, "'/"+strings.ReplaceAll(path, ".", "/")+"'")
			})
		}
		labels[value] = Hidden
		if len(candidates) == 1 {
			labels[value] = "(the value of " + candidates[0] + ")"
		}
	}
	return labels
}

// helmPath returns the leaf's path as `helm --set` takes it.
func (l leaf) helmPath() string {
	var path strings.Builder
	for _, step := range l.path {
		if key, isKey := step.(string); isKey {
			path.WriteString("." + keySyntax.Replace(key))
		} else {
			fmt.Fprintf(&path, "[%d]", step)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// hasWord reports whether a text has the word other than as a part of a longer one.
func hasWord(text, word string) bool {
	for at := range occurrences(text, word) {
		before, _ := utf8.DecodeLastRuneInString(text[:at.start])
		after, _ := utf8.DecodeRuneInString(text[at.end:])
		if !isWordPart(before) && !isWordPart(after) {
			return true
		}
	}
	return false
}
