package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// withoutBOMs also turns UTF-16 into UTF-8.
func withoutBOMs(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n")), err // left by joining files that start with one
}

func jsonAsYAML(data []byte) []byte {
	if !json.Valid(data) {
		return data
	}
	return jsonEscape.ReplaceAllFunc(data, joinSurrogates)
}

// jsonEscape matches an escaped backslash, so as to pass over it, or a pair of surrogates.
var jsonEscape = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..`)

// joinSurrogates rewrites the one piece of JSON that is not YAML: an emoji as two \u escapes.
func joinSurrogates(escape []byte) []byte {
	var text string
	if json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &text) != nil || text == `\` {
		return escape
	}
	return []byte(text)
}
