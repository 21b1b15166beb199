package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

const (
	unknownSummary = "Unknown provider setting"
	invalidSummary = "Invalid provider setting"

	keepEntryAdvice = "Correct the name. If you removed the entry, restore it until its resources are destroyed"
)

// suggest returns advice for an unknown key: the most similar valid key, or all valid keys if none is similar.
func suggest(key string, valid []string) string {
	distance := func(candidate string) int { return levenshtein.Distance(strings.ToLower(key), candidate, nil) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(nearest) <= max(2, len(key)/3) {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	return "Remove it, or use one of: " + strings.Join(valid, ", ") + "."
}

func typeName(t tftypes.Type) string {
	switch t.(type) {
	case tftypes.Object:
		return "an object"
	case tftypes.Map:
		return "a map"
	case tftypes.List, tftypes.Tuple:
		return "a list"
	case tftypes.Set:
		return "a set"
	}
	switch {
	case t.Is(tftypes.Number):
		return "a number"
	case t.Is(tftypes.Bool):
		return "a boolean"
	default:
		return "a string"
	}
}
