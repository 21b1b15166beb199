package helm

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/capped"
	"github.com/kubewright/terraform-provider-kubewright/internal/worker"
)

func specOfChart(t testing.TB, made acctest.Chart) Spec {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, made.Folder()))
	loaded, err := new(chart.Source).Get(t.Context(), chart.Reference{Chart: filepath.Join(dir, made.Name)})
	require.NoError(t, err)
	return Spec{Release: Release{Namespace: "shop", Name: "web"}, Chart: loaded}
}

func TestAChildRendersAsTheSDKDoesHere(t *testing.T) {
	spec := specOfChart(t, acctest.NewChart("1.0.0",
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
	in := imagined(imaginedMinor)
	got, err := spec.render(in, nil, true)
	require.NoError(t, err)

	config := in.configure(nil)
	config.KubeClient = &kubeClient{}
	install := spec.installer(config)
	install.DryRunOption, install.IsUpgrade = "server", true
	opened, err := spec.Chart.Open()
	require.NoError(t, err)
	want, err := install.Run(opened, spec.Values)
	require.NoError(t, err)

	got.Info.FirstDeployed, got.Info.LastDeployed = want.Info.FirstDeployed, want.Info.LastDeployed
	wantJSON, _ := json.Marshal(want)
	gotJSON, _ := json.Marshal(got)
	require.JSONEq(t, string(wantJSON), string(gotJSON))
	require.Equal(t, want.Chart.Templates, got.Chart.Templates)
}

func TestLimitsOfARender(t *testing.T) {
	const megabyte = `{{ $m := repeat 1000000 "x" }}`
	const wide = `a: &a {{ repeat 1000000 "x" }}` + "\n" + `b: [{{ repeat 40 "*a," }}]`
	for name, test := range map[string]struct {
		template string
		want     error
	}{
		"repeat":   {`{{ repeat 10000000000 "x" }}`, worker.ErrMemory},
		"until":    {`{{ range until 2000000000 }}x{{ end }}`, worker.ErrMemory},
		"range":    {megabyte + `{{ range until 10000 }}{{ $m }}{{ end }}`, worker.ErrMemory},
		"doubling": {`{{ $s := "x" }}{{ range until 34 }}{{ $s = print $s $s }}{{ end }}`, worker.ErrMemory},
		"include": {megabyte + `{{ define "d" }}{{ include "d" (print . .) }}{{ end }}{{ include "d" $m }}`,
			worker.ErrMemory},
		"a map in itself":           {`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`, worker.ErrMemory},
		"nested aliases":            {acctest.NestedAliases(30), object.ErrTooLarge},
		"aliases in many documents": {wide + "\n---\n" + wide, object.ErrTooLarge},
		"aliases in hooks": {
			strings.Repeat("metadata: {annotations: {helm.sh/hook: test}}\n"+wide+"\n---\n", 2), object.ErrTooLarge,
		},
	} {
		capped.Run(t, name, func(t *testing.T) {
			spec := specOfChart(t, acctest.NewChart("1.0.0", test.template))
			_, err := spec.render(imagined(imaginedMinor), nil, false)
			require.ErrorIs(t, err, test.want)
			require.ErrorContains(t, err, "the chart app cannot be rendered")
		})
	}
	capped.Run(t, "notes", func(t *testing.T) {
		spec := specOfChart(t, acctest.NewChart("1.0.0").With("templates/NOTES.txt", `{{ repeat 68000000 "x" }}`))
		_, err := spec.render(imagined(imaginedMinor), nil, false)
		require.ErrorIs(t, err, object.ErrTooLarge)
	})
	capped.Run(t, "aliases in many CRD files", func(t *testing.T) {
		file := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 40) + "]"
		_, err := specOfChart(t, acctest.NewChart("1.0.0").With("crds/a.yaml", file).With("crds/b.yaml", file)).crds()
		require.ErrorIs(t, err, object.ErrTooLarge)
	})
}

func TestLookupsUseTheClustersLoginAndLeakNoSecret(t *testing.T) {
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
	in := imagined(imaginedMinor)
	in.lookup = lookupConfig{&rest.Config{Host: server.URL + "/prefix", BearerToken: "token"}}

	const find = `lookup "v1" "Secret" "shop" `
	template := `found: {{ (` + find + `"db").data.a }} {{ len (` + find + `"absent") }}`
	rendered, err := specOfChart(t, acctest.NewChart("1.0.0", template)).render(in, nil, false)
	require.NoError(t, err)
	require.Contains(t, rendered.Manifest, "found: aHVudGVyMg== 0")

	for _, value := range []string{`(` + find + `"db").data.a`, `(first (` + find + `"").items).data.a | b64dec`} {
		_, err = specOfChart(t, acctest.NewChart("1.0.0", `{{ range `+value+` }}{{ end }}`)).render(in, nil, false)
		require.ErrorContains(t, err, "range can't iterate over (hidden)")
	}
}

func TestTheParserQuotesNoRenderedValue(t *testing.T) {
	for _, value := range []string{"*hunter2", "!!int hunter2", "{~: hunter2}", "{[hunter2]: a}"} {
		spec := specOfChart(t, acctest.NewChart("1.0.0", "kind: Secret\nstringData:\n  a: "+value))
		spec.Policy.ShowValues = true
		_, err := spec.render(imagined(imaginedMinor), nil, false)
		require.ErrorContains(t, err, "app/templates/0.yaml")
		require.ErrorContains(t, err, "a value may need quotes in the template")
		require.NotContains(t, err.Error(), "hunter2")
	}
}
