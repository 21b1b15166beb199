package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// withoutBOMs also turns UTF-16 into UTF-8.
func withoutBOMs(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n")), err // left by joining files that start with one
}

// jsonAsYAML respells what YAML would refuse in a JSON text, or read differently.
func jsonAsYAML(data []byte) []byte {
	if !json.Valid(data) {
		return data
	}
	return notYAML.ReplaceAllFunc(data, func(found []byte) []byte {
		var text string
		if json.Unmarshal(fmt.Appendf(nil, `"%s"`, found), &text) != nil {
			return found
		}
		quoted := strconv.QuoteToASCII(text)
		return []byte(quoted[1 : len(quoted)-1])
	})
}

// notYAML matches an escaped backslash, so as to pass over it; an emoji as two \u escapes; and
// the characters that are controls or line breaks to YAML alone.
var notYAML = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|[\x7f-\x9f\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)
