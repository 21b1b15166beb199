package kustomize

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/manifesttest"
)

func secretNamed(name string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata:\n  name: " + name + "\nstringData:\n  a: hunter2\n"
}

// brokenKustomization has the given fields, and a file named f. Building it fails with the given cause.
type brokenKustomization struct{ fields, file, cause string }

func brokenKustomizations() map[string]brokenKustomization {
	const onlyFile = "resources: [f]"
	const target = "target: {kind: Secret}"
	const operation = `[{"op": "add", "path": "/stringData/a", "value": "hunter2"}]`
	const inlineGenerator = "{apiVersion: builtin, kind: SecretGenerator, metadata: {name: g}, literals: [hunter2]}"
	two := secretNamed("s") + "---\n" + secretNamed("t")
	listed := strings.Replace(secretNamed("s"), "a: ", "- ", 1)
	patch := func(text, more string) string { return fmt.Sprintf("patches: [{patch: %q, %s}]", text, more) }
	generator := func(fields string) string { return "secretGenerator: [{name: g, " + fields + "}]" }
	replacement := func(options, to string) string {
		return "replacements: [{source: {kind: Secret, fieldPath: stringData.a, options: {" + options + "}},\n" +
			"  targets: [{select: {kind: Secret}, fieldPaths: [" + to + "]}]}]"
	}
	return map[string]brokenKustomization{
		"two patches and a target": {patch(two, target), "", "kustomization.yaml:3"},
		"malformed patch":          {patch("stringData: [hunter2", ""), "", "unable to parse SM or JSON patch"},
		"patch and path":           {patch(secretNamed("s"), "path: f"), "", "can't be set at the same time"},
		"patch of nothing":         {patch(secretNamed("t"), ""), "", "no resource matches"},
		"patch of the wrong shape": {patch(listed, ""), "", "wrong node kind"},
		"JSON patch, no target":    {patch(operation, ""), "", "must specify a target"},
		"old JSON patch": {
			"patchesJson6902: [{patch: '[hunter2]', target: {name: s}}]", "", "operations",
		},
		"old merge patch":  {"patchesStrategicMerge: ['stringData: {a: hunter2}']", "", "nor the path"},
		"literal":          {generator("literals: [a=hunter2, hunter2]"), "", "not of the form key=value"},
		"literal as a map": {generator("literals: [a: hunter2]"), "", "cannot unmarshal object"},
		"repeated literal": {generator("literals: [a=hunter2, a=hunter2]"), "", "repeats the key `a`"},
		"nothing to merge with": {
			generator("behavior: merge, literals: [a=hunter2]"), "", "Secret/g does not exist",
		},
		"env file not in UTF-8": {generator("envs: [f]"), "a=hunter2\xe9", "is not UTF-8"},
		"replacement's index":   {replacement("delimiter: x, index: 3", "type"), "", "index 3 is out of bounds"},
		"replacement's target":  {replacement("", "stringData.a.b"), "", "unable to find field"},
		"alias":                 {onlyFile, "a: *hunter2", "unknown anchor"},
		"tag":                   {onlyFile, secretNamed("t") + "  b: !!int hunter2", "cannot decode"},
		"no name":               {onlyFile, "kind: Secret\nstringData: {a: hunter2}", "metadata.name"},
		"inline generator":      {fmt.Sprintf("generators: [%q]", inlineGenerator), "", "form key=value"},
	}
}

// Each case is also built as a base and as a component, because kustomize wraps and quotes their errors.
func TestKustomizeErrorsHoldNoSecret(t *testing.T) {
	kinds := map[string]string{"k": "Kustomization", "base": "Kustomization", "component": "Component"}
	for name, test := range brokenKustomizations() {
		for root, kind := range kinds {
			t.Run(name+" from "+root, func(t *testing.T) {
				fields := test.fields
				if !strings.HasPrefix(fields, "resources") {
					fields = "resources: [s.yaml]\n" + fields
				}
				manifesttest.InFolder(t, map[string]string{
					"k/kustomization.yaml":         "kind: " + kind + "\n" + fields,
					"k/s.yaml":                     secretNamed("s"),
					"k/f":                          test.file,
					"base/kustomization.yaml":      "resources: [../k]",
					"component/kustomization.yaml": "components: [../k]",
				})
				_, err := Build(t.Context(), root)
				require.ErrorContains(t, err, test.cause)
				require.Regexp(t, `^(\S*k/kustomization.yaml|\w+ \(Secret/t\)): `, err.Error())
				require.NotContains(t, err.Error(), "hunter")
				require.NotContains(t, err.Error(), "104 117 110", "the password as a list of bytes")
			})
		}
	}
}

