package simulate

import (
	"strconv"
	"strings"
)

// A decoy takes the place of a user's value. What a chart renders from decoys cannot reveal that value.

// Decoy returns a value of the same shape that has no text or number in common with the given one. It changes booleans
// only if flip is true, because they mostly turn parts of a chart on and off.
func Decoy(value any, flip bool) any {
	return mapValues(value, func(value any) any {
		switch value := value.(type) {
		case string:
			return decoyText(value)
		case bool:
			return value != flip
		case int64:
			return decoyNumber(strconv.FormatInt(value, 10))
		case float64:
			return float64(decoyNumber(strconv.FormatFloat(value, 'f', -1, 64)))
		default:
			return value
		}
	})
}

// decoyText has the form of a version, which templates can compare, and which is a plain string in YAML.
func decoyText(text string) string {
	if text == "" {
		return ""
	}
	digit := strconv.FormatInt(decoyNumber(text), 10)
	decoy := strings.Repeat(digit, 3) + "." + digit + "." + digit
	if len(decoy)%2 == len(text)%2 {
		return decoy + digit
	}
	return decoy
}

// decoyNumber returns a single digit, because a chart may loop over it. It avoids the digits of the text, or at least
// its first and last.
func decoyNumber(text string) int64 {
	for _, avoided := range []string{text, text[:1] + text[len(text)-1:]} {
		for digit := int64(9); digit > 1; digit-- {
			if !strings.Contains(avoided, strconv.FormatInt(digit, 10)) {
				return digit
			}
		}
	}
	return 1
}

// WriteOnlyStandIn depends only on the shape of the value, which may differ between two plans.
func WriteOnlyStandIn(value any, variant Variant) any {
	return mapValues(value, func(value any) any {
		switch value.(type) {
		case bool:
			return pick(variant, true, false)
		case int64:
			return pick[int64](variant, 3, 14)
		case float64:
			return pick[float64](variant, 3, 14)
		default:
			return pick(variant, "333.3.3", "4444.44.44")
		}
	})
}

// mapValues returns a deep copy in which convert has replaced each scalar.
func mapValues(value any, convert func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = mapValues(field, convert)
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapValues(item, convert)
		}
		return items
	case nil:
		return nil
	default:
		return convert(value)
	}
}
