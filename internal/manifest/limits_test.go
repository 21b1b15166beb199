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

// largestText repeats the middle until the text is just under the size limit.
func largestText(start, middle, end string) string {
	return start + strings.Repeat(middle, (object.MaxBytes-len(start)-len(end))/len(middle)) + end
}

func things(count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(thing(fmt.Sprint("n", i)) + "---\n")
	}
	return text.String()
}

func writeEndlessly(w io.Writer) {
	comment := []byte(strings.Repeat("#", 1<<20))
	for {
		if _, err := w.Write(comment); err != nil {
			return
		}
	}
}

func TestSizeAndDepthLimits(t *testing.T) {
	deepAlias := head + "a: &a " + nested(150) + "\nb: " + strings.Replace(nested(150), "[]", "[*a]", 1)
	for name, test := range map[string]struct {
		text string
		want error
	}{
		"aliases":         {aliasBomb(), object.ErrTooLarge},
		"placeholders":    {head + "spec: " + strings.Repeat("x{{ big }}", 10_000), object.ErrTooLarge},
		"many documents":  {strings.Repeat(head+"spec: '{{ big }}'\n---\n", 65), object.ErrTooLarge},
		"nesting":         {head + "spec: " + nested(object.MaxDepth), object.ErrTooDeep},
		"far too deep":    {head + "spec: " + nested(100_000), object.ErrTooDeep},
		"nested by alias": {deepAlias, object.ErrTooDeep},
		"recursive alias": {head + "spec: &a [*a]", object.ErrTooDeep},
		"deepest allowed": {head + "spec: " + nested(object.MaxDepth-1), nil},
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
		"documents": things(2),
		"aliases":   "- &a " + item + "\n- *a",
		"List":      "kind: List\nitems:\n- " + item + "\n- " + item,
		"JSON":      `{"items": [` + item + "," + item + `], "kind": "List"}`,
	} {
		c := collector{documents: make([]Document, object.MaxObjects-2)}
		require.NoError(t, c.addYAML("f", []byte(twoObjects)), name)

		c = collector{documents: make([]Document, object.MaxObjects-1)}
		require.ErrorIs(t, c.addYAML("f", []byte(twoObjects)), object.ErrTooManyObjects, name)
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
			c := collector{variables: map[string]string{"v": ""}, budget: Budget{values: object.MaxValues - room}}
			return c.eachDocument("f", []byte(text), func(any, locator) error { return nil })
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
		"aliases":                   {Budget{}, aliasBomb(), object.ErrTooLarge},
		"earlier bytes":             {Budget{expandedBytes: object.MaxBytes}, "a", object.ErrTooLarge},
		"earlier values":            {fewValuesLeft, "[1, 2, 3]", object.ErrTooManyValues},
		"values after syntax error": {fewValuesLeft, "@ [1, 2, 3]", object.ErrTooManyValues},
	} {
		require.ErrorIs(t, test.budget.Check("f", []byte(test.text)), test.want, name)
	}
}

func TestLimitsOfChartValues(t *testing.T) {
	_, err := DecodeValues("values", aliasBomb())
	require.ErrorIs(t, err, object.ErrTooLarge)
	_, err = DecodeValues("values", "a: "+nested(100_000))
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
		require.ErrorIs(t, read(things(object.MaxObjects+1)), object.ErrTooManyObjects)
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
		inFolder(t, map[string]string{"a.yaml": head})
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
				writeEndlessly(body)
			}))
			defer server.Close()
			requireTooLarge(t, server.URL)
		})
	}
}
