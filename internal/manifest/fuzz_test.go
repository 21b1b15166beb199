package manifest

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Any value of a variable arrives unchanged and does not alter the YAML around it.
func FuzzTemplateValue(f *testing.F) {
	for _, seed := range []string{"", "2", "1.10", "-0", "true", "a: b\n---\n# '\"", "{{ v }}", "0.000001"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		text := head + `spec:
  plain: {{ v }}
  texts: ['{{v}}', "a{{ v }}"]
  block: |
    {{ v }}
  key: { k{{ v }}: 1 }`
		documents, err := FromYAML("f", text, map[string]string{"v": value})
		require.NoError(t, err)
		require.Len(t, documents, 1)
		spec := documents[0].Object.Object["spec"].(map[string]any)
		plain := fmt.Sprint(spec["plain"])
		if number, ok := spec["plain"].(float64); ok {
			plain = strconv.FormatFloat(number, 'f', -1, 64)
		}
		require.Equal(t, value, plain)
		delete(spec, "plain")
		require.Equal(t, map[string]any{
			"texts": []any{value, "a" + value},
			"block": value + "\n",
			"key":   map[string]any{"k" + value: int64(1)},
		}, spec)
	})
}

// Filling a placeholder with a plain word gives the same result as writing that word in its place.
func FuzzTemplateText(f *testing.F) {
	for _, seed := range []string{
		"{{ v }}", "[a{{v}}, '{{ v }}']", "{ {{ v }}: 1 }", "|\n {{ v }} {{ $a }}",
		`"\{{ v }} \{{ v }}"`, `"\{{ v }}"`, "{{{ v }}}", "# {{ v }}",
	} {
		f.Add(seed)
	}
	const word = "word"
	f.Fuzz(func(t *testing.T, spec string) {
		variables := map[string]string{}
		for _, match := range placeholder.FindAllStringSubmatch(spec, -1) {
			variables[match[1]] = word
		}
		// Keys have a length limit, and anchors and tags are not text.
		if len(spec) > 80 || strings.ContainsAny(spec, "&!%") {
			return
		}
		want, wantErr := FromYAML("f", head+"spec: "+placeholder.ReplaceAllString(spec, word), nil)
		got, err := FromYAML("f", head+"spec: "+spec, variables)
		require.Equal(t, wantErr == nil, err == nil, "%v, but %v", wantErr, err)
		for i := range got {
			got[i].Filled = nil
		}
		require.Equal(t, want, got)
		if err != nil {
			require.NotContains(t, err.Error(), "has no value")
		}
	})
}

// JSON is read as the API server reads it.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, 0.5, null, "\/\ud83d\ude00\\ud83d"]}`, "\"a\u0085b\u2028 c\x7f\uffff\"", "{\"a\"\n:\t1}",
		`{"` + strings.Repeat("k", 1100) + `": 1}`, "1E3", `"\ud83d"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		text := `{"v": ` + value + "}"
		var want map[string]any
		mayBeTooDeep := strings.Count(text, "[")+strings.Count(text, "{") > 100
		if mayBeTooDeep || !utf8.ValidString(text) || kjson.Unmarshal([]byte(text), &want) != nil {
			return
		}
		got, err := DecodeValues("f", text)
		if err != nil {
			// Half of a surrogate pair is not a valid character.
			require.Regexp(t, "duplicate key|invalid Unicode character escape", err.Error())
			return
		}
		wantText, _ := json.Marshal(want)
		gotText, _ := json.Marshal(got[0])
		require.JSONEq(t, string(wantText), string(gotText))
	})
}

// A text is parsed without a trial if it has few indicators, so they must bound the nodes in each document.
func FuzzIndicatorsBoundTheNodes(f *testing.F) {
	for _, seed := range []string{head, "{a, b, c}", "[? , a: , b]", "?\n?\n", "- - -\n-", "a:\n b:\n  c:", "[[[a]]]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = parseDocuments("f", []byte(text), func(root *yaml.Node) error {
			require.LessOrEqual(t, countNodes(root), 1+maxNodesPerIndicator*countIndicators([]byte(text)))
			return nil
		})
	})
}

func countNodes(node *yaml.Node) int {
	count := 1
	for _, child := range node.Content {
		count += countNodes(child)
	}
	return count
}
