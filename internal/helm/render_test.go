package helm

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/capped"
	"github.com/kubewright/terraform-provider-kubewright/internal/worker"
)

func specOf(t testing.TB, source acctest.Chart) Spec {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, source.Folder()))
	loaded, err := new(chart.Source).Get(t.Context(), chart.Reference{Chart: filepath.Join(dir, source.Name)})
	require.NoError(t, err)
	return Spec{Release: Release{Namespace: "shop", Name: "web"}, Chart: loaded}
}

func renderOffline(spec Spec) (*release.Release, error) {
	return spec.render(context.Background(), assumedCapabilities(), nil, firstInstall)
}

func TestChildProcessRendersLikeTheSDK(t *testing.T) {
	spec := specOf(t, acctest.NewChart("1.0.0",
		"{apiVersion: v1, kind: A, metadata: {name: a}}\n"+
			`# {{ range $k, $v := .Values }}{{ printf "%s %T %#v" $k $v $v }} {{ end }}`+"\n"+
			"# {{ toJson .Release }} {{ toJson .Capabilities }} {{ .Files.Get \"file\" }}",
		acctest.Hook("pre-install", "helm.sh/hook-weight: '3'", acctest.ConfigMap("hook", "1")), "",
	).With("file", "text").With("templates/NOTES.txt", "notes").With("values.yaml", "{own: 1, null-me: 1}").
		With("Chart.lock", "generated: 2020-01-02T03:04:05.678+01:00"))
	spec.Description = "described"
	spec.Values = chart.Values{
		"int": int64(1), "float": 1.0, "null-me": nil, "list": []any{}, "map": map[string]any{}, "binary": "\xff",
	}
	in := assumedCapabilities()
	got, err := spec.render(t.Context(), in, nil, position{1, true})
	require.NoError(t, err)

	config := &action.Configuration{Capabilities: in.forTemplates(nil), KubeClient: &kubeClient{}}
	install := spec.newInstall(config)
	install.DryRunOption = "server"
	install.IsUpgrade = true
	opened, err := spec.Chart.Open()
	require.NoError(t, err)
	want, err := install.Run(opened, spec.Values)
	require.NoError(t, err)

	got.Info.FirstDeployed = want.Info.FirstDeployed
	got.Info.LastDeployed = want.Info.LastDeployed
	wantJSON, _ := json.Marshal(want)
	gotJSON, _ := json.Marshal(got)
	require.JSONEq(t, string(wantJSON), string(gotJSON))
	require.Equal(t, want.Chart.Templates, got.Chart.Templates)
}

func TestRenderThatExhaustsMemoryFails(t *testing.T) {
	const megabyte = `{{ $m := repeat 1000000 "x" }}`
	capped.Run(t, "capped", func(t *testing.T) {
		// The render process inherits this limit, which takes far less time to reach than its own.
		limit := syscall.Rlimit{Cur: 256 << 20, Max: 256 << 20}
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &limit))
		_, err := renderOffline(specOf(t, acctest.NewChart("1.0.0", megabyte)))
		require.NoError(t, err, "an ordinary chart must fit in the limit")

		for name, template := range map[string]string{
			"repeat":          `{{ repeat 10000000000 "x" }}`,
			"until":           `{{ range until 2000000000 }}x{{ end }}`,
			"range":           megabyte + `{{ range until 10000 }}{{ $m }}{{ end }}`,
			"doubling":        `{{ $s := "x" }}{{ range until 34 }}{{ $s = print $s $s }}{{ end }}`,
			"include":         megabyte + `{{ define "d" }}{{ include "d" (print . .) }}{{ end }}{{ include "d" $m }}`,
			"a map in itself": `{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`,
		} {
			_, err := renderOffline(specOf(t, acctest.NewChart("1.0.0", template)))
			require.ErrorIs(t, err, worker.ErrMemory, name)
			require.ErrorContains(t, err, "the chart app cannot be rendered", name)
			require.NotErrorAs(t, err, new(*chartError), name)
		}
	})
}

func TestOversizedOutputIsRejected(t *testing.T) {
	// Each of these expands to 40 MiB, so the limit is only reached by adding up two of them.
	wide := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 40) + "]"
	capped.Run(t, "capped", func(t *testing.T) {
		hook := &release.Hook{Manifest: wide}
		require.NoError(t, checkLimits(&release.Release{Info: &release.Info{}, Manifest: wide}))
		for name, rendered := range map[string]*release.Release{
			"aliases in many documents": {Info: &release.Info{}, Manifest: wide + "\n---\n" + wide},
			"aliases in hooks":          {Info: &release.Info{}, Hooks: []*release.Hook{hook, hook}},
		} {
			require.ErrorIs(t, checkLimits(rendered), object.ErrTooLarge, name)
		}

		for name, chart := range map[string]acctest.Chart{
			"nested aliases": acctest.NewChart("1.0.0", acctest.NestedAliases(30)),
			"notes":          acctest.NewChart("1.0.0").With("templates/NOTES.txt", `{{ repeat 68000000 "x" }}`),
		} {
			_, err := renderOffline(specOf(t, chart))
			require.ErrorIs(t, err, object.ErrTooLarge, name)
			require.ErrorContains(t, err, "the chart app cannot be rendered", name)
		}

		_, err := specOf(t, acctest.NewChart("1.0.0").With("crds/a.yaml", wide).With("crds/b.yaml", wide)).crdFiles()
		require.ErrorIs(t, err, object.ErrTooLarge)
	})
}

