package benchmark_test

import (
	"fmt"
	"strings"
)

// report returns the tables in Markdown. It leaves out scenarios and tools that did not run.
func report(results map[resultKey]*result) string {
	var text strings.Builder
	for _, sc := range scenarios {
		text.WriteString(scenarioTable(sc, results))
	}
	text.WriteString(targetsHeader)
	for _, t := range targets {
		subject, baseline := results[t.subject], results[t.baseline]
		if subject == nil || baseline == nil {
			continue
		}
		text.WriteString(targetRow(t.title, t.limit, t.measure(subject, baseline)))
	}
	return text.String()
}

const targetsHeader = "\n## Targets\n\n| Measure | At most | Measured | Met |\n|---|---|---|---|\n"

func targetRow(title string, limit, value float64) string {
	met := "**no**"
	if value <= limit {
		met = "yes"
	}
	return fmt.Sprintf("| %s | %g | %.3g | %s |\n", title, limit, value, met)
}

const scenarioHeader = `| | Apply | Unchanged plan | One change | Destroy | Peak MiB | State KiB | Rounds |
|---|---|---|---|---|---|---|---|
`

func scenarioTable(sc scenario, results map[resultKey]*result) string {
	var rows strings.Builder
	for _, t := range sc.tools {
		r := results[resultKey{sc.name, t.name}]
		if r == nil {
			continue
		}
		fmt.Fprintf(&rows, "| `%s` |", t.name)
		for s := range stepCount {
			fmt.Fprintf(&rows, " %.2f s, %d |", r.median(s).time.Seconds(), r.median(s).requests)
		}
		fmt.Fprintf(&rows, " %.0f | %d | %d |\n", r.peakMiB(), r.stateBytes>>10, len(r.rounds[apply]))
	}
	if rows.Len() == 0 {
		return ""
	}
	return "\n### " + sc.title + "\n\n" + scenarioHeader + rows.String()
}

func (r *result) peakMiB() (peak float64) {
	for _, rounds := range r.rounds {
		for _, measured := range rounds {
			peak = max(peak, float64(measured.peakKiB)/1024)
		}
	}
	return peak
}

// target is an upper limit on a measure, which usually compares the subject with a baseline.
type target struct {
	title             string
	limit             float64
	subject, baseline resultKey
	measure           func(subject, baseline *result) float64
}

func timeRatio(subjectStep, baselineStep step) func(subject, baseline *result) float64 {
	return func(subject, baseline *result) float64 {
		return subject.median(subjectStep).time.Seconds() / baseline.median(baselineStep).time.Seconds()
	}
}

var (
	thousand    = resultKey{"1000", blueprint.name}
	tenThousand = resultKey{"10000", blueprint.name}
)

var targets = []target{
	{
		title:    "1,000 objects: apply, against `kubectl apply`",
		limit:    0.4,
		subject:  thousand,
		baseline: resultKey{"1000", kubectl.name},
		measure:  timeRatio(apply, apply),
	},
	{
		title:    "The same, 30 ms away",
		limit:    0.2,
		subject:  resultKey{"1000-remote", blueprint.name},
		baseline: resultKey{"1000-remote", kubectl.name},
		measure:  timeRatio(apply, apply),
	},
	{
		title:    "1,000 objects: unchanged plan, against `kubectl diff`",
		limit:    0.1,
		subject:  thousand,
		baseline: resultKey{"1000", kubectl.name},
		measure:  timeRatio(plan, plan),
	},
	{
		title:    "Its requests",
		limit:    19,
		subject:  thousand,
		baseline: thousand,
		measure:  func(r, _ *result) float64 { return float64(r.median(plan).requests) },
	},
	{
		title:    "1,000 objects: one change, against the unchanged plan",
		limit:    3,
		subject:  thousand,
		baseline: thousand,
		measure:  timeRatio(change, plan),
	},
	{
		title:    "1,000 objects: a release's unchanged plan, against a blueprint's",
		limit:    2,
		subject:  resultKey{"1000", release.name},
		baseline: thousand,
		measure:  timeRatio(plan, plan),
	},
	{
		title:    "100 resources: apply, against `terraform_data`",
		limit:    1.9,
		subject:  resultKey{"100", blueprints.name},
		baseline: resultKey{"100", manyTerraformData.name},
		measure:  timeRatio(apply, apply),
	},
	{
		title:    "100 resources: unchanged plan, against the same",
		limit:    1.9,
		subject:  resultKey{"100", blueprints.name},
		baseline: resultKey{"100", manyTerraformData.name},
		measure:  timeRatio(plan, plan),
	},
	{
		title:    "10,000 objects: apply, against 1,000",
		limit:    12,
		subject:  tenThousand,
		baseline: thousand,
		measure:  timeRatio(apply, apply),
	},
	{
		title:    "10,000 objects: unchanged plan, against 1,000",
		limit:    12,
		subject:  tenThousand,
		baseline: thousand,
		measure:  timeRatio(plan, plan),
	},
	{
		title:    "10,000 objects: one change, against 1,000",
		limit:    12,
		subject:  tenThousand,
		baseline: thousand,
		measure:  timeRatio(change, change),
	},
	{
		title:    "10,000 objects: destroy, against 1,000",
		limit:    12,
		subject:  tenThousand,
		baseline: thousand,
		measure:  timeRatio(destroy, destroy),
	},
	{
		title:    "10,000 objects: the provider's MiB",
		limit:    500,
		subject:  tenThousand,
		baseline: tenThousand,
		measure:  func(r, _ *result) float64 { return r.peakMiB() },
	},
	{
		title:    "10,000 objects: bytes of state for each",
		limit:    1024,
		subject:  tenThousand,
		baseline: tenThousand,
		measure:  func(r, _ *result) float64 { return float64(r.stateBytes) / 10000 },
	},
	{
		title:    "300 CRDs: unchanged plan, against none",
		limit:    1.2,
		subject:  resultKey{"1000-crds", blueprint.name},
		baseline: thousand,
		measure:  timeRatio(plan, plan),
	},
}
