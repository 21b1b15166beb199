package acceptance

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// cappedWorkspace gives the CLI and each process below it 2 GiB, so that input which escapes the
// provider's limit fails the test instead of taking the machine down.
func cappedWorkspace(t *testing.T) *acctest.Workspace {
	t.Helper()
	w := acctest.WorkspaceOn(acctest.SharedCluster(t))
	w.Write("capped", fmt.Sprintf("#!/bin/sh\nulimit -d %d && GOMAXPROCS=2 exec %q \"$@\"\n", 2<<20, w.CLI))
	w.CLI = w.Path("capped")
	require.NoError(t, os.Chmod(w.CLI, 0o700))
	return w
}

func nestedAliases() string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n" + acctest.NestedAliases(30)
}

func TestAKustomizationsRemoteFileMeetsTheLimits(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := io.WriteString(w, nestedAliases())
		for comment := strings.Repeat("#", 1<<20); err == nil && r.URL.Path == "/endless.yaml"; {
			_, err = io.WriteString(w, comment)
		}
	}))
	defer server.Close()
	for _, file := range []string{"endless.yaml", "aliases.yaml"} {
		t.Run(file, func(t *testing.T) {
			w := cappedWorkspace(t)
			w.Write("overlay/kustomization.yaml", fmt.Sprintf("resources: ['%s/%s']", server.URL, file))
			w.Resource("test", `kustomize = "overlay"`)
			w.PlanFails().Has(file, "over the limit of 64 MiB")
		})
	}
}

func TestAChartThatRendersTooMuchIsRefused(t *testing.T) {
	t.Parallel()
	const memory, size = "memory over the limit of 1 GiB", "over the limit of 64 MiB"
	const megabyte = `{{ $m := repeat 1000000 "x" }}`
	for name, test := range map[string]struct{ template, limit string }{
		"repeat":         {`{{ repeat 10000000000 "x" }}`, memory},
		"range":          {megabyte + `{{ range until 10000 }}{{ $m }}{{ end }}`, memory},
		"doubling":       {`{{ $s := "x" }}{{ range until 34 }}{{ $s = print $s $s }}{{ end }}`, memory},
		"include":        {`{{ define "d" }}{{ include "d" (print . .) }}{{ end }}{{ include "d" "x" }}`, memory},
		"after a lookup": {`{{ if lookup "v1" "Namespace" "" "default" }}{{ repeat 10000000000 "x" }}{{ end }}`, memory},
		"wide aliases":   {megabyte + "a: &a {{ $m }}\nb: [{{ repeat 10000 \"*a,\" }}]", memory},
		"nested aliases": {nestedAliases(), size},
	} {
		t.Run(name, func(t *testing.T) {
			w := cappedWorkspace(t)
			w.Chart(acctest.NewChart("1.0.0", test.template))
			w.Release("test", localChart)
			w.PlanFails().Has("the chart app cannot be rendered", test.limit)
		})
	}
}
