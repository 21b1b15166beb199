package acctest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// Chart is a Helm chart defined by a test.
type Chart struct {
	Name, Version string
	Files         map[string]string
}

// NewChart returns the chart "app" with one file for each template.
func NewChart(version string, templates ...string) Chart {
	chart := Chart{Name: "app", Version: version, Files: map[string]string{}}
	for i, template := range templates {
		chart.Files[fmt.Sprintf("templates/%d.yaml", i)] = template
	}
	return chart
}

// With returns a copy of the chart with another file. Content for Chart.yaml is appended to the
// generated name and version.
func (c Chart) With(name, content string) Chart {
	c.Files = maps.Clone(c.Files)
	c.Files[name] = content
	return c
}

// Named returns a copy of the chart with another name.
func (c Chart) Named(name string) Chart {
	c.Name = name
	return c
}

func (c Chart) allFiles() map[string]string {
	metadata := fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n%s", c.Name, c.Version, c.Files["Chart.yaml"])
	return c.With("Chart.yaml", metadata).Files
}

// Folder returns the chart's files, in a directory with the chart's name.
func (c Chart) Folder() fstest.MapFS {
	folder := fstest.MapFS{}
	for name, content := range c.allFiles() {
		folder[path.Join(c.Name, name)] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
	}
	return folder
}

// Archive returns the chart as a .tgz file.
func (c Chart) Archive(t testing.TB) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	require.NoError(t, files.AddFS(c.Folder()))
	require.NoError(t, files.Close())
	require.NoError(t, zipped.Close())
	return archive.Bytes()
}

// Chart writes a chart to a directory with the chart's name, and removes any previous contents.
func (w *Workspace) Chart(chart Chart) {
	w.t.Helper()
	require.NoError(w.t, os.RemoveAll(w.Path(chart.Name)))
	for name, content := range chart.allFiles() {
		w.Write(path.Join(chart.Name, name), content)
	}
}

// Hook turns a manifest from this package into a Helm hook with these further annotations.
func Hook(events, annotations, document string) string {
	metadata := fmt.Sprintf("metadata: {annotations: {helm.sh/hook: %q, %s}, ", events, annotations)
	return strings.Replace(document, "metadata: {", metadata, 1)
}

// HelmCommand returns a command of the helm CLI in the test's namespace.
func (w *Workspace) HelmCommand(args ...string) *exec.Cmd {
	args = append(args, "--kubeconfig", w.Kubeconfig, "--namespace", w.Namespace)
	cmd := exec.CommandContext(w.t.Context(), "helm", args...)
	cmd.Dir = w.Dir
	cmd.Env = []string{"HOME=" + w.Dir}
	return cmd
}

// Helm runs the helm CLI, which must succeed.
func (w *Workspace) Helm(args ...string) Output {
	w.t.Helper()
	text, err := w.HelmCommand(args...).CombinedOutput()
	require.NoError(w.t, err, string(text))
	return Output{Text: string(text), cluster: w.Cluster}
}
