package compare

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// Random texts agree here and there by chance. These bounds make that rare, and a further sample settles the rest.
const (
	// minSharedText is the length from which shared words count wherever they are found.
	minSharedText = 4
	// chanceMargin is the number of shared characters that are ignored where a word turns random.
	chanceMargin = 2
)

var (
	// pemBody matches the inside of a key or certificate, plain or in base64. Even its length varies by chance.
	pemBody = regexp.MustCompile(`(-----BEGIN [A-Z ]+-----)[A-Za-z0-9+/=\s]+|(LS0tLS1CRUdJTi)[A-Za-z0-9+/=]+`)
	word    = regexp.MustCompile(`(?s)[[:alnum:]]+|.`)
	// number also matches the fraction of a second that ends a time in UTC.
	number = regexp.MustCompile(`^[0-9]+Z?$`)
)

// resembles reports whether a value has all that two differing samples have in common. Any two will do, so that
// each further sample can only excuse what the others shared by chance.
func resembles(value any, samples []any) bool {
	for i, a := range samples {
		for _, b := range samples[:i] {
			if a != b && resemblesBoth(value, a, b) {
				return true
			}
		}
	}
	return false
}

func resemblesBoth(value, a, b any) bool {
	if t := reflect.TypeOf(value); t != reflect.TypeOf(a) || t != reflect.TypeOf(b) {
		return false
	}
	switch value := value.(type) {
	case int64, float64:
		return true
	case string:
		return textResembles(wordsOf(value), wordsOf(a.(string)), wordsOf(b.(string)))
	default:
		return false
	}
}

func textResembles(value, a, b []string) bool {
	if !slices.Equal(a, b) && sameWords(a, b) { // A template's `keys` comes in a random order.
		return sameWords(value, a)
	}
	return regexp.MustCompile(`(?s)^` + sharedPattern(a, b) + `$`).MatchString(strings.Join(value, ""))
}

func sameWords(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// wordsOf splits a text into runs of letters and digits, and single other characters. Each byte becomes a character,
// because a Secret need not hold UTF-8.
func wordsOf(text string) []string {
	var characters []rune
	for _, b := range []byte(pemBody.ReplaceAllString(text, "$1$2")) {
		characters = append(characters, rune(b))
	}
	return word.FindAllString(string(characters), -1)
}

// sharedPattern returns a regular expression of the words that two texts share, with the random parts between them.
func sharedPattern(a, b []string) string {
	var pattern strings.Builder
	var doneA, doneB int
	for _, match := range difflib.NewMatcher(a, b).GetMatchingBlocks() { // The last is an empty one at the end.
		endA, endB := match.A+match.Size, match.B+match.Size
		beforeA, beforeB := a[doneA:match.A], b[doneB:match.B]
		shared := strings.Join(a[match.A:endA], "")
		atEnd := endA == len(a) && endB == len(b)
		if len(shared) >= minSharedText || atEnd || inStep(beforeA, beforeB) {
			pattern.WriteString(randomPattern([]rune(strings.Join(beforeA, "")), []rune(strings.Join(beforeB, ""))))
			pattern.WriteString(regexp.QuoteMeta(shared))
			doneA, doneB = endA, endB
		}
	}
	return pattern.String()
}

// inStep reports whether two random parts are empty or are one like word each, as the parts of a UUID or a time are.
func inStep(a, b []string) bool {
	if len(a) != 1 || len(b) != 1 {
		return len(a)+len(b) == 0
	}
	return len(a[0]) == len(b[0]) || number.MatchString(a[0]) && number.MatchString(b[0])
}

// randomPattern returns a regular expression for two parts that differ, though they may start or end alike.
func randomPattern(a, b []rune) string {
	var start, end int
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	start, end = max(0, start-chanceMargin), max(0, end-chanceMargin)
	middle := wildcard(a[start:len(a)-end], b[start:len(b)-end])
	return regexp.QuoteMeta(string(a[:start])) + middle + regexp.QuoteMeta(string(a[len(a)-end:]))
}

func wildcard(a, b []rune) string {
	if number.MatchString(string(a)) && number.MatchString(string(b)) {
		// Random numbers often have the same length by chance, and a part of a UUID often has no letter.
		return `[0-9a-f]+Z?`
	}
	if len(a) == len(b) {
		return strings.Repeat(".", len(a))
	}
	character := `[^\n]`
	if slices.Contains(a, '\n') || slices.Contains(b, '\n') {
		character = "."
	}
	if len(a) == 0 || len(b) == 0 {
		return character + "*"
	}
	return character + "+"
}
