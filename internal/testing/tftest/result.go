package tftest

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Unknown is what Result.Get returns for a value that is not known until apply.
const Unknown = "(unknown)"

// Result is the provider's response to a call.
type Result struct {
	// Value is the planned or new state, or the result of a data source or an ephemeral resource.
	Value cty.Value
	// Errors and Warnings have one line for each diagnostic, as "summary: detail".
	Errors, Warnings string
	RequiresReplace  bool

	t *testing.T
}

func (i *Instance) result(value *tfprotov6.DynamicValue, diags []*tfprotov6.Diagnostic) Result {
	result := Result{Value: i.decode(value), t: i.t}
	for _, d := range diags {
		line := d.Summary + ": " + d.Detail + "\n"
		if d.Severity == tfprotov6.DiagnosticSeverityError {
			result.Errors += line
		} else {
			result.Warnings += line
		}
	}
	return result
}

// Get returns an attribute, or a value inside it. A string is returned as it is, and any other value as JSON.
func (r Result) Get(path ...string) string {
	r.t.Helper()
	value := r.Value
	for _, name := range path {
		require.Contains(r.t, value.AsValueMap(), name, "in the path %s", strings.Join(path, "."))
		value = value.AsValueMap()[name]
	}
	switch {
	case !value.IsWhollyKnown():
		return Unknown
	case value.IsNull():
		return "null"
	case value.Type() == cty.String:
		return value.AsString()
	}
	text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	require.NoError(r.t, err)
	return string(text)
}

// Succeeded fails the test if the response has an error.
func (r Result) Succeeded() Result {
	r.t.Helper()
	require.Empty(r.t, r.Errors)
	return r
}

// FailedWith fails the test unless the response has errors that contain all the phrases.
func (r Result) FailedWith(phrase string, more ...string) Result {
	r.t.Helper()
	for _, want := range append(more, phrase) {
		require.Contains(r.t, r.Errors, want)
	}
	return r
}
