package kube

import (
	"bytes"
	"fmt"
)

// escapeForYAML escapes the characters that JSON allows bare but YAML refuses or reads as a line
// break. The server reads an apply patch as YAML, so U+0085 in a value would become a space.
func escapeForYAML(body []byte) []byte {
	unsafe := func(r rune) bool { return (r >= 0x7f && r <= 0x9f) || r == 0xfeff || r == 0xfffe || r == 0xffff }
	if !bytes.ContainsFunc(body, unsafe) {
		return body
	}
	var escaped bytes.Buffer
	for _, r := range string(body) {
		if unsafe(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.Bytes()
}
