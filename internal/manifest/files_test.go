package manifest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func thing(name string) string { return strings.Replace(head, "name: a", "name: "+name, 1) }

func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", tree))
}

func TestEntries(t *testing.T) {
	inFolder(t, map[string]string{
		"d/a.yaml": thing("a"), "d/B.YML": thing("b"), "d/sub/c.json": thing("c"), "d/empty.yaml": "# later",
		"d/README.md": "prose", "d/.a.yaml": "[", "d/.git/x.yaml": "[", "[x]/e.txt": thing("e"),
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

func TestEntriesThatGiveNothingAreErrors(t *testing.T) {
	inFolder(t, map[string]string{"a.yaml": thing("a"), "empty.yaml": "", "docs/README.md": "", "k/kustomization.yaml": "resources: []"})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page":
			_, _ = io.WriteString(w, "\n<!DOCTYPE html><title>Sign in</title>")
		case "/cut":
			w.Header().Set("Content-Length", "1000")
			_, _ = io.WriteString(w, thing("b"))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	for entry, want := range map[string]string{
		"absent.yaml":        "absent.yaml: no such file",
		"*.yml":              "*.yml: no file matches",
		"empty.yaml":         "empty.yaml: there are no objects",
		"docs":               "docs: there are no objects",
		"k":                  "kustomization.yaml: this is a kustomization",
		server.URL + "/page": "/page: the server sent an HTML page",
		server.URL + "/cut":  "unexpected EOF",
		strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/a?token=hunter2": server.URL + "/a: the server answered 404",
	} {
		_, err := Files{Entries: []string{"a.yaml", entry}}.Read(t.Context())
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}

	wrong := "sha256:" + strings.Repeat("0", 64)
	for location, want := range map[string]string{"./a.yaml": "a.yaml: its checksum is sha256:", "b.yaml": "checksums names b.yaml"} {
		_, err := Files{Entries: []string{"a.yaml"}, Checksums: map[string]string{location: wrong}}.Read(t.Context())
		require.ErrorContains(t, err, want)
	}
}

func TestKustomizeFaults(t *testing.T) {
	for content, want := range map[string]string{
		"apiVersion: v1\nkind: Secret\nstringData: {a: hunter2}": "r.yaml:1: the object has no metadata.name",
		head + "spec: [hunter2":                                  "r.yaml:5: ",
		head + "spec: hunter2\nspec: b":                          `r.yaml:5: duplicate key "spec"`,
		"":                                                       "no objects",
	} {
		inFolder(t, map[string]string{"kustomization.yaml": "resources: [r.yaml]", "r.yaml": content})
		_, err := FromKustomization(t.Context(), ".")
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestKustomizeHidesTheCredentialsOfAURL(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	inFolder(t, map[string]string{
		"kustomization.yaml": "resources:\n- " + strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/a.yaml?token=hunter2",
	})
	_, err := FromKustomization(t.Context(), ".")
	require.ErrorContains(t, err, "/a.yaml")
	require.NotContains(t, err.Error(), "hunter2")
}
