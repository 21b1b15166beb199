package benchmark_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/compare"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

const (
	// chartsVariable names a folder of charts, laid out as for `make compare`.
	chartsVariable = "KUBEWRIGHT_TEST_CHARTS"
	// baselineVariable names another build of the provider, which is timed beside this checkout's.
	baselineVariable = "KUBEWRIGHT_TEST_BASELINE"
	chartsTarget     = 1.2
)

// installer installs the chart in a folder as a release, or upgrades the release to it, without hooks or waiting.
type installer struct {
	name    string
	install func(b *testing.B, w *acctest.Workspace, release, dir string)
}

var helmCLI = installer{"helm", func(b *testing.B, w *acctest.Workspace, release, dir string) {
	cmd := exec.CommandContext(b.Context(), "helm", "upgrade", "--install", "--no-hooks",
		"--kubeconfig", w.Kubeconfig, "--namespace", w.Namespace, "--", release, dir)
	cmd.Env = []string{"HOME=" + w.Dir}
	output, err := cmd.CombinedOutput()
	require.NoError(b, err, string(output))
}}

// provider returns the installer for a build of the provider, or for this checkout's if the binary is empty.
func provider(name, binary string) installer {
	return installer{name, func(_ *testing.B, w *acctest.Workspace, release, dir string) {
		if binary != "" {
			w.UseBuild(binary)
		}
		// Like helm, an upgrade may prune whatever the chart drops.
		const arguments = "chart = %q\nwait = false\ndisable_webhooks = true\nallow_data_loss = true"
		w.Release(release, fmt.Sprintf(arguments, dir))
		w.Run(0, "apply", "-auto-approve")
	}}
}

// chartTimes holds each round's time for the install, and for the upgrade.
type chartTimes [2][]cost

// BenchmarkCharts installs the oldest version of each chart, and upgrades it to the newest. The tools take turns, so
// that a change in the machine's speed affects them alike.
func BenchmarkCharts(b *testing.B) {
	dir := os.Getenv(chartsVariable)
	if dir == "" {
		b.Skip("needs a folder of charts: run `make bench INPUTS=folder`")
	}
	inputs, err := compare.ReadInputs(dir)
	require.NoError(b, err)
	acctest.WorkspaceOn(acctest.SharedCluster(b)).Run(0, "version") // Build the provider before anything is timed.
	installers := []installer{helmCLI, provider("kubewright", "")}
	if baseline := os.Getenv(baselineVariable); baseline != "" {
		installers = append(installers, provider("baseline", baseline))
	}
	table := chartTable{installers: installers, totals: make([]time.Duration, len(installers))}
	for _, input := range inputs {
		if input.Format != compare.Chart {
			continue
		}
		times := make([]chartTimes, len(installers))
		for range rounds(b) {
			for i, tool := range installers {
				b.Run(input.Name+"/"+tool.name, func(b *testing.B) { tool.round(b, input, &times[i]) })
			}
		}
		table.add(input.Name, times)
	}
	fmt.Print(table.String())
}

// round uses an API server of its own, because a chart's CRDs and webhooks would affect the next round.
func (t installer) round(b *testing.B, input compare.Input, times *chartTimes) {
	w := acctest.WorkspaceOn(acctest.OwnClusterWith(b, lab.Options{APIOnly: true, Standalone: true}))
	for i, dir := range []string{input.Versions[0], input.Versions[len(input.Versions)-1]} {
		awaitQuiet(b, w.Cluster)
		start := time.Now()
		t.install(b, w, input.Name, dir)
		times[i] = append(times[i], cost{time: time.Since(start)})
		require.Len(b, w.List("Secret", "owner=helm"), i+1)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[0][len(times[0])-1].time.Seconds(), "install-s")
	b.ReportMetric(times[1][len(times[1])-1].time.Seconds(), "upgrade-s")
}

// chartTable has a row for each chart, and two columns for each installer. The first installer is the helm CLI.
type chartTable struct {
	installers []installer
	rows       []string
	totals     []time.Duration
}

// add leaves out a chart unless every installer has run on it.
func (t *chartTable) add(name string, times []chartTimes) {
	for _, measured := range times {
		if len(measured[1]) == 0 {
			return
		}
	}
	cells := []string{name}
	for i, measured := range times {
		install := median(measured[0]).time
		upgrade := median(measured[1]).time
		t.totals[i] += install + upgrade
		cells = append(cells, fmt.Sprintf("%.2f s | %.2f s", install.Seconds(), upgrade.Seconds()))
	}
	t.rows = append(t.rows, "| "+strings.Join(cells, " | ")+" |\n")
}

func (t *chartTable) String() string {
	if len(t.rows) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\n### Charts\n\n| Chart |")
	for _, tool := range t.installers {
		fmt.Fprintf(&text, " %[1]s: install | %[1]s: upgrade |", tool.name)
	}
	text.WriteString("\n|---|" + strings.Repeat("---|---|", len(t.installers)) + "\n")
	text.WriteString(strings.Join(t.rows, "") + targetsHeader)
	for i, tool := range t.installers[1:] {
		title := "Charts: install and upgrade with " + tool.name + ", against the helm CLI"
		text.WriteString(targetRow(title, chartsTarget, t.totals[i+1].Seconds()/t.totals[0].Seconds()))
	}
	return text.String()
}
