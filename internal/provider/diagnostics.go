package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
)

// report is the one place where errors become diagnostics. It reports whether there was an error.
func report(diags *diag.Diagnostics, summary string, err error) bool {
	if err == nil {
		return false
	}
	if carried, ok := errors.AsType[diagnosticsError](err); ok {
		diags.Append(carried...)
	} else if argument, ok := errors.AsType[*engine.ArgumentError](err); ok {
		diags.AddAttributeError(path.Root(argument.Argument), "Invalid "+argument.Argument, argument.Err.Error())
	} else if _, ok := errors.AsType[*engine.DataLossError](err); ok {
		diags.AddError("This change would lose data", err.Error())
	} else {
		diags.AddError(summary, err.Error())
	}
	return true
}

func warn(diags *diag.Diagnostics, warnings []engine.Warning) {
	for _, warning := range warnings {
		diags.AddWarning(warning.Summary, warning.Detail)
	}
}

// diagnosticsError lets the framework's diagnostics travel as an error.
type diagnosticsError diag.Diagnostics

func (e diagnosticsError) Error() string { return e[0].Summary() + ": " + e[0].Detail() }

func asError(diags diag.Diagnostics) error {
	if diags.HasError() {
		return diagnosticsError(diags.Errors())
	}
	return nil
}

// inArgument blames an error, if there is one, on an argument.
func inArgument(name string, err error) error {
	if err == nil {
		return nil
	}
	return &engine.ArgumentError{Argument: name, Err: err}
}
