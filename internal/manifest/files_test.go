package manifest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/manifesttest"
)

func TestEntries(t *testing.T) {
	manifesttest.InFolder(t, map[string]string{
		"d/a.yaml": manifesttest.Thing("a"), "d/B.YML": manifesttest.Thing("b"),
		"d/sub/c.json": manifesttest.Thing("c"), "d/empty.yaml": "# later",
		"d/README.md": "prose", "d/.a.yaml": "[", "d/.git/x.yaml": "[", "[x]/e.txt": manifesttest.Thing("e"),
	})
	for entries, want := range map[string]string{
		"d": "b a c", "d/*.yaml": "a", "**/c.*": "c", "d/a.yaml ./d/": "a b c", "[x]/e.txt": "e",
	} {
		documents, err := Files{Entries: strings.Fields(entries)}.Read(t.Context())
		require.NoError(t, err, entries)
		var names []string
		for _, document := range documents {
			names = append(names, document.Object.GetName())
		}
		require.ElementsMatch(t, strings.Fields(want), names, entries)
	}
}

func TestEntriesWithoutObjectsAreErrors(t *testing.T) {
	manifesttest.InFolder(t, map[string]string{
		"a.yaml":               manifesttest.Thing("a"),
		"empty.yaml":           "",
		"docs/README.md":       "",
		"k/kustomization.yaml": "resources: []",
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page":
			_, _ = io.WriteString(w, "\n<!DOCTYPE html><title>Sign in</title>")
		case "/cut":
			w.Header().Set("Content-Length", "1000")
			_, _ = io.WriteString(w, manifesttest.Thing("b"))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	withSecrets := strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/a?token=hunter2"
	for entry, want := range map[string]string{
		"absent.yaml":        "absent.yaml: no such file",
		"*.yml":              "*.yml: no file matches",
		"empty.yaml":         "empty.yaml: there are no objects",
		"docs":               "docs: there are no objects",
		"k":                  "kustomization.yaml: this is a kustomization",
		server.URL + "/page": "/page: the server sent an HTML page",
		server.URL + "/cut":  "unexpected EOF",
		withSecrets:          server.URL + "/a: the server answered 404",
	} {
		_, err := Files{Entries: []string{"a.yaml", entry}}.Read(t.Context())
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestChecksums(t *testing.T) {
	manifesttest.InFolder(t, map[string]string{"a.yaml": head})
	read := func(location, checksum string) error {
		files := Files{Entries: []string{"a.yaml"}, Checksums: map[string]string{location: checksum}}
		_, err := files.Read(t.Context())
		return err
	}
	require.NoError(t, read("a.yaml", fmt.Sprintf("sha256:%X", sha256.Sum256([]byte(head)))))

	wrong := "sha256:" + strings.Repeat("0", 64)
	require.ErrorContains(t, read("./a.yaml", wrong), "a.yaml: its checksum is sha256:")
	require.ErrorContains(t, read("b.yaml", wrong), "checksums names b.yaml")
}