func TestCRDFiles(t *testing.T) {
	dependencies := "dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]"
	spec := specOf(t, acctest.NewChart("1.0.0").
		With("Chart.yaml", dependencies).
		With("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}").
		With("charts/db/crds/a.yaml", "").
		With("crds/z.yaml", ""))
	for name, test := range map[string]struct {
		policy  CRDPolicy
		enabled bool
		want    []string
	}{
		"the chart's own come first": {UpgradeCRDs, true, []string{"app/crds/z.yaml", "app/charts/db/crds/a.yaml"}},
		"a disabled subchart":        {CreateCRDs, false, []string{"app/crds/z.yaml"}},
		"skipped":                    {SkipCRDs, true, nil},
	} {
		spec.CRDs = test.policy
		spec.Values = chart.Values{"db": map[string]any{"enabled": test.enabled}}
		crds, err := spec.crdFiles()
		require.NoError(t, err, name)
		var got []string
		for _, crd := range crds {
			got = append(got, crd.Filename)
		}
		require.Equal(t, test.want, got, name)
	}
}

func TestLookupsUseTheClusterCredentialsAndLeakNoSecret(t *testing.T) {
	const secret = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "data": {"a": "aHVudGVyMg=="}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := map[string]string{
			"/prefix/api/v1": `{"resources": [{"name": "secrets", "kind": "Secret", "namespaced": true}]}`,
			"/prefix/api/v1/namespaces/shop/secrets/db": secret,
			"/prefix/api/v1/namespaces/shop/secrets":    `{"kind": "SecretList", "items": [` + secret + `]}`,
		}[r.URL.Path]
		w.Header().Set("Content-Type", "application/json")
		if answer == "" || r.Header.Get("Authorization") != "Bearer token" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answer)
	}))
	defer server.Close()
	in := assumedCapabilities()
	in.lookup = &rest.Config{Host: server.URL + "/prefix", BearerToken: "token"}

	const find = `lookup "v1" "Secret" "shop" `
	template := `found: {{ (` + find + `"db").data.a }} {{ len (` + find + `"absent") }}`
	rendered, err := specOf(t, acctest.NewChart("1.0.0", template)).render(t.Context(), in, nil, firstInstall)
	require.NoError(t, err)
	require.Contains(t, rendered.Manifest, "found: aHVudGVyMg== 0")

	for _, value := range []string{`(` + find + `"db").data.a`, `(first (` + find + `"").items).data.a | b64dec`} {
		spec := specOf(t, acctest.NewChart("1.0.0", `{{ range `+value+` }}{{ end }}`))
		_, err = spec.render(t.Context(), in, nil, firstInstall)
		require.ErrorContains(t, err, "range can't iterate over (hidden)")
	}
}

func TestYAMLErrorsQuoteNoRenderedValue(t *testing.T) {
	for _, value := range []string{"*hunter2", "!!int hunter2", "{~: hunter2}", "{[hunter2]: a}"} {
		spec := specOf(t, acctest.NewChart("1.0.0", "kind: Secret\nstringData:\n  a: "+value))
		spec.Policy.ShowValues = true
		_, err := renderOffline(spec)
		require.ErrorContains(t, err, "app/templates/0.yaml")
		require.ErrorContains(t, err, "a value may need quotes in the template")
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestOnlyOneApplyGetsThePlansRandomValues(t *testing.T) {
	spec := specOf(t, acctest.NewChart("1.0.0", "{kind: ConfigMap, data: {key: {{ randAlpha 20 }} }}"))
	render := func(c caches) string {
		spec.caches = c
		revision, err := spec.render(t.Context(), assumedCapabilities(), nil, firstInstall)
		require.NoError(t, err)
		return revision.Manifest
	}
	key := cacheKey{release: Release{Name: t.Name()}}
	planned := newCaches()
	manifest := render(planned)
	plannedCaches.Add(key, planned)
	first, second := takeCaches(key), takeCaches(key)
	require.Equal(t, manifest, render(first))
	require.NotEqual(t, manifest, render(second))
}

func TestSmallHookIsLimitedInDepth(t *testing.T) {
	nested := strings.Repeat("[", object.MaxDepth) + strings.Repeat("]", object.MaxDepth)
	_, err := renderOffline(specOf(t, acctest.NewChart("1.0.0",
		"{apiVersion: v1, kind: A, metadata: {name: a, annotations: {helm.sh/hook: pre-install}}, a: "+nested+"}")))
	require.ErrorIs(t, err, object.ErrTooDeep)
}
