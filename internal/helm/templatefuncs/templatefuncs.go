// Package templatefuncs adds the template functions of Helm 4 to the Helm 3 SDK. Import it for that effect.
//
// The SDK has no option for further functions, but it starts each render from a copy of Sprig's table, so they
// are added to that table. Rewriting a chart's text instead would miss the templates that tpl takes from values,
// and would change the chart that a revision stores.
package templatefuncs

import (
	"maps"
	"strings"
	"time"
	_ "unsafe" // Allows go:linkname.

	"github.com/BurntSushi/toml"
	_ "github.com/Masterminds/sprig/v3" // Fills sprigFuncs before init runs.
	"sigs.k8s.io/yaml"
)

// sprigFuncs is Sprig's own table, which it does not export. If a new version of Sprig renames it, this is a nil
// map, and every test of the package panics.
//
//go:linkname sprigFuncs github.com/Masterminds/sprig/v3.genericMap
var sprigFuncs map[string]any

// Helm 4 also lists mustToJson as new, but Sprig has it already.
func init() {
	maps.Copy(sprigFuncs, map[string]any{
		"mustToYaml": mustToYAML,
		"mustToToml": mustToTOML,

		"mustToDuration":       toDuration,
		"durationNanoseconds":  inUnit(time.Duration.Nanoseconds),
		"durationMicroseconds": inUnit(time.Duration.Microseconds),
		"durationMilliseconds": inUnit(time.Duration.Milliseconds),
		"durationSeconds":      inUnit(time.Duration.Seconds),
		"durationMinutes":      inUnit(time.Duration.Minutes),
		"durationHours":        inUnit(time.Duration.Hours),
		"durationDays":         inUnit(days),
		"durationWeeks":        inUnit(weeks),
		"durationRoundTo":      toMultiple(time.Duration.Round),
		"durationTruncateTo":   toMultiple(time.Duration.Truncate),
	})
}

func mustToYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func mustToTOML(value any) (string, error) {
	text, err := toml.Marshal(value)
	return string(text), err
}

// Replace replaces some of Sprig's functions in every later render of this process. No render may be running.
func Replace(funcs map[string]any) { maps.Copy(sprigFuncs, funcs) }
