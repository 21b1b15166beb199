package kube

import (
	"bytes"
	"fmt"
)

// escapeForYAML escapes the characters that are valid in JSON but that YAML rejects or reads as a line
// break. The server parses an apply patch as YAML, so an unescaped U+0085 would become a space.
func escapeForYAML(body []byte) []byte {
	if !bytes.ContainsFunc(body, isUnsafeInYAML) {
		return body
	}
	var escaped bytes.Buffer
	for _, r := range string(body) {
		if isUnsafeInYAML(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.Bytes()
}

func isUnsafeInYAML(r rune) bool {
	return (r >= 0x7f && r <= 0x9f) || r == 0xfeff || r == 0xfffe || r == 0xffff
}
