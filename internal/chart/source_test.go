package chart_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func sourceWith(t *testing.T, url, password, ca string) *chart.Source {
	t.Helper()
	settings := chart.RegistrySettings{URL: url, Username: acctest.ChartUser, Password: password, CACertificate: ca}
	return sourceOf(t, settings)
}

func sourceOf(t *testing.T, entries ...chart.RegistrySettings) *chart.Source {
	t.Helper()
	source := &chart.Source{}
	for _, entry := range entries {
		registry, err := chart.NewRegistry(entry)
		require.NoError(t, err)
		source.Registries = append(source.Registries, registry)
	}
	return source
}

// inFolder writes charts side by side, and returns the path of the first.
func inFolder(t *testing.T, charts ...acctest.Chart) string {
	t.Helper()
	dir := t.TempDir()
	for _, c := range charts {
		require.NoError(t, os.CopyFS(dir, c.Folder()))
	}
	return filepath.Join(dir, charts[0].Name)
}

func TestVersions(t *testing.T) {
	server := acctest.NewChartServer(t, false)
	for _, version := range []string{"1.2.0", "1.10.0", "1.10.1+build.7", "2.0.0-rc.1"} {
		server.Publish(acctest.NewChart(version))
	}
	for _, repository := range []string{server.URL, server.URL + "/", server.OCI} {
		for _, c := range []struct {
			version string
			devel   bool
			want    string
		}{
			{"", false, "1.10.1+build.7"},
			{"", true, "2.0.0-rc.1"},
			{"1.10.0", false, "1.10.0"},
			{"v1.2.0", false, "1.2.0"},
			{"1.10.1+build.7", false, "1.10.1+build.7"},
			{">= 1.0, < 1.10", false, "1.2.0"},
			{"1.2.x", false, "1.2.0"},
		} {
			ref := chart.Reference{Chart: "app", Repository: repository, Version: c.version, Devel: c.devel}
			got, err := new(chart.Source).Get(t.Context(), ref)
			require.NoError(t, err)
			require.Equal(t, c.want, got.Version, "%q in %s", c.version, repository)
		}
		absent := chart.Reference{Chart: "app", Repository: repository, Version: "3.0.0"}
		_, err := new(chart.Source).Get(t.Context(), absent)
		require.ErrorContains(t, err, `no version matches "3.0.0". The newest are 2.0.0-rc.1, 1.10.1+build.7`)
	}
}

func TestEveryKindOfReference(t *testing.T) {
	server := acctest.NewChartServer(t, false)
	server.Publish(acctest.NewChart("1.0.0"), acctest.NewChart("2.0.0"))
	archive := filepath.Join(t.TempDir(), "app.tgz")
	require.NoError(t, os.WriteFile(archive, acctest.NewChart("1.0.0").Archive(t), 0o600))
	folder := inFolder(t, acctest.NewChart("1.0.0"))
	for ref, published := range map[chart.Reference]bool{
		{Chart: folder}: false,
		{Chart: "app", Repository: filepath.Dir(folder)}: false,
		{Chart: archive}: true,
		{Chart: server.URL + "/archives/app-1.0.0.tgz"}: true,
		{Chart: server.OCI + "/app", Version: "1.0.0"}:  true,
		{Chart: server.OCI + "/app:1.0.0"}:              true,
	} {
		got, err := new(chart.Source).Get(t.Context(), ref)
		require.NoError(t, err)
		require.Equal(t, "1.0.0", got.Version, ref)
		require.Equal(t, published, got.Published, ref)
	}
}

func TestInvalidReferences(t *testing.T) {
	server := acctest.NewChartServer(t, false)
	server.Publish(acctest.NewChart("1.0.0"))
	folder := inFolder(t, acctest.NewChart("1.0.0"))
	for _, test := range []struct {
		ref         chart.Reference
		want        string
		unavailable bool
	}{
		{chart.Reference{Chart: "absent"}, "there is no such folder or archive", true},
		{chart.Reference{Chart: "absent", Repository: server.URL}, "the repository has no such chart", true},
		{chart.Reference{Chart: "app", Repository: server.URL + "/a"}, "index.yaml: the server answered 404", true},
		{chart.Reference{Chart: "app", Repository: "bitnami"}, "`helm repo add` are not read", false},
		{chart.Reference{Chart: server.URL + "/index.yaml"}, "it is not a chart archive", false},
		{chart.Reference{Chart: folder, Version: "^2"}, "it has version 1.0.0, not ^2", false},
	} {
		_, err := new(chart.Source).Get(t.Context(), test.ref)
		require.ErrorContains(t, err, test.want)
		_, unavailable := errors.AsType[*chart.UnavailableError](err)
		require.Equal(t, test.unavailable, unavailable, test.want)
	}

	unknown := chart.Source{Unknown: true}
	_, err := unknown.Get(t.Context(), chart.Reference{Chart: "app", Repository: server.URL})
	require.ErrorIs(t, err, chart.ErrUnknown)
}

