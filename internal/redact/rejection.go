package redact

import (
	"errors"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var (
	// The server quotes the value that it refuses: a string, a whole structure, or a number.
	refusedValue = regexp.MustCompile(`^((?:Invalid|Unsupported|Duplicate) value|Not found): ` +
		`(?:"(?:[^"\\]|\\.)*"|[^\s:]*[{\[].*[}\]]|[^\s:]+)(: |$)`)
	typeMismatch = regexp.MustCompile(`, got &?(?:value\.\w+)?\{.*`)
	applyPreface = regexp.MustCompile(`^failed to create typed patch object \([^)]*\): (?:errors:\s*)?`)
)

// Rejection words an API error without the values that the server quotes as such. Values within
// free text, such as a webhook's, are left for a Redactor.
func Rejection(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err.Error()
	}
	details := status.ErrStatus.Details
	if !apierrors.IsInvalid(err) || details == nil || len(details.Causes) == 0 {
		return typeMismatch.ReplaceAllString(applyPreface.ReplaceAllString(err.Error(), ""), "")
	}
	causes := make([]string, len(details.Causes))
	for i, cause := range details.Causes {
		message, _, _ := strings.Cut(cause.Message, "\n") // What follows is a diff with the old values.
		causes[i] = refusedValue.ReplaceAllString(message, "$1 "+Hidden+"$2")
		if cause.Field != "" && cause.Field != "<nil>" {
			causes[i] = cause.Field + ": " + causes[i]
		}
	}
	return strings.Join(causes, "; ")
}
