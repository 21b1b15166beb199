// Package property generates the values that property tests share, and writes them as HCL.
// Importing it fixes rapid's seed, so that every run tries the same cases; -rapid.seed=0 tries others.
package property

import (
	"flag"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// specialStrings have a special meaning in YAML, JSON, HCL, a template or a shell.
var specialStrings = []string{
	"", " ", "\t", "\n", "\r\n", "\n---\n", "...", "- ", ": ", " #", ",", "'", `"`, `\`, "|", ">",
	"&a", "*a", "!", "<<", "=", "~", "%", "@", "`",
	"[", "]", "{", "}", "{{ a }}", "${a}", "%{a}", "$(a)", "$a", ";", "*", "-n", "kind", "items",
	"null", "true", "no", "On", "y", "0", "007", "0x10", "1_000", "1e3", "1.10",
	".inf", "12:30", "2024-01-02", `\ud83d\ude00`,
	"é", "😀", "\x01", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\uffff",
}

// Text generates any string that Terraform can hold: it normalizes strings to Unicode NFC.
func Text() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.SampledFrom(specialStrings), rapid.StringN(0, 4, -1))
	return rapid.Map(rapid.SliceOfN(piece, 1, 4), func(pieces []string) string {
		return norm.NFC.String(strings.Join(pieces, ""))
	})
}

// Value generates any JSON value, nested up to the depth. Whole numbers are int64 where they fit.
func Value(depth int) *rapid.Generator[any] {
	isFloat := func(number float64) bool { return number != math.Trunc(number) || math.Abs(number) > math.MaxInt64 }
	kinds := []*rapid.Generator[any]{
		Text().AsAny(),
		rapid.Int64().AsAny(),
		rapid.Float64().Filter(isFloat).AsAny(),
		rapid.SampledFrom([]any{nil, true, false}),
	}
	if depth > 0 {
		inner := Value(depth - 1)
		list := rapid.Map(rapid.SliceOfN(inner, 0, 4), func(items []any) any { return append([]any{}, items...) })
		kinds = append([]*rapid.Generator[any]{rapid.MapOfN(Text(), inner, 0, 4).AsAny(), list}, kinds...)
	}
	return rapid.OneOf(kinds...)
}
