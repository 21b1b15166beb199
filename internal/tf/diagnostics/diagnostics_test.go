package diagnostics

import (
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
)

func TestReport(t *testing.T) {
	cause := errors.New("cause")
	plain := diag.NewErrorDiagnostic("Failed", "cause")
	inSize := diag.NewAttributeErrorDiagnostic(path.Root("size"), "Invalid size", "cause")
	dataLoss := &deletion.DataLossError{Change: "delete"}
	for name, test := range map[string]struct {
		err  error
		want diag.Diagnostics
	}{
		"nil":             {InArgument("size", nil), nil},
		"only warnings":   {AsError(diag.Diagnostics{diag.NewWarningDiagnostic("a", "b")}), nil},
		"plain":           {cause, diag.Diagnostics{plain}},
		"argument":        {fmt.Errorf("wrapped: %w", InArgument("size", cause)), diag.Diagnostics{inSize}},
		"diagnostics":     {AsError(diag.Diagnostics{inSize}), diag.Diagnostics{inSize}},
		"joined argument": {errors.Join(cause, InArgument("size", cause)), diag.Diagnostics{plain, inSize}},
		"joined plain errors": {
			errors.Join(cause, cause),
			diag.Diagnostics{diag.NewErrorDiagnostic("Failed", "cause\ncause")},
		},
		"argument that loses data": {
			&engine.ArgumentError{Argument: "size", Err: cause, LosesData: true},
			diag.Diagnostics{diag.NewAttributeErrorDiagnostic(path.Root("size"), dataLossSummary, "cause")},
		},
		"data loss": {dataLoss, diag.Diagnostics{diag.NewErrorDiagnostic(dataLossSummary, dataLoss.Error())}},
		"cluster switch": {
			ClusterSwitchError{cause},
			diag.Diagnostics{diag.NewErrorDiagnostic("The kubeconfig leads to another cluster", "cause")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var diags diag.Diagnostics
			require.Equal(t, test.want != nil, Report(&diags, "Failed", test.err))
			require.Equal(t, test.want, diags)
		})
	}
}

func TestGoneAdviceIsOnlyForFailedConnections(t *testing.T) {
	dial := &net.OpError{Op: "dial", Err: errors.New("refused")}
	require.ErrorContains(t, WithGoneAdvice(dial), "If the cluster is dead for good, set gone = true")
	require.ErrorIs(t, WithGoneAdvice(dial), dial)

	read := &net.OpError{Op: "read", Err: errors.New("reset")}
	require.Same(t, read, WithGoneAdvice(read))
	require.NoError(t, WithGoneAdvice(nil))
}

func TestDestroyAdviceGoesIntoTheFirstError(t *testing.T) {
	var diags diag.Diagnostics
	Warn(&diags, []engine.Warning{{Summary: "Warning", Detail: "unchanged"}})
	require.Equal(t, "unchanged", WithDestroyAdvice(diags)[0].Detail())

	diags.AddAttributeError(path.Root("size"), "First", "cause")
	diags.AddError("Second", "unchanged")
	diags = WithDestroyAdvice(diags)
	require.Contains(t, diags[1].Detail(), "cause\n\nIf you mean to destroy the resource")
	require.Equal(t, path.Root("size"), diags[1].(diag.DiagnosticWithPath).Path())
	require.Equal(t, "unchanged", diags[2].Detail())
}
