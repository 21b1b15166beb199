package acctest

import (
	"strings"

	"github.com/stretchr/testify/require"
)

// Output is the combined output of a CLI command. Its checks ignore line wrapping and alignment.
type Output struct {
	Text    string
	cluster *Cluster
}

func (o Output) has(phrase string) bool {
	flatten := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	return strings.Contains(flatten(o.Text), flatten(o.cluster.Expand(phrase)))
}

// Has fails the test unless the output has all the phrases.
func (o Output) Has(phrases ...string) Output {
	o.cluster.t.Helper()
	for _, phrase := range phrases {
		require.True(o.cluster.t, o.has(phrase), "the output lacks %q:\n%s", phrase, o.Text)
	}
	return o
}

// Lacks fails the test if the output has any of the phrases.
func (o Output) Lacks(phrases ...string) Output {
	o.cluster.t.Helper()
	for _, phrase := range phrases {
		require.False(o.cluster.t, o.has(phrase), "the output has %q:\n%s", phrase, o.Text)
	}
	return o
}
