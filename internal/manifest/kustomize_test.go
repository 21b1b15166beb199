package manifest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/capped"
)

func secretNamed(name string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata:\n  name: " + name + "\nstringData:\n  a: hunter2\n"
}

func TestKustomizeErrorsHoldNoSecret(t *testing.T) {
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
	for name, test := range map[string]struct{ fields, file, cause string }{
		"two patches and a target": {patch(two, target), "", "kustomization.yaml:3"},
		"malformed patch":          {patch("stringData: [hunter2", ""), "", "unable to parse SM or JSON patch"},
		"patch and path":           {patch(secretNamed("s"), "path: f"), "", "can't be set at the same time"},
		"patch of nothing":         {patch(secretNamed("t"), ""), "", "no resource matches"},
		"patch of the wrong shape": {patch(listed, ""), "", "wrong node kind"},
		"JSON patch, no target":    {patch(operation, ""), "", "must specify a target"},
		"old JSON patch":           {"patchesJson6902: [{patch: '[hunter2]', target: {name: s}}]", "", "operations"},
		"old merge patch":          {"patchesStrategicMerge: ['stringData: {a: hunter2}']", "", "nor the path"},
		"literal":                  {generator("literals: [a=hunter2, hunter2]"), "", "not of the form key=value"},
		"literal as a map":         {generator("literals: [a: hunter2]"), "", "cannot unmarshal object"},
		"repeated literal":         {generator("literals: [a=hunter2, a=hunter2]"), "", "repeats the key `a`"},
		"nothing to merge with":    {generator("behavior: merge, literals: [a=hunter2]"), "", "Secret/g does not exist"},
		"env file not in UTF-8":    {generator("envs: [f]"), "a=hunter2\xe9", "is not UTF-8"},
		"replacement's index":      {replacement("delimiter: x, index: 3", "type"), "", "index 3 is out of bounds"},
		"replacement's target":     {replacement("", "stringData.a.b"), "", "unable to find field"},
		"alias":                    {"resources: [f]", "a: *hunter2", "unknown anchor"},
		"tag":                      {"resources: [f]", secretNamed("t") + "  b: !!int hunter2", "cannot decode"},
		"no name":                  {"resources: [f]", "kind: Secret\nstringData: {a: hunter2}", "metadata.name"},
		"inline generator":         {fmt.Sprintf("generators: [%q]", inlineGenerator), "", "not of the form key=value"},
	} {
		// Kustomize quotes a component's error once more.
		for how, root := range map[string]string{"alone": "k", "as a base": "base", "as a component": "component"} {
			t.Run(name+" "+how, func(t *testing.T) {
				kind, fields := "Kustomization", "resources: [s.yaml]\n"+test.fields
				if root == "component" {
					kind = "Component"
				}
				if strings.HasPrefix(test.fields, "resources") {
					fields = test.fields
				}
				inFolder(t, map[string]string{
					"k/kustomization.yaml": "kind: " + kind + "\n" + fields,
					"k/s.yaml":             secretNamed("s"), "k/f": test.file,
					"base/kustomization.yaml": "resources: [../k]", "component/kustomization.yaml": "components: [../k]",
				})
				_, err := FromKustomization(t.Context(), root)
				require.ErrorContains(t, err, test.cause)
				require.Regexp(t, `^(\S*k/kustomization.yaml|\w+ \(Secret/t\)): `, err.Error())
				require.NotContains(t, err.Error(), "hunter")
				require.NotContains(t, err.Error(), "104 117 110", "its bytes")
			})
		}
	}
}

func TestAMalformedKustomizationIsNamedWithItsLine(t *testing.T) {
	inFolder(t, map[string]string{"kustomization.yaml": "resources:\n\t- a.yaml"})
	_, err := FromKustomization(t.Context(), ".")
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
		sources := newKustomizeSources()
		require.NoError(t, sources.check("f", []byte(text)))
		err := sources.explain("k", errors.New("cannot use hunter2"))
		require.EqualError(t, err, "k: cannot use (hidden)", text)
	}
}

func TestRemoteFilesOfAKustomization(t *testing.T) {
	build := func(t *testing.T, fields string) ([]Document, error) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/moved":
				http.Redirect(w, r, "/endless", http.StatusFound)
			case "/endless":
				for comment, err := strings.Repeat("#", 1<<20), error(nil); err == nil; {
					_, err = io.WriteString(w, comment)
				}
			case "/aliases":
				_, _ = io.WriteString(w, aliasBomb())
			default:
				_, _ = io.WriteString(w, thing("remote"))
			}
		}))
		defer server.Close()
		address := strings.Replace(server.URL, "//", "//me:hunter2@", 1)
		inFolder(t, map[string]string{"kustomization.yaml": strings.ReplaceAll(fields, "URL", address)})
		return FromKustomization(t.Context(), ".")
	}
	documents, err := build(t, "resources: ['URL/a.yaml']")
	require.NoError(t, err)
	require.Equal(t, "remote", documents[0].Object.GetName())

	for name, fields := range map[string]string{
		"endless":            "resources: ['URL/endless']",
		"redirected":         "resources: ['URL/moved']",
		"aliases":            "resources: ['URL/aliases']",
		"a patch":            "patches: [{path: 'URL/aliases'}]",
		"a generator's file": "configMapGenerator: [{name: a, files: ['URL/endless']}]",
	} {
		capped.Run(t, name, func(t *testing.T) {
			_, err := build(t, fields)
			require.ErrorIs(t, err, object.ErrTooLarge)
			require.ErrorContains(t, err, "http://127.0.0.1")
			require.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestAKustomizationThatMultipliesItsInput(t *testing.T) {
	capped.Run(t, "copies", func(t *testing.T) {
		var operations []string
		for i := range 40 {
			operations = append(operations, fmt.Sprintf(`{"op": "copy", "from": "/spec", "path": "/spec/%d"}`, i))
		}
		inFolder(t, map[string]string{
			"kustomization.yaml": "{resources: [r.yaml], patches: [{path: p.json, target: {name: a}}]}",
			"r.yaml":             head + "spec: {a: " + strings.Repeat("x", 1<<20) + "}",
			"p.json":             "[" + strings.Join(operations, ",") + "]",
		})
		_, err := FromKustomization(t.Context(), ".")
		require.ErrorIs(t, err, object.ErrLimit)
		require.ErrorContains(t, err, "memory over the limit")
	})
}

func TestAnAddressOfAnotherSchemeLosesItsSecrets(t *testing.T) {
	for _, address := range []string{"ftp://me:hunter2@example.test/a", "git::https://example.test/a?token=hunter2"} {
		_, filesErr := Files{Entries: []string{address}}.Read(t.Context())
		_, kustomizeErr := FromKustomization(t.Context(), address)
		for _, err := range []error{filesErr, kustomizeErr} {
			require.ErrorContains(t, err, "example.test/a: no ")
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
}
