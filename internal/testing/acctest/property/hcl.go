package property

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// HCL writes a JSON value as an HCL expression.
func HCL(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return quote(value)
	case []any:
		for _, item := range value {
			parts = append(parts, HCL(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, quote(key)+" = "+HCL(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return fmt.Sprint(value)
	}
}

// quote uses Unicode escapes, because HCL misreads hclwrite's $${ when it follows another $.
func quote(text string) string {
	quoted := []byte{'"'}
	for _, r := range text {
		if strings.ContainsRune(`"\$%`, r) || !unicode.IsPrint(r) {
			quoted = fmt.Appendf(quoted, `\U%08x`, r)
		} else {
			quoted = append(quoted, string(r)...)
		}
	}
	return string(quoted) + `"`
}
