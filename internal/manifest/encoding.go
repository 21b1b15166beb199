package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// decodeText checks a text's size, converts it from UTF-16 if necessary, and removes byte order marks.
func decodeText(name string, data []byte) ([]byte, error) {
	if len(data) > object.MaxBytes {
		return nil, fmt.Errorf("%s: its size is %w", name, object.ErrTooLarge)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// Concatenating files leaves a byte order mark at the start of each.
	return bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n")), nil
}

// jsonOnlySyntax matches the parts of a JSON string that YAML rejects or reads differently.
var jsonOnlySyntax = regexp.MustCompile(`(?i)` +
	`\\\\|` + // An escaped backslash, so that the text after it is not taken for an escape.
	`\\ud[89ab]..\\ud[c-f]..|` + // A surrogate pair, such as an emoji.
	`[\x7f-\x9f\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`) // Control characters and line breaks in YAML only.

// jsonAsYAML escapes a JSON text so that a YAML parser reads the same values. Other text is unchanged.
func jsonAsYAML(data []byte) []byte {
	if !json.Valid(data) {
		return data
	}
	return jsonOnlySyntax.ReplaceAllFunc(data, func(match []byte) []byte {
		var text string
		if err := json.Unmarshal(fmt.Appendf(nil, `"%s"`, match), &text); err != nil {
			return match
		}
		quoted := strconv.QuoteToASCII(text)
		return []byte(quoted[1 : len(quoted)-1])
	})
}
