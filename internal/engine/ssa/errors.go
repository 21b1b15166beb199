// Package ssa holds the pure functions that work around server-side apply: they read its errors, and
// compute what to send so that an apply has the result that the user expects.
package ssa

import (
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// InvalidFields returns the causes of an Invalid error from the API server, and nothing for any other error.
func InvalidFields(err error) []metav1.StatusCause {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(status) || status.ErrStatus.Details == nil {
		return nil
	}
	return status.ErrStatus.Details.Causes
}

// IsDeniedByRBAC tells an authorization failure from a rejection by an admission plugin. Both are Forbidden.
func IsDeniedByRBAC(err error) bool {
	return apierrors.IsForbidden(err) &&
		strings.Contains(err.Error(), " cannot ") && strings.Contains(err.Error(), " resource ")
}

var missingDependencies = []string{
	"error looking up service account",
	"status unknown for quota",
	"no PriorityClass with name",
}

// LacksDependency reports whether a write failed for want of something that may be about to exist: a
// namespace, a kind, or an object that a controller creates.
func LacksDependency(err error) bool {
	mentions := func(phrase string) bool { return strings.Contains(err.Error(), phrase) }
	return apierrors.IsNotFound(err) ||
		(apierrors.IsForbidden(err) && slices.ContainsFunc(missingDependencies, mentions))
}
