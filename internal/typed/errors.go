package typed

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
)

// InvalidArgument returns an error that Terraform shows at the named argument.
func InvalidArgument(argument, format string, args ...any) error {
	return &engine.ArgumentError{Argument: argument, Err: fmt.Errorf(format, args...)}
}

// LosesData is like InvalidArgument, for a value that is accepted only with allow_data_loss.
func LosesData(argument, format string, args ...any) error {
	return &engine.ArgumentError{
		Argument:  argument,
		Err:       fmt.Errorf(format+". To accept the loss, set allow_data_loss = true", args...),
		LosesData: true,
	}
}

// NotYet returns an error for a missing dependency that another resource may be about to create. If Preflight
// returns it, a plan ignores it and an apply retries for a while.
func NotYet(format string, args ...any) error { return &notYetError{fmt.Errorf(format, args...)} }

type notYetError struct{ error }

// IsNotYet reports whether the error came from NotYet.
func IsNotYet(err error) bool {
	_, ok := errors.AsType[*notYetError](err)
	return ok
}

// NotInstalled returns the NotYet error for an operator whose kind the cluster does not serve.
func NotInstalled(product, kind string) error {
	return NotYet("the cluster does not serve %s, so %s is not installed. "+
		"Install it first. If another resource installs it, add depends_on", kind, product)
}

// IgnoreForbidden drops a Forbidden error from the result of a read. It is for checks that may be skipped.
func IgnoreForbidden[T any](found T, err error) (T, error) {
	if apierrors.IsForbidden(err) {
		return found, nil
	}
	return found, err
}
