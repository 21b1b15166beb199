package manifest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/property"
)

func TestEveryYAMLStyleGivesTheSameDigests(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var objects []any
		for i, spec := range rapid.SliceOfN(property.Value(3), 1, 3).Draw(t, "specs") {
			objects = append(objects, map[string]any{
				"apiVersion": "test/v1",
				"kind":       "Thing",
				"metadata":   map[string]any{"name": fmt.Sprint("n", i)},
				"spec":       spec,
				"again":      spec,
			})
		}
		var texts []string
		for range 10 {
			texts = append(texts, randomYAML(t, objects))
		}
		parsed, err := manifest.FromParsedYAML("objects", objects)
		require.NoError(t, err)
		want := views(t, parsed)
		for _, text := range texts {
			documents, err := manifest.FromYAML("yaml", text, nil)
			require.NoError(t, err, "%q", text)
			require.Equal(t, want, views(t, documents), "%q", text)
		}

		documents, err := manifest.FromYAML("yaml", texts[0], nil)
		require.NoError(t, err)
		documents[0].Object.Object["more"] = false
		require.NotEqual(t, want, views(t, documents))
	})
}

func views(t *rapid.T, documents []manifest.Document) map[string]string {
	declaration := engine.Declaration{
		Policy:    engine.Policy{ShowValues: true},
		Objects:   engine.Objects(documents...),
		Namespace: "default",
	}
	plan, err := engine.NewPlan(declaration, inventory.Inventory{})
	require.NoError(t, err)
	views, _ := plan.Summaries(nil)
	views["digest"] = plan.Digest()
	return views
}

// yamlWriter writes a value in a randomly chosen YAML style. It shares no code with the parser.
type yamlWriter struct {
	*rapid.T
	anchors map[string]int
}

func (s yamlWriter) coinFlip() bool { return rapid.Bool().Draw(s.T, "coinFlip") }

func (s yamlWriter) oneOf(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(s.T, "one")
}

func randomYAML(t *rapid.T, objects []any) string {
	s := yamlWriter{T: t}
	documents := rapid.Permutation(objects).Draw(t, "order")
	switch s.oneOf("stream", "List", "array") {
	case "List":
		documents = []any{map[string]any{"apiVersion": "v1", "kind": "List", "items": documents}}
	case "array":
		documents = []any{documents}
	}
	if len(documents) == 1 && s.oneOf("YAML", "JSON") == "JSON" {
		text, err := json.MarshalIndent(documents[0], "", s.oneOf("", "\t"))
		require.NoError(t, err)
		return s.oneOf("", "\ufeff") + string(text)
	}
	var texts []string
	for _, document := range documents {
		s.anchors = map[string]int{}
		texts = append(texts, s.block(document, ""))
	}
	start := s.oneOf("", "\ufeff") + s.oneOf("", "", "---\n", "# a: comment\n")
	separator := s.oneOf("\n---\n", "\n...\n--- # next\n", "\n---\n---\n")
	text := start + strings.Join(texts, separator) + "\n"
	return strings.ReplaceAll(text, "\n", s.oneOf("\n", "\r\n"))
}

func (s yamlWriter) keys(fields map[string]any) []string {
	return rapid.Permutation(slices.Sorted(maps.Keys(fields))).Draw(s.T, "keys")
}

// block returns the text that follows a key's colon or an item's dash.
func (s yamlWriter) block(value any, indent string) string {
	deeper := indent + s.oneOf("  ", " ", "    ")
	var lines strings.Builder
	if s.oneOf("block", "block", "block", "flow") == "block" {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range s.keys(value) {
				lines.WriteString("\n" + indent + s.text(key) + ":" + s.block(value[key], deeper))
			}
		case []any:
			for _, item := range value {
				lines.WriteString("\n" + indent + "-" + s.block(item, deeper))
			}
		case string:
			if value != "" && isPrintable(strings.ReplaceAll(value, "\n", "")) && strings.TrimSpace(value) == value {
				return " |-\n" + indent + strings.ReplaceAll(value, "\n", "\n"+indent)
			}
		}
	}
	if lines.Len() == 0 {
		return " " + s.flow(value) + s.oneOf("", " # kind: [a")
	}
	return lines.String()
}

func (s yamlWriter) flow(value any) string {
	identity := property.HCL(value)
	if number, ok := s.anchors[identity]; ok && s.coinFlip() {
		return fmt.Sprintf("*a%d ", number)
	}
	text := s.flowWithoutAnchor(value)
	if _, ok := s.anchors[identity]; !ok && s.coinFlip() {
		s.anchors[identity] = len(s.anchors)
		return fmt.Sprintf("&a%d %s", s.anchors[identity], text)
	}
	return text
}

func (s yamlWriter) flowWithoutAnchor(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range s.keys(value) {
			parts = append(parts, s.text(key)+": "+s.flow(value[key]))
		}
		return fmt.Sprintf(s.oneOf("{%s}", "{%s}", "{<<: {%s}}"), strings.Join(parts, ", "))
	case []any:
		for _, item := range value {
			parts = append(parts, s.flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case string:
		return s.text(value)
	case int64:
		return fmt.Sprintf(s.oneOf("%d", "%#x"), value)
	case float64:
		return fmt.Sprintf(s.oneOf("%g", "%.17e"), value)
	case bool:
		if value {
			return s.oneOf("true", "True", "yes", "on")
		}
		return s.oneOf("false", "FALSE", "no", "off")
	default:
		return s.oneOf("null", "~")
	}
}

func (s yamlWriter) text(text string) string {
	safeUnquoted := []string{"apiVersion", "kind", "metadata", "name", "spec", "items", "List", "Thing", "test/v1"}
	switch {
	case slices.Contains(safeUnquoted, text) && s.coinFlip():
		return text
	case isPrintable(text) && s.coinFlip():
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case s.coinFlip():
		return strconv.QuoteToASCII(text)
	default:
		return strconv.Quote(text)
	}
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}
