package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A template can encode, hash or cut a secret before it fails on it, so no list of a secret's forms is complete.
// Where an error can quote such a result, only words that are known to come from elsewhere are kept.

var (
	// chartMessage matches an error from `fail` or `required`, whose message the template made.
	chartMessage = regexp.MustCompile(`(?s)^(.*?execution error at \([^)]*\): )(.*)$`)
	// functionMessage matches an error from a function, which quotes its arguments among words of its own.
	functionMessage = regexp.MustCompile(`(?s)^(.*?error calling \w+: )(.*)$`)
	quotation       = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B'[^']*'\B|` + "`[^`]*`")
	// token matches an escape, a replacement, or a run of text without spaces, quotes or brackets.
	token = regexp.MustCompile(`\\[nrt]|\(hidden\)|\(the value of [^()]+\)|` +
		`[^\s"'(),:;<>\[\]{}\\=` + "`" + `]+(?:=+\B)?`)
	word = regexp.MustCompile(`[\pL\pN]+`)
	// smallNumber matches a count, or a part of a version.
	smallNumber = regexp.MustCompile(`^v?\d{1,3}$`)
	// prose matches what may be a library's own word, or a Go identifier.
	prose = regexp.MustCompile(`^(.{1,3}|\d{4}|[A-Z]?[a-z]+([A-Z][a-z]{2,})*)$`)
)

// vocabulary is what is known about the words of a release's errors.
type vocabulary struct {
	// public is the text that is known not to come from a secret, and words are its words.
	public string
	words  map[string]bool
	labels map[string]bool
	// secrets are in lower case.
	secrets []string
}

func (r Release) newVocabulary(labels map[string]string) vocabulary {
	v := vocabulary{words: map[string]bool{}, labels: map[string]bool{Hidden: true}}
	public := append([]string{r.Chart, templateWording}, r.Names...)
	for value, label := range labels {
		v.labels[label] = true
		public = append(public, label)
		if !r.hides(value) {
			public = append(public, value)
		}
	}
	v.public = strings.Join(public, "\n")
	for known := range strings.FieldsFuncSeq(v.public+" true false", func(c rune) bool { return !isWordPart(c) }) {
		v.words[known] = true
	}
	for _, secret := range r.Secrets {
		v.secrets = append(v.secrets, strings.ToLower(secret))
	}
	return v
}

// hideDerived hides the words of a template's error that may have been made from a secret.
func (v vocabulary) hideDerived(text string) string {
	if parts := chartMessage.FindStringSubmatch(text); parts != nil {
		return parts[1] + v.hideUnknown(parts[2], smallNumber)
	}
	if parts := printedValue.FindStringSubmatch(text); parts != nil {
		text = parts[1] + v.hideUnknown(parts[2], smallNumber) + parts[3]
	}
	parts := functionMessage.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	message := parts[2]
	if !strings.Contains(text, "error calling lookup: ") { // The server quotes names, such as the user's.
		message = quotation.ReplaceAllStringFunc(message, func(quoted string) string {
			return v.hideUnknown(quoted, smallNumber)
		})
	}
	return parts[1] + v.hideUnknown(message, prose)
}

// hideUnknown hides each token that has an unknown word, unless that word looks harmless and is not part of a secret.
func (v vocabulary) hideUnknown(text string, harmless *regexp.Regexp) string {
	isSuspect := func(w string) bool {
		// In a library's own sentence a short word, such as a line number, is in a secret only by chance.
		isChance := harmless == prose && len(w) < minLength
		return !v.words[w] && !isChance && (!harmless.MatchString(w) || v.isInSecret(w))
	}
	return token.ReplaceAllStringFunc(text, func(found string) string {
		if v.labels[found] || found[0] == '\\' {
			return found
		}
		core := strings.TrimRight(found, ".")
		isSlice := len(core) >= minLength && v.isInSecret(core) && !hasWord(v.public, core)
		if isSlice || slices.ContainsFunc(word.FindAllString(core, -1), isSuspect) {
			return Hidden + found[len(core):]
		}
		return found
	})
}

func (v vocabulary) isInSecret(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(v.secrets, func(secret string) bool { return strings.Contains(secret, text) })
}
