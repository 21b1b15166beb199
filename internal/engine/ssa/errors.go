// Package ssa holds the pure functions that work around server-side apply: they read its errors, and
// compute what to send so that an apply has the result that the user expects.
package ssa

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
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

// MayBeMalformed reports whether a built-in object has a field that client-go's type lacks, or a value of another type.
// Only the server can confirm that, because it may be newer than client-go.
func MayBeMalformed(u *unstructured.Unstructured) bool {
	empty, err := scheme.Scheme.New(u.GroupVersionKind())
	if err != nil {
		return false
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(u.Object, empty, true) != nil
}

// IsMalformed reports whether the server could not decode an object. No other write can change that.
func IsMalformed(err error) bool {
	return kube.IsRejection(err) && malformed.MatchString(err.Error())
}

var malformed = regexp.MustCompile(
	`failed to create typed patch object|failed to convert new object|strict decoding error|quantities must match`)

// HasWrongType reports whether the server could not decode an object because of a value, not an unknown field.
func HasWrongType(err error) bool { return IsMalformed(err) && wrongType.MatchString(err.Error()) }

var wrongType = regexp.MustCompile(`: expected (numeric|string|boolean|list|map)`)
