package attr

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"
)

// FileText reads an argument that is usually set with file(), such as a script, key or certificate.
func FileText(value types.String) string { return NormalizeText(value.ValueString()) }

// Password is like FileText, but also drops the trailing line ending that file() keeps.
func Password(value types.String) string { return strings.TrimRight(FileText(value), "\r\n") }

// NormalizeText removes a byte order mark and converts CRLF to LF. Shells, cloud-init and apt fail on Windows line
// endings, and PEM and JSON parsers fail on the byte order mark.
func NormalizeText(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}
