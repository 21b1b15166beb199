package provider

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"
)

// fileText reads an argument that is usually set with file(), such as a script, key or certificate.
func fileText(value types.String) string { return asOnLinux(value.ValueString()) }

// passwordIn also drops the line ending that file() keeps.
func passwordIn(value types.String) string { return strings.TrimRight(fileText(value), "\r\n") }

// asOnLinux undoes what an editor on Windows does to a file. A shell, cloud-init and apt trip on
// its line ends, and readers of PEM and JSON on its byte order mark.
func asOnLinux(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}
