package manifest

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/capped"
)

func aliasBomb() string {
	var bomb strings.Builder
	bomb.WriteString(head + "a0: &a0 [lol]\n")
	for i := range 30 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	return bomb.String()
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// filled repeats the middle until the text is just under the size limit.
func filled(start, middle, end string) func() string {
	return func() string {
		return start + strings.Repeat(middle, (object.MaxBytes-len(start)-len(end))/len(middle)) + end
	}
}

func just(text string) func() string { return func() string { return text } }

func TestLimitsOfText(t *testing.T) {
	dense := "[" + strings.Repeat("1,", 1500) + "1]"
	denseJSON := `{"apiVersion":"v1","kind":"A","metadata":{"name":"a"},"spec":` + dense + "}"
	denseItem := "- apiVersion: v1\n  kind: A\n  metadata:\n    name: a\n  spec:\n" + strings.Repeat("  - 1\n", 500)
	for name, test := range map[string]struct {
		text func() string
		want error
	}{
		"size":              {func() string { return strings.Repeat("#", object.MaxBytes+1) }, object.ErrTooLarge},
		"aliases":           {aliasBomb, object.ErrTooLarge},
		"placeholders":      {just(head + "spec: " + strings.Repeat("x{{ big }}", 100_000)), object.ErrTooLarge},
		"many placeholders": {filled(head+"spec: x", "{{big}}", ""), object.ErrTooDense},
		"objects":           {just(strings.Repeat(head+"---\n", object.MaxObjects+1)), object.ErrTooMany},
		"objects by alias":  {just("- &a {apiVersion: v1, kind: A, metadata: {name: a}}\n" + strings.Repeat("- *a\n", object.MaxObjects)), object.ErrTooMany},
		"dense documents":   {filled("", head+"spec: "+dense+"\n---\n", ""), object.ErrTooMany},
		"dense List":        {filled("kind: List\nitems:\n", denseItem, ""), object.ErrTooMany},
		"dense JSON":        {filled(`{"items":[`, denseJSON+",", denseJSON+`],"kind":"List"}`), object.ErrTooMany},
		"one dense object":  {filled(head+"spec: [", "1,", "]"), object.ErrTooDense},
		"empty items":       {filled(head+"spec:\n", "-\n", ""), object.ErrTooDense},
		"empty documents":   {filled(head, "---\n", ""), object.ErrTooDense},
		"nesting":           {just(head + "spec: " + nested(object.MaxDepth)), object.ErrTooDeep},
		"far past":          {just(head + "spec: " + nested(1_000_000)), object.ErrTooDeep},
		"nested by alias":   {just(head + "a: &a " + nested(150) + "\nb: " + strings.Replace(nested(150), "[]", "[*a]", 1)), object.ErrTooDeep},
		"its own alias":     {just(head + "spec: &a [*a]"), object.ErrTooDeep},

		"deepest allowed": {just(head + "spec: " + nested(object.MaxDepth-1)), nil},
		"most allowed":    {just(strings.Repeat(head+"---\n", object.MaxObjects)), nil},
		"largest allowed": {filled(head+"spec: |\n", "  - "+dense+"\n", ""), nil},
	} {
		capped.Run(t, name, func(t *testing.T) {
			_, err := FromYAML("f", test.text(), map[string]string{"big": strings.Repeat("x", 1<<20)})
			require.ErrorIs(t, err, test.want)
		})
	}
}

func TestLimitsOfValues(t *testing.T) {
	for name, text := range map[string]func() string{"aliases": aliasBomb, "dense": filled("a: [", "1,", "]"), "nesting": just("a: " + nested(1_000_000))} {
		capped.Run(t, name, func(t *testing.T) {
			_, err := DecodeValues("values", text())
			require.ErrorIs(t, err, object.ErrLimit)
		})
	}
}

func TestLimitsOfFiles(t *testing.T) {
	requireTooLarge := func(t *testing.T, entry string) {
		_, err := Files{Entries: []string{entry}}.Read(t.Context())
		require.ErrorIs(t, err, object.ErrTooLarge)
	}
	capped.Run(t, "file", func(t *testing.T) {
		inFolder(t, map[string]string{"a.yaml": head})
		require.NoError(t, os.Truncate("a.yaml", 8<<30))
		requireTooLarge(t, "a.yaml")
	})
	for _, encoding := range []string{"identity", "gzip"} {
		capped.Run(t, "endless download as "+encoding, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				body := io.Writer(w)
				if w.Header().Set("Content-Encoding", encoding); encoding == "gzip" {
					body, _ = gzip.NewWriterLevel(w, gzip.BestSpeed)
				}
				for zeros, err := make([]byte, 1<<20), error(nil); err == nil; {
					_, err = body.Write(zeros)
				}
			}))
			defer server.Close()
			requireTooLarge(t, server.URL)
		})
	}
}

func TestLimitsOfKustomize(t *testing.T) {
	const kustomization = "kustomization.yaml"
	for name, test := range map[string]struct {
		files map[string]string
		want  error
	}{
		"aliases":       {map[string]string{kustomization: "resources: [r.yaml]", "r.yaml": aliasBomb()}, object.ErrTooLarge},
		"any file name": {map[string]string{kustomization: "resources: [r.txt]", "r.txt": aliasBomb()}, object.ErrTooLarge},
		"after a fault": {map[string]string{kustomization: "resources: [r.yaml]", "r.yaml": thing("b") + "spec: .inf\n---\n" + aliasBomb()}, object.ErrTooLarge},
		"inline patch":  {map[string]string{kustomization: fmt.Sprintf("resources: [r.yaml]\npatches: [{patch: %q}]", aliasBomb()), "r.yaml": head}, object.ErrTooLarge},
		"nesting":       {map[string]string{kustomization: "resources: [r.yaml]", "r.yaml": head + "spec: " + nested(5000)}, object.ErrTooDeep},
		"objects":       {map[string]string{kustomization: "resources: [r.yaml]", "r.yaml": things(object.MaxObjects + 1)}, object.ErrTooMany},
		"objects in overlays": {map[string]string{
			kustomization: "resources: [a, b]", "base/" + kustomization: "resources: [r.yaml]", "base/r.yaml": things(object.MaxObjects/2 + 1),
			"a/" + kustomization: "{namePrefix: a, resources: [../base]}", "b/" + kustomization: "{namePrefix: b, resources: [../base]}",
		}, object.ErrTooMany},
	} {
		capped.Run(t, name, func(t *testing.T) {
			inFolder(t, test.files)
			_, err := FromKustomization(t.Context(), ".")
			require.ErrorIs(t, err, test.want)
		})
	}
	capped.Run(t, "generated from large files", func(t *testing.T) {
		files := map[string]string{kustomization: "configMapGenerator:\n", "large": strings.Repeat("x", 33<<20)}
		files[kustomization] += "- {name: a, files: [" + strings.Repeat("large, ", 100) + "]}"
		inFolder(t, files)
		_, err := FromKustomization(t.Context(), ".")
		require.ErrorIs(t, err, object.ErrTooLarge)
	})
}

func things(count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(thing(fmt.Sprint("n", i)) + "---\n")
	}
	return text.String()
}
