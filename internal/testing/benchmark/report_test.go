package benchmark_test

import (
	"fmt"
	"slices"
	"strings"
)

// report returns the tables in Markdown. It leaves out what has not been run.
func report(results map[entry]*result) string {
	var text strings.Builder
	for _, c := range courses {
		if !slices.ContainsFunc(c.tools, func(t tool) bool { return results[entry{c.name, t.name}] != nil }) {
			continue
		}
		fmt.Fprintf(&text, "\n### %s\n\n| | Apply | Unchanged plan | One change | Destroy | Peak MiB | State KiB | Rounds |\n|---|---|---|---|---|---|---|---|\n", c.title)
		for _, t := range c.tools {
			if r := results[entry{c.name, t.name}]; r != nil {
				fmt.Fprintf(&text, "| `%s` |", t.name)
				for s := range stepCount {
					fmt.Fprintf(&text, " %.2f s, %d |", r.median(s).time.Seconds(), r.median(s).requests)
				}
				fmt.Fprintf(&text, " %.0f | %d | %d |\n", r.peakMiB(), r.stateBytes>>10, len(r.rounds[apply]))
			}
		}
	}
	text.WriteString("\n## Targets\n\n| Measure | At most | Measured | Met |\n|---|---|---|---|\n")
	for _, t := range targets {
		if ours, theirs := results[t.ours], results[t.theirs]; ours != nil && theirs != nil {
			value := t.measure(ours, theirs)
			fmt.Fprintf(&text, "| %s | %g | %.3g | %s |\n", t.what, t.limit, value, map[bool]string{true: "yes", false: "**no**"}[value <= t.limit])
		}
	}
	return text.String()
}

func (r *result) peakMiB() (peak float64) {
	for _, rounds := range r.rounds {
		for _, took := range rounds {
			peak = max(peak, float64(took.peakKiB)/1024)
		}
	}
	return peak
}

func timeOf(ourStep, theirStep step) func(ours, theirs *result) float64 {
	return func(ours, theirs *result) float64 {
		return ours.median(ourStep).time.Seconds() / theirs.median(theirStep).time.Seconds()
	}
}

var (
	thousand    = entry{"1000", blueprint.name}
	tenThousand = entry{"10000", blueprint.name}
)

var targets = []struct {
	what         string
	limit        float64
	ours, theirs entry
	measure      func(ours, theirs *result) float64
}{
	{"1,000 objects: apply, against `kubectl apply`", 0.6, thousand, entry{"1000", kubectl.name}, timeOf(apply, apply)},
	{"The same, 30 ms away", 0.2, entry{"1000-remote", blueprint.name}, entry{"1000-remote", kubectl.name}, timeOf(apply, apply)},
	{"1,000 objects: unchanged plan, against `kubectl diff`", 0.2, thousand, entry{"1000", kubectl.name}, timeOf(plan, plan)},
	{"Its requests", 19, thousand, thousand, func(r, _ *result) float64 { return float64(r.median(plan).requests) }},
	{"1,000 objects: one change, against the unchanged plan", 3, thousand, thousand, timeOf(change, plan)},
	{"1,000 objects: a release's unchanged plan, against a blueprint's", 2, entry{"1000", release.name}, thousand, timeOf(plan, plan)},
	{"100 resources: apply, against `kubernetes_manifest`", 0.07, entry{"100", blueprints.name}, entry{"100", kubernetesManifests.name}, timeOf(apply, apply)},
	{"100 resources: unchanged plan, against the same", 0.05, entry{"100", blueprints.name}, entry{"100", kubernetesManifests.name}, timeOf(plan, plan)},
	{"10,000 objects: apply, against 1,000", 12, tenThousand, thousand, timeOf(apply, apply)},
	{"10,000 objects: unchanged plan, against 1,000", 12, tenThousand, thousand, timeOf(plan, plan)},
	{"10,000 objects: one change, against 1,000", 12, tenThousand, thousand, timeOf(change, change)},
	{"10,000 objects: destroy, against 1,000", 12, tenThousand, thousand, timeOf(destroy, destroy)},
	{"10,000 objects: the provider's MiB", 500, tenThousand, tenThousand, func(r, _ *result) float64 { return r.peakMiB() }},
	{"10,000 objects: bytes of state for each", 1024, tenThousand, tenThousand, func(r, _ *result) float64 { return float64(r.stateBytes) / 10000 }},
	{"300 CRDs: unchanged plan, against none", 1.2, entry{"1000-crds", blueprint.name}, thousand, timeOf(plan, plan)},
}