func TestAMalformedKustomizationIsNamedWithItsLine(t *testing.T) {
	manifesttest.InFolder(t, map[string]string{"kustomization.yaml": "resources:\n\t- a.yaml"})
	_, err := Build(t.Context(), ".")
	require.ErrorContains(t, err, "kustomization.yaml:2: ")
	require.ErrorContains(t, err, "indent with spaces")
}

func TestAnUnknownErrorOfKustomizeHoldsNoSecret(t *testing.T) {
	for _, text := range []string{
		secretNamed("s"),
		"{kind: Secret, data: {a: aHVudGVyMg==}}",
		"secretGenerator: [{literals: [a=hunter2]}]",
		`patches: [{patch: "- op: add\n  value: hunter2"}]`,
		"resources: ['https://me:hunter2@example.test/a']",
		"a=b\nc=hunter2\n",
		"hunter2\n",
	} {
		sources := newSourceReader()
		require.NoError(t, sources.check("f", []byte(text)))
		err := sources.explain("k", errors.New("cannot use hunter2"))
		require.EqualError(t, err, "k: cannot use (hidden)", text)
	}
}

// buildWithServer builds a kustomization in which URL stands for a test server's address, with a password.
func buildWithServer(t *testing.T, kustomization string) ([]manifest.Document, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/endless", http.StatusFound)
		case "/endless":
			manifesttest.WriteEndlessly(w)
		case "/aliases":
			_, _ = io.WriteString(w, manifesttest.AliasBomb())
		default:
			_, _ = io.WriteString(w, manifesttest.Thing("remote"))
		}
	}))
	defer server.Close()
	address := strings.Replace(server.URL, "//", "//me:hunter2@", 1)
	manifesttest.InFolder(t, map[string]string{"kustomization.yaml": strings.ReplaceAll(kustomization, "URL", address)})
	return Build(t.Context(), ".")
}

func TestKustomizeReadsRemoteFiles(t *testing.T) {
	documents, err := buildWithServer(t, "resources: ['URL/a.yaml']")
	require.NoError(t, err)
	require.Equal(t, "remote", documents[0].Object.GetName())
}

func TestKustomizeBuildsAnOverlay(t *testing.T) {
	manifesttest.InFolder(t, map[string]string{
		"base/kustomization.yaml":    "resources: [r.yaml]",
		"base/r.yaml":                manifesttest.Head,
		"overlay/kustomization.yaml": "{namePrefix: dev-, resources: [../base]}",
	})
	documents, err := kustomization{Name: "overlay", Path: "overlay"}.build(newSourceReader())
	require.NoError(t, err)
	require.Len(t, documents, 1)
	require.Equal(t, "dev-a", documents[0].Object.GetName())
	require.Equal(t, "overlay (Thing/dev-a)", documents[0].Origin)

	_, err = Build(t.Context(), "absent")
	require.ErrorContains(t, err, "absent: no such file")
}

func TestKustomizeErrorsGiveTheLine(t *testing.T) {
	for content, want := range map[string]string{
		"apiVersion: v1\nkind: Secret\nstringData: {a: hunter2}": "r.yaml:1: the object has no metadata.name",
		manifesttest.Head + "spec: [hunter2":                     "r.yaml:5: ",
		manifesttest.Head + "spec: hunter2\nspec: b":             `r.yaml:5: duplicate key "spec"`,
		"": "no objects",
	} {
		manifesttest.InFolder(t, map[string]string{"kustomization.yaml": "resources: [r.yaml]", "r.yaml": content})
		_, err := Build(t.Context(), ".")
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestKustomizeHidesTheCredentialsOfAURL(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	address := strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/a.yaml?token=hunter2"
	manifesttest.InFolder(t, map[string]string{"kustomization.yaml": "resources:\n- " + address})
	_, err := Build(t.Context(), ".")
	require.ErrorContains(t, err, "/a.yaml")
	require.NotContains(t, err.Error(), "hunter2")
}

func TestUnsupportedURLsAreRedactedInErrors(t *testing.T) {
	for _, address := range []string{"ftp://me:hunter2@example.test/a", "git::https://example.test/a?token=hunter2"} {
		_, filesErr := manifest.Files{Entries: []string{address}}.Read(t.Context())
		_, kustomizeErr := Build(t.Context(), address)
		for _, err := range []error{filesErr, kustomizeErr} {
			require.ErrorContains(t, err, "example.test/a: no ")
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
}
