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

// cappedWorkspace limits the CLI and each of its descendants to 2 GiB. Input that escapes the provider's
// own limit then fails the test instead of exhausting the machine's memory.
func cappedWorkspace(t *testing.T) *acctest.Workspace {
	t.Helper()
	w := acctest.WorkspaceOn(acctest.SharedCluster(t))
	w.Write("capped", fmt.Sprintf("#!/bin/sh\nulimit -d %d && GOMAXPROCS=2 exec %q \"$@\"\n", 2<<20, w.CLI))
	w.CLI = w.Path("capped")
	require.NoError(t, os.Chmod(w.CLI, 0o700))
	return w
}

// The manifest and helm packages test each kind of oversized input. This test checks that the limits also
// hold in the real provider binary, and that the provider survives to report every error.
func TestOversizedInputFailsThePlan(t *testing.T) {
	t.Parallel()
	w := cappedWorkspace(t)
	aliasBomb := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n" + acctest.NestedAliases(30)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(rw, aliasBomb)
	}))
	defer server.Close()
	w.Write("overlay/kustomization.yaml", fmt.Sprintf("resources: ['%s/remote.yaml']", server.URL))
	w.BlueprintWith("overlay", `kustomize = "overlay"`)
	for name, template := range map[string]string{
		"lookup": `{{ if lookup "v1" "Namespace" "" "default" }}{{ repeat 10000000000 "x" }}{{ end }}`,
		"wide":   `a: &a {{ repeat 1000000 "x" }}` + "\n" + `b: [{{ repeat 10000 "*a," }}]`,
		"nested": aliasBomb,
	} {
		w.Chart(acctest.NewChart("1.0.0", template).Named(name))
		w.Release(name, fmt.Sprintf("chart = %q", "./"+name))
	}

	const outOfMemory = " cannot be rendered: it needs memory over the limit of 1 GiB"
	output := w.PlanFails().Has("the chart lookup"+outOfMemory, "the chart wide"+outOfMemory)
	unwrapped := strings.Join(strings.Fields(output.Text), " ")
	const tooLarge = `\S*: once expanded, the document is over the limit of 64 MiB`
	require.Regexp(t, `the chart nested cannot be rendered: `+tooLarge, unwrapped)
	require.Regexp(t, `remote\.yaml`+tooLarge, unwrapped)
}