func TestCheckVersion(t *testing.T) {
	for _, valid := range []string{"", "1.2.3", "~1.2", ">= 1.2, < 2"} {
		require.NoError(t, chart.CheckVersion(valid))
	}
	require.ErrorContains(t, chart.CheckVersion("latest"), "neither a version")
}

func TestCredentialsAndCAs(t *testing.T) {
	server := acctest.NewChartServer(t, true)
	server.Publish(acctest.NewChart("1.0.0"))
	server.RequirePassword("right")
	for _, repository := range []string{server.URL, server.OCI} {
		get := func(source *chart.Source) error {
			_, err := source.Get(t.Context(), chart.Reference{Chart: "app", Repository: repository})
			return err
		}
		require.NoError(t, get(sourceWith(t, repository, "right", server.CA)))
		require.ErrorContains(t, get(sourceWith(t, repository, "right", "")), "Give its ca_certificate")
		wrongPassword := sourceWith(t, repository, "wrong", server.CA)
		require.ErrorContains(t, get(wrongPassword), "401 Unauthorized. Check the login")
		anonymous := sourceOf(t, chart.RegistrySettings{URL: repository, CACertificate: server.CA})
		require.ErrorContains(t, get(anonymous), "hold no login")
		require.ErrorContains(t, get(sourceWith(t, repository+"/other", "right", server.CA)), "Give its ca_certificate")
	}
}

func TestCredentialsAreNotSentToAnotherServer(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			_, _ = w.Write(acctest.NewChart("1.0.0").Archive(t))
		}
	}))
	defer elsewhere.Close()
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "entries: {app: [{version: 1.0.0, urls: [%s/app.tgz]}]}", elsewhere.URL)
	}))
	defer repository.Close()
	source := sourceWith(t, repository.URL, "private", "")
	_, err := source.Get(t.Context(), chart.Reference{Chart: "app", Repository: repository.URL})
	require.NoError(t, err)
}

func TestDependencies(t *testing.T) {
	server := acctest.NewChartServer(t, false)
	server.Publish(acctest.NewChart("1.0.0"), acctest.NewChart("1.1.0"))
	needing := func(repository string) acctest.Chart {
		dependencies := fmt.Sprintf("dependencies: [{name: app, version: ^1, repository: %q}]", repository)
		return acctest.NewChart("0.1.0").Named("parent").With("Chart.yaml", dependencies)
	}
	parent := needing(server.URL)
	vendored := func(version string) acctest.Chart {
		return parent.With("charts/app.tgz", string(acctest.NewChart(version).Archive(t)))
	}
	lock := fmt.Sprintf("dependencies: [{name: app, version: 1.0.0, repository: %q}]", server.URL)
	for want, folder := range map[string]string{
		"1.1.0": inFolder(t, parent),
		"1.0.0": inFolder(t, parent.With("Chart.lock", lock)),
		"1.5.0": inFolder(t, vendored("1.5.0")),
		"1.6.0": inFolder(t, needing("file://../app"), acctest.NewChart("1.6.0")),
	} {
		got, err := new(chart.Source).Get(t.Context(), chart.Reference{Chart: folder})
		require.NoError(t, err)
		opened, err := got.Open()
		require.NoError(t, err)
		require.Equal(t, want, opened.Dependencies()[0].Metadata.Version)
	}
	for want, ref := range map[string]chart.Reference{
		"it needs app ^1, but charts/ holds 0.9.0": {Chart: inFolder(t, vendored("0.9.0"))},
		"its dependency app is not in charts/":     {Chart: inFolder(t, parent), Vendored: true},
		"it depends on itself":                     {Chart: inFolder(t, needing("file://."))},
	} {
		_, err := new(chart.Source).Get(t.Context(), ref)
		require.ErrorContains(t, err, want)
	}
}

func TestDigestDependsOnlyOnContent(t *testing.T) {
	digest := func(path string) string {
		got, err := new(chart.Source).Get(t.Context(), chart.Reference{Chart: path})
		require.NoError(t, err)
		return got.Digest()
	}
	plain := acctest.NewChart("1.0.0", "a: 1").With(".helmignore", "*.bak")
	require.Equal(t, digest(inFolder(t, plain)), digest(inFolder(t, plain.With("old.bak", "1"))))
	require.NotEqual(t, digest(inFolder(t, plain)), digest(inFolder(t, plain.With("templates/0.yaml", "a: 2"))))
}
