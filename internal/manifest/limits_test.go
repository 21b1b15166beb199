package manifest

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/capped"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/manifesttest"
)

// largestText repeats the middle until the text is just under the size limit.
func largestText(start, middle, end string) string {
	return start + strings.Repeat(middle, (object.MaxBytes-len(start)-len(end))/len(middle)) + end
}

func TestSizeAndDepthLimits(t *testing.T) {
	deep := manifesttest.Nested(150)
	deepAlias := head + "a: &a " + deep + "\nb: " + strings.Replace(deep, "[]", "[*a]", 1)
	for name, test := range map[string]struct {
		text string
		want error
	}{
		"aliases":         {manifesttest.AliasBomb(), object.ErrTooLarge},
		"placeholders":    {head + "spec: " + strings.Repeat("x{{ big }}", 10_000), object.ErrTooLarge},
		"many documents":  {strings.Repeat(head+"spec: '{{ big }}'\n---\n", 65), object.ErrTooLarge},
		"nesting":         {head + "spec: " + manifesttest.Nested(object.MaxDepth), object.ErrTooDeep},
		"far too deep":    {head + "spec: " + manifesttest.Nested(100_000), object.ErrTooDeep},
		"nested by alias": {deepAlias, object.ErrTooDeep},
		"recursive alias": {head + "spec: &a [*a]", object.ErrTooDeep},
		"deepest allowed": {head + "spec: " + manifesttest.Nested(object.MaxDepth-1), nil},
	} {
		capped.Run(t, name, func(t *testing.T) {
			_, err := FromYAML("f", test.text, map[string]string{"big": strings.Repeat("x", 1<<20)})
			require.ErrorIs(t, err, test.want)
		})
	}
}

func TestObjectLimit(t *testing.T) {
	const item = `{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}}`
	for name, twoObjects := range map[string]string{
		"documents": manifesttest.Things(2),
		"aliases":   "- &a " + item + "\n- *a",
		"List":      "kind: List\nitems:\n- " + item + "\n- " + item,
		"JSON":      `{"items": [` + item + "," + item + `], "kind": "List"}`,
	} {
		c := Collector{Documents: make([]Document, object.MaxObjects-2)}
		require.NoError(t, c.AddYAML("f", []byte(twoObjects)), name)

		c = Collector{Documents: make([]Document, object.MaxObjects-1)}
		require.ErrorIs(t, c.AddYAML("f", []byte(twoObjects)), object.ErrTooManyObjects, name)
	}
}

func TestValueLimit(t *testing.T) {
	for text, values := range map[string]int{
		"a: [1, 2, 3]":           4,
		"-\n-\n-":                3,
		"---\n---\n":             2,
		"[? , ? ]":               4,
		"[&a [1, 2], *a, []]":    4,
		"a: |\n  - [1, 2]\n# 3,": 2,
		"x{{ v }}{{ v }}":        3,
	} {
		parseWithRoomFor := func(room int) error {
			c := Collector{variables: map[string]string{"v": ""}, budget: Budget{values: object.MaxValues - room}}
			return c.EachDocument("f", []byte(text), func(any, Locator) error { return nil })
		}
		require.NoError(t, parseWithRoomFor(values), text)
		require.ErrorIs(t, parseWithRoomFor(values-1), object.ErrTooManyValues, text)
	}
}

func TestTextThatOnlyLooksDenseIsAccepted(t *testing.T) {
	commas := strings.Repeat(",", object.MaxValues/maxNodesPerIndicator)
	documents, err := DecodeValues("f", "a: '"+commas+"'")
	require.NoError(t, err)
	require.Len(t, documents[0]["a"], len(commas))
}

func TestBudgetCheck(t *testing.T) {
	fewValuesLeft := Budget{values: object.MaxValues - 2}
	for name, test := range map[string]struct {
		budget Budget
		text   string
		want   error
	}{
		"duplicate key":             {Budget{}, "{a: 1, a: 2}", nil},
		"syntax error":              {Budget{}, "a: [", nil},
		"aliases":                   {Budget{}, manifesttest.AliasBomb(), object.ErrTooLarge},
		"earlier bytes":             {Budget{expandedBytes: object.MaxBytes}, "a", object.ErrTooLarge},
		"earlier values":            {fewValuesLeft, "[1, 2, 3]", object.ErrTooManyValues},
		"values after syntax error": {fewValuesLeft, "@ [1, 2, 3]", object.ErrTooManyValues},
	} {
		require.ErrorIs(t, test.budget.Check("f", []byte(test.text)), test.want, name)
	}
}

func TestLimitsOfChartValues(t *testing.T) {
	_, err := DecodeValues("values", manifesttest.AliasBomb())
	require.ErrorIs(t, err, object.ErrTooLarge)
	_, err = DecodeValues("values", "a: "+manifesttest.Nested(100_000))
	require.ErrorIs(t, err, object.ErrTooDeep)
}

func TestFullSizeText(t *testing.T) {
	read := func(text string) error {
		_, err := FromYAML("f", text, map[string]string{"v": "x"})
		return err
	}
	capped.RunFullSize(t, "too large", func(t *testing.T) {
		require.ErrorIs(t, read(strings.Repeat("#", object.MaxBytes+1)), object.ErrTooLarge)
	})
	capped.RunFullSize(t, "largest allowed", func(t *testing.T) {
		require.NoError(t, read(largestText(head+"spec: |\n", "  - ["+strings.Repeat("1,", 1500)+"1]\n", "")))
	})
	capped.RunFullSize(t, "too many objects", func(t *testing.T) {
		require.ErrorIs(t, read(manifesttest.Things(object.MaxObjects+1)), object.ErrTooManyObjects)
	})
	capped.RunFullSize(t, "too many placeholders", func(t *testing.T) {
		require.ErrorIs(t, read(largestText(head+"spec: x", "{{v}}", "")), object.ErrTooManyValues)
	})
	capped.RunFullSize(t, "one dense document", func(t *testing.T) {
		_, err := DecodeValues("values", largestText("a: [", "1,", "]"))
		require.ErrorIs(t, err, object.ErrTooManyValues)
	})
	capped.RunFullSize(t, "many empty documents", func(t *testing.T) {
		require.ErrorIs(t, read(largestText(head, "---\n", "")), object.ErrTooManyValues)
	})
}

func TestFullSizeFiles(t *testing.T) {
	requireTooLarge := func(t *testing.T, entry string) {
		_, err := Files{Entries: []string{entry}}.Read(t.Context())
		require.ErrorIs(t, err, object.ErrTooLarge)
	}
	capped.RunFullSize(t, "file", func(t *testing.T) {
		manifesttest.InFolder(t, map[string]string{"a.yaml": head})
		require.NoError(t, os.Truncate("a.yaml", 8<<30))
		requireTooLarge(t, "a.yaml")
	})
	for _, encoding := range []string{"identity", "gzip"} {
		capped.RunFullSize(t, "endless download as "+encoding, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Encoding", encoding)
				body := io.Writer(w)
				if encoding == "gzip" {
					body, _ = gzip.NewWriterLevel(w, gzip.BestSpeed)
				}
				manifesttest.WriteEndlessly(body)
			}))
			defer server.Close()
			requireTooLarge(t, server.URL)
		})
	}
}
