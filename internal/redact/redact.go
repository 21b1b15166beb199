// Package redact removes users' values from text that a server, webhook, controller or template wrote.
// A provider cannot see which values are marked sensitive, so it hides all of them except names, and
// text that is known to come from elsewhere.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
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
	// Parent, if set, has further values to hide. What this Redactor shows applies to them too.
	Parent *Redactor

	values map[string]rule
	shown  map[string]bool
	// keys are the map keys of an object, which a server may quote as it does a value.
	keys map[string]bool
	// sources are public texts that a message may quote.
	sources []string
}

// rule says how a value is hidden.
type rule struct {
	replacement string
	// always is true for a Secret's data, which is hidden even inside a text that may be shown.
	always bool
}

// AddValue registers a value, along with its base64 form, its escaped forms and each of its longer lines.
func (r *Redactor) AddValue(value string) { r.addValue(value, rule{replacement: Hidden}) }

func (r *Redactor) addValue(value string, how rule) {
	if len(value) < minLength || isBoolean(value) {
		return
	}
	forms := append(spellings(value), base64.StdEncoding.EncodeToString([]byte(value)))
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= distinctiveLength || line == strings.TrimSpace(value) {
			forms = append(forms, line)
		}
	}
	if r.values == nil {
		r.values = map[string]rule{}
	}
	for _, form := range forms {
		if _, exists := r.values[form]; len(form) >= minLength && (!exists || how.always) {
			r.values[form] = how
		}
	}
}

func isBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// spellings returns a text as it is, and as JSON and Go write it between quotes.
func spellings(text string) []string {
	asJSON, _ := json.Marshal(text)
	quoted := strconv.Quote(text)
	return []string{text, string(asJSON[1 : len(asJSON)-1]), quoted[1 : len(quoted)-1]}
}

// Show registers texts that are public. They stay whole even if a value is the same, or a part of them. A longer
// value that contains one is still hidden, and so is a Secret's data.
func (r *Redactor) Show(texts ...string) {
	if r.shown == nil {
		r.shown = map[string]bool{}
	}
	for _, text := range texts {
		for _, form := range spellings(text) {
			r.shown[form] = true
		}
	}
}

// span is the range of a text's bytes from start up to end.
type span struct{ start, end int }

func (s span) contains(other span) bool { return s.start <= other.start && other.end <= s.end }

func occurrences(text, part string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for from := 0; part != ""; {
			i := strings.Index(text[from:], part)
			if i < 0 {
				return
			}
			from += i + len(part)
			if !yield(span{from - len(part), from}) {
				return
			}
		}
	}
}

type match struct {
	span
	replacement string
}

// Redact replaces every registered value in a text. Values that overlap are replaced together.
func (r *Redactor) Redact(text string) string {
	matches := r.matches(text)
	slices.SortStableFunc(matches, func(a, b match) int { return a.start - b.start })
	var result strings.Builder
	done := 0
	for _, m := range matches {
		if m.start >= done {
			result.WriteString(text[done:m.start])
			result.WriteString(m.replacement)
		}
		done = max(done, m.end)
	}
	result.WriteString(text[done:])
	return result.String()
}

// matches returns the places to hide, the longest first.
func (r *Redactor) matches(text string) (matches []match) {
	found := r.valuesIn(text)
	if len(found) == 0 {
		return nil
	}
	isPublic := r.publicParts(text)
	hidden := make([]bool, len(text))
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, value := range slices.SortedFunc(maps.Keys(found), longestFirst) {
		how := found[value]
		for at := range occurrences(text, value) {
			isChance := len(value) < distinctiveLength && isInsideWord(text, at, hidden)
			if isChance || (!how.always && isPublic(at)) {
				continue
			}
			matches = append(matches, match{at, how.replacement})
			for i := at.start; i < at.end; i++ {
				hidden[i] = true
			}
		}
	}
	return matches
}

func (r *Redactor) valuesIn(text string) map[string]rule {
	found := map[string]rule{}
	for ; r != nil; r = r.Parent {
		for value, how := range r.values {
			if strings.Contains(text, value) && !found[value].always {
				found[value] = how
			}
		}
	}
	return found
}

// publicParts returns a test of whether a part of the text lies in a shown text, or in a phrase from a source.
func (r *Redactor) publicParts(text string) func(span) bool {
	shown := slices.Collect(occurrences(text, Hidden))
	for public := range r.shown {
		if len(public) >= minLength {
			shown = slices.AppendSeq(shown, occurrences(text, public))
		}
	}
	return func(at span) bool {
		return slices.ContainsFunc(shown, func(s span) bool { return s.contains(at) }) || r.isPhrase(text, at)
	}
}

// isPhrase reports whether a source has the part together with the word before it, or the word after it. That tells
// a sentence's own word from a value that the sentence quotes.
func (r *Redactor) isPhrase(text string, at span) bool {
	if len(r.sources) == 0 {
		return false
	}
	isSeparator := func(c rune) bool { return !isWordPart(c) }
	before := strings.TrimRightFunc(text[:at.start], isSeparator)
	after := strings.TrimLeftFunc(text[at.end:], isSeparator)
	start := len(strings.TrimRightFunc(before, isWordPart))
	end := len(text) - len(strings.TrimLeftFunc(after, isWordPart))
	return slices.ContainsFunc(r.sources, func(source string) bool {
		return (before != "" && strings.Contains(source, text[start:at.end])) ||
			(after != "" && strings.Contains(source, text[at.start:end]))
	})
}

// isInsideWord reports whether a letter or digit touches a part of the text. One that is hidden does not count, nor
// does a repetition of the part.
func isInsideWord(text string, at span, hidden []bool) bool {
	part := text[at.start:at.end]
	before, _ := utf8.DecodeLastRuneInString(text[:at.start])
	after, _ := utf8.DecodeRuneInString(text[at.end:])
	return (isWordPart(before) && !hidden[at.start-1]) ||
		(isWordPart(after) && !hidden[at.end] && !strings.HasPrefix(text[at.end:], part))
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
