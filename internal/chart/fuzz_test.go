package chart_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
)

// An accepted name has the same meaning as in Helm, and any key can be set by escaping it.
func FuzzSetName(f *testing.F) {
	for _, seed := range []string{
		"a", `a.b[1].c\.d`, "a=b", "a,b", "a[0][1]", "a..b", "a[0]b", "example.com.", `a\\.`,
	} {
		f.Add(seed)
	}
	syntax := regexp.MustCompile(`[.,=\[\\]`)
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || len(name) > 100 || !utf8.ValidString(name) {
			return
		}
		values := chart.Values{}
		if err := values.Set(name, "v", chart.Auto); err == nil {
			want, err := strvals.Parse(name + "=v")
			require.NoError(t, err)
			require.Equal(t, chart.Values(want), values)
			require.NotEmpty(t, values)
		}
		values = chart.Values{}
		require.NoError(t, values.Set("top."+syntax.ReplaceAllString(name, `\$0`), "v", chart.Auto))
		require.Equal(t, chart.Values{"top": map[string]any{name: "v"}}, values)
	})
}

// Without a backslash or a list's braces, a string arrives as it was written.
func FuzzSetValue(f *testing.F) {
	for _, seed := range []string{"", "x,y=z", "{{ a }}", "{a", `{"a": 1}`, "{a,b}", `a\,b`, "null"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := chart.ParseValue(text, chart.String)
		if _, isList := value.([]any); isList {
			require.True(t, strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}"))
		} else if utf8.ValidString(text) && !strings.Contains(text, `\`) {
			require.NoError(t, err)
			require.Equal(t, text, value)
		}
	})
}
