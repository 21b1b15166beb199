package redact

import (
	"errors"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var (
	// rejectedValue matches the string, structure or number that the API server quotes in a field error.
	rejectedValue = regexp.MustCompile(`^((?:Invalid|Unsupported|Duplicate) value|Not found): ` +
		`(?:"(?:[^"\\]|\\.)*"|[^\s:]*[{\[].*[}\]]|[^\s:]+)(: |$)`)
	typeMismatch = regexp.MustCompile(`, got &?(?:value\.\w+)?\{.*`)
	applyPrefix  = regexp.MustCompile(`^failed to create typed patch object \([^)]*\): (?:errors:\s*)?`)
)

// APIError formats an API error without the field values that the server quotes in it.
// Values in free text, such as a webhook's message, remain: pass the result through a Redactor.
func APIError(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err.Error()
	}
	details := status.ErrStatus.Details
	if !apierrors.IsInvalid(err) || details == nil || len(details.Causes) == 0 {
		return typeMismatch.ReplaceAllString(applyPrefix.ReplaceAllString(err.Error(), ""), "")
	}
	causes := make([]string, len(details.Causes))
	for i, cause := range details.Causes {
		message, _, _ := strings.Cut(cause.Message, "\n") // Later lines are a diff that shows the old values.
		causes[i] = rejectedValue.ReplaceAllString(message, "$1 "+Hidden+"$2")
		if cause.Field != "" && cause.Field != "<nil>" {
			causes[i] = cause.Field + ": " + causes[i]
		}
	}
	return strings.Join(causes, "; ")
}
