package chart_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/capped"
)

func zeros(mebibytes int) string { return string(make([]byte, mebibytes<<20)) }

// aliases returns 1 MiB of YAML that expands to 5,000 MiB.
func aliases() string {
	return "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 5000) + "]"
}

func withSubcharts(t *testing.T) acctest.Chart {
	parent := acctest.NewChart("1.0.0")
	packed := acctest.NewChart("1.0.0").With("zeros", zeros(40)).Archive(t)
	for i := range 100 {
		parent = parent.With(fmt.Sprintf("charts/%d.tgz", i), string(packed))
	}
	return parent
}

// emptyFiles returns an archive of twenty million empty files, built by concatenating gzip streams.
func emptyFiles(t *testing.T) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for range 10_000 {
		require.NoError(t, files.WriteHeader(&tar.Header{Name: "app/empty"}))
	}
	require.NoError(t, zipped.Close())
	return bytes.Repeat(archive.Bytes(), 2000)
}

func requireOverLimit(t *testing.T, ref chart.Reference) {
	t.Helper()
	_, err := new(chart.Source).Get(t.Context(), ref)
	require.ErrorIs(t, err, object.ErrLimit)
}

func serve(t *testing.T, content []byte) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(content)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestLimitsOfArchives(t *testing.T) {
	app := acctest.NewChart("1.0.0")
	asFile := func(t *testing.T, archive []byte) chart.Reference {
		path := filepath.Join(t.TempDir(), "app.tgz")
		require.NoError(t, os.WriteFile(path, archive, 0o600))
		return chart.Reference{Chart: path}
	}
	check := func(t *testing.T, archive []byte) {
		requireOverLimit(t, asFile(t, archive))
		requireOverLimit(t, chart.Reference{Chart: serve(t, archive) + "/app.tgz"})
	}
	capped.Run(t, "aliases", func(t *testing.T) { check(t, app.With("values.yaml", aliases()).Archive(t)) })
	capped.Run(t, "aliases in a subchart", func(t *testing.T) {
		subchart := app.With("values.yaml", aliases()).Archive(t)
		check(t, app.With("charts/app.tgz", string(subchart)).Archive(t))
	})
	capped.RunFullSize(t, "one file", func(t *testing.T) { check(t, app.With("zeros", zeros(65)).Archive(t)) })
	capped.RunFullSize(t, "empty files", func(t *testing.T) { check(t, emptyFiles(t)) })
	capped.RunFullSize(t, "subcharts", func(t *testing.T) { check(t, withSubcharts(t).Archive(t)) })
	capped.RunFullSize(t, "dense values", func(t *testing.T) {
		dense := app.With("values.yaml", "a: ["+strings.Repeat("1,", 30<<20)+"]")
		requireOverLimit(t, asFile(t, dense.Archive(t)))
	})
}

func TestLimitsOfFolders(t *testing.T) {
	withLargeFiles := func(t *testing.T, c acctest.Chart) chart.Reference {
		folder := inFolder(t, c)
		for i := range 100 {
			path := filepath.Join(folder, fmt.Sprint(i, ".img"))
			require.NoError(t, os.WriteFile(path, nil, 0o600))
			require.NoError(t, os.Truncate(path, 40<<20))
		}
		return chart.Reference{Chart: folder}
	}
	capped.Run(t, "files", func(t *testing.T) { requireOverLimit(t, withLargeFiles(t, acctest.NewChart("1.0.0"))) })
	capped.RunFullSize(t, "subcharts", func(t *testing.T) {
		requireOverLimit(t, chart.Reference{Chart: inFolder(t, withSubcharts(t))})
	})
	capped.Run(t, "ignored files", func(t *testing.T) {
		ref := withLargeFiles(t, acctest.NewChart("1.0.0").With(".helmignore", "*.img"))
		_, err := new(chart.Source).Get(t.Context(), ref)
		require.NoError(t, err)
	})
}

func TestLimitsOfIndexAndSet(t *testing.T) {
	capped.Run(t, "index", func(t *testing.T) {
		requireOverLimit(t, chart.Reference{Chart: "app", Repository: serve(t, []byte(aliases()))})
	})
	capped.Run(t, "set", func(t *testing.T) {
		require.ErrorIs(t, chart.Values{}.Set("a"+strings.Repeat("[65535]", 5000), "", chart.Auto), object.ErrTooDeep)
	})
}
