package chart_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
)

func TestParseValue(t *testing.T) {
	for _, c := range []struct {
		text string
		as   chart.Type
		want any
	}{
		{"", chart.Auto, ""},
		{" ", chart.Auto, " "},
		{"86400000", chart.Auto, int64(86400000)},
		{"007", chart.Auto, "007"},
		{"1.10", chart.Auto, "1.10"},
		{"true", chart.Auto, true},
		{"null", chart.Auto, nil},
		{"true", chart.String, "true"},
		{"123", chart.String, "123"},
		{`p\a,{s}`, chart.Literal, `p\a,{s}`},
		{"x,y=z", chart.Auto, "x,y=z"},
		{`x\,y`, chart.Auto, "x,y"},
		{`ends\`, chart.Auto, `ends\`},
		{"two\nlines,", chart.Auto, "two\nlines,"},
		{"{a,1}", chart.Auto, []any{"a", int64(1)}},
		{"{a,1}", chart.String, []any{"a", "1"}},
		{"{{ .Release.Name }}", chart.Auto, "{{ .Release.Name }}"},
		{`{"a":"b\"c","d":1}`, chart.Auto, `{"a":"b\"c","d":1}`},
		{`["a","b"]`, chart.String, `["a","b"]`},
		{`{a\,b}`, chart.Literal, `{a\,b}`},
	} {
		got, err := chart.ParseValue(c.text, c.as)
		require.NoError(t, err, c.text)
		require.Equal(t, c.want, got, c.text)
	}
}

func TestSet(t *testing.T) {
	values := chart.Values{}
	require.NoError(t, values.AddYAML("values", "a: {kept: 1, list: [{x: 1}]}\n---\na: {big: 1000000}"))
	require.NoError(t, values.Set(`a.list[0].y\.z`, "2", chart.Auto))
	require.NoError(t, values.SetList("a.empty", nil))
	require.Equal(t, chart.Values{"a": map[string]any{
		"kept":  1.0,
		"big":   int64(1000000),
		"empty": []any{},
		"list":  []any{map[string]any{"x": 1.0, "y.z": int64(2)}},
	}}, values)

	require.ErrorContains(t, values.Set("a.kept.below", "", chart.Auto), "an earlier value on this path")
	for _, name := range []string{"", "a.", ".a", "a..b", "[0]", "a.[0]", "a=b", "a,b", "b[-1]", "b[99999999]"} {
		require.ErrorContains(t, values.Set(name, "", chart.Auto), "is not a name", name)
	}
}

func TestValuesInAnyEncodingOrLayout(t *testing.T) {
	want := chart.Values{"a": map[string]any{"text": "one\ntwo\n"}}
	for _, text := range []string{
		"a:\n  text: |\n    one\n    two\n",
		"\ufeffa:\r\n  text: |\r\n    one\r\n    two\r\n",
		"# only a comment\n---\n{\"a\": {\"text\": \"one\\ntwo\\n\"}}\n---\n",
	} {
		values := chart.Values{}
		require.NoError(t, values.AddYAML("values", text))
		require.Equal(t, want, values, text)
	}
}
