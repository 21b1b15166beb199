package enginetest

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
)

// Report is what a command would show the user.
type Report struct {
	Plan *engine.Plan
	// Changes is nil if they are not known.
	Changes  *changeset.Set
	Drift    []drift.Finding
	Warnings []engine.Warning
	Err      error

	resource *Resource
}

// NewReport returns an empty report, for a test that makes calls of its own.
func (r *Resource) NewReport() Report { return Report{resource: r} }

// String returns the drift, the warnings and the error.
func (r Report) String() string {
	var text strings.Builder
	for _, finding := range r.Drift {
		fmt.Fprintln(&text, finding)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(&text, "Warning: %s\n%s\n", warning.Summary, warning.Detail)
	}
	if r.Err != nil {
		fmt.Fprintln(&text, "Error:", r.Err)
	}
	return text.String()
}

// Succeeded fails the test if the command failed.
func (r Report) Succeeded() Report {
	r.resource.t.Helper()
	require.NoError(r.resource.t, r.Err, r.String())
	return r
}

// FailedWith fails the test unless the command failed, and its error has all the phrases.
func (r Report) FailedWith(phrase string, more ...string) Report {
	r.resource.t.Helper()
	require.Error(r.resource.t, r.Err, r.String())
	Report{Err: r.Err, resource: r.resource}.Has(append(more, phrase)...)
	return r
}

// Has fails the test unless the report has all the phrases. It expands $NS and ignores line breaks.
func (r Report) Has(phrases ...string) Report {
	r.resource.t.Helper()
	for _, phrase := range phrases {
		require.True(r.resource.t, r.contains(phrase), "the report lacks %q:\n%s", phrase, r)
	}
	return r
}

// Lacks fails the test if the report has any of the phrases.
func (r Report) Lacks(phrases ...string) Report {
	r.resource.t.Helper()
	for _, phrase := range phrases {
		require.False(r.resource.t, r.contains(phrase), "the report has %q:\n%s", phrase, r)
	}
	return r
}

// Plans fails the test unless the planned changes are exactly these lines, as changeset.Set prints them.
func (r Report) Plans(lines ...string) Report {
	r.resource.t.Helper()
	require.NotNil(r.resource.t, r.Changes, "the changes are not known:\n%s", r)
	require.Equal(r.resource.t, r.resource.Expand(strings.Join(lines, "\n")), r.Changes.String())
	return r
}

func (r Report) contains(phrase string) bool {
	flatten := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	return strings.Contains(flatten(r.String()), flatten(r.resource.Expand(phrase)))
}
