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

// Whatever a variable holds, it arrives whole and changes nothing around it.
func FuzzTemplateValue(f *testing.F) {
	for _, seed := range []string{"", "2", "1.10", "-0", "true", "a: b\n---\n# '\"", "{{ v }}", "0.000001"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		text := head + "spec:\n  plain: {{ v }}\n  texts: ['{{v}}', \"a{{ v }}\"]\n  block: |\n    {{ v }}\n  key: { k{{ v }}: 1 }"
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
		require.Equal(t, map[string]any{"texts": []any{value, "a" + value}, "block": value + "\n", "key": map[string]any{"k" + value: int64(1)}}, spec)
	})
}

// Wherever a placeholder stands, filling it with a plain word is like writing that word.
func FuzzTemplateText(f *testing.F) {
	for _, seed := range []string{"{{ v }}", "[a{{v}}, '{{ v }}']", "{ {{ v }}: 1 }", "|\n {{ v }} {{ $a }}", `"\{{ v }} \{{ v }}"`, `"\{{ v }}"`, "{{{ v }}}", "# {{ v }}"} {
		f.Add(seed)
	}
	const word = "word"
	f.Fuzz(func(t *testing.T, spec string) {
		variables := map[string]string{}
		for _, match := range placeholder.FindAllStringSubmatch(spec, -1) {
			variables[match[1]] = word
		}
		if len(spec) > 80 || strings.ContainsAny(spec, "&!%") { // Keys have a length limit, and anchors and tags are not text.
			return
		}
		want, wantErr := FromYAML("f", head+"spec: "+placeholder.ReplaceAllString(spec, word), nil)
		got, err := FromYAML("f", head+"spec: "+spec, variables)
		require.Equal(t, wantErr == nil, err == nil, "%v, but %v", wantErr, err)
		require.Equal(t, want, got)
		if err != nil {
			require.NotContains(t, err.Error(), "has no value")
		}
	})
}

// JSON is read as the API server reads it.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, 0.5, null, "\/\ud83d\ude00\\ud83d"]}`, "\"a\u0085b\u2028 c\x7f\uffff\"", "{\"a\"\n:\t1}", `{"` + strings.Repeat("k", 1100) + `": 1}`, "1E3", `"\ud83d"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		text := `{"v": ` + value + "}"
		var want map[string]any
		if !utf8.ValidString(text) || kjson.Unmarshal([]byte(text), &want) != nil || strings.Count(text, "[")+strings.Count(text, "{") > 100 {
			return
		}
		got, err := DecodeValues("f", text)
		if err != nil {
			require.Regexp(t, "duplicate key|invalid Unicode character escape", err.Error()) // Half a surrogate pair is no character.
			return
		}
		wantText, _ := json.Marshal(want)
		gotText, _ := json.Marshal(got[0])
		require.JSONEq(t, string(wantText), string(gotText))
	})
}

// The census refuses texts, so it must never count more than there is.
func FuzzCensus(f *testing.F) {
	for _, seed := range []string{
		head + "---\n" + head, "kind: List\nitems:\n- {apiVersion: v1, kind: A, metadata: {name: a}}", "a: |\n  kind: A\n  - [1, 2]\nb: 'it''s, [a]'",
		"a: plain\n  - more\n? b\n: - &c [\"\\\"\", *c]\n  -\n  - # d", head + "spec: {kind: B}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data, _ := withoutBOMs([]byte(text))
		var nodes int
		if eachRoot("f", data, func(root *yaml.Node) error { nodes += 1 + countNodes(root); return nil }) != nil {
			return
		}
		counted := takeCensus(data)
		require.LessOrEqual(t, counted.values, nodes)
		if documents, err := Decode("f", text); err == nil {
			require.LessOrEqual(t, counted.objects, len(documents))
		}
	})
}

func countNodes(node *yaml.Node) int {
	count := 1
	for _, child := range node.Content {
		count += countNodes(child)
	}
	return count
}
