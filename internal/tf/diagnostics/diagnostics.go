// Package diagnostics turns errors and warnings into Terraform diagnostics.
package diagnostics

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// ClusterSwitchError reports that the settings now lead to a different cluster than the resource is on.
type ClusterSwitchError struct{ Err error }

func (e ClusterSwitchError) Error() string { return e.Err.Error() }

const dataLossSummary = "This change would lose data"

// Report adds an error to the diagnostics, and reports whether there was an error. The summary is used unless the
// error's type has a more specific summary.
func Report(diags *diag.Diagnostics, summary string, err error) bool {
	if err == nil {
		return false
	}
	if parts := splitJoined(err); parts != nil {
		for _, part := range parts {
			Report(diags, summary, part)
		}
		return true
	}
	if wrapped, ok := errors.AsType[diagnosticsError](err); ok {
		diags.Append(wrapped...)
		return true
	}
	diags.Append(toDiagnostic(summary, err))
	return true
}

func toDiagnostic(summary string, err error) diag.Diagnostic {
	if argument, ok := errors.AsType[*engine.ArgumentError](err); ok {
		summary = "Invalid " + argument.Argument
		if argument.LosesData {
			summary = dataLossSummary
		}
		return diag.NewAttributeErrorDiagnostic(path.Root(argument.Argument), summary, argument.Err.Error())
	}
	switch {
	case is[*deletion.DataLossError](err):
		summary = dataLossSummary
	case IsClusterSwitch(err):
		summary = "The kubeconfig leads to another cluster"
	}
	return diag.NewErrorDiagnostic(summary, err.Error())
}

// splitJoined returns the parts of a joined error if any part needs its own diagnostic. Without the split, Report would
// show that part and drop the other parts.
func splitJoined(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if ok && (is[*engine.ArgumentError](err) || is[diagnosticsError](err)) {
		return joined.Unwrap()
	}
	return nil
}

// IsClusterSwitch reports whether the error is or wraps a ClusterSwitchError.
func IsClusterSwitch(err error) bool { return is[ClusterSwitchError](err) }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Warn adds warnings to the diagnostics.
func Warn(diags *diag.Diagnostics, warnings []engine.Warning) {
	for _, warning := range warnings {
		diags.AddWarning(warning.Summary, warning.Detail)
	}
}

// diagnosticsError wraps the framework's diagnostics, so that a function can return them as an error.
type diagnosticsError diag.Diagnostics

func (e diagnosticsError) Error() string { return e[0].Summary() + ": " + e[0].Detail() }

// AsError wraps error diagnostics in an error that Report unwraps again. It returns nil if there are none.
func AsError(diags diag.Diagnostics) error {
	if diags.HasError() {
		return diagnosticsError(diags.Errors())
	}
	return nil
}

// InArgument attributes an error to a top-level argument. It returns nil for a nil error.
func InArgument(name string, err error) error {
	if err == nil {
		return nil
	}
	return &engine.ArgumentError{Argument: name, Err: err}
}

// WithGoneAdvice adds a hint about `gone = true` to an error caused by an unreachable host or cluster.
func WithGoneAdvice(err error) error {
	if is[*remote.UnreachableError](err) {
		return fmt.Errorf("%w\n\nIf the host is dead for good, set gone = true on it in the provider block", err)
	}
	netErr, ok := errors.AsType[*net.OpError](err)
	if ok && netErr.Op == "dial" {
		return fmt.Errorf("%w\n\nIf the cluster is dead for good, set gone = true on it in the provider block", err)
	}
	return err
}

// WithDestroyAdvice adds a hint to a plan's first error about how to destroy the resource anyway, because Terraform
// also plans the configuration before a destroy.
func WithDestroyAdvice(diags diag.Diagnostics) diag.Diagnostics {
	i := slices.IndexFunc(diags, func(d diag.Diagnostic) bool { return d.Severity() == diag.SeverityError })
	if i < 0 {
		return diags
	}
	const advice = "\n\nIf you mean to destroy the resource, terraform destroy -refresh=false skips this check."
	var advised diag.Diagnostic = diag.NewErrorDiagnostic(diags[i].Summary(), diags[i].Detail()+advice)
	if located, ok := diags[i].(diag.DiagnosticWithPath); ok {
		advised = diag.WithPath(located.Path(), advised)
	}
	diags[i] = advised
	return diags
}
