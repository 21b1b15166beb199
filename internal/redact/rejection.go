package redact

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
)

var (
	// rejectedValue matches the string, structure or number that the API server quotes in a field error.
	rejectedValue = regexp.MustCompile(`^((?:Invalid|Unsupported|Duplicate) value|Not found): ` +
		`("(?:[^"\\]|\\.)*"|[^\s:]*[{\[].*[}\]]|[^\s:]+)(: |$)`)
	typeMismatch = regexp.MustCompile(`, got &?(?:value\.\w+)?\{.*`)
	applyPrefix  = regexp.MustCompile(`^failed to create typed patch object \([^)]*\): (?:errors:\s*)?`)
	// plainPath matches a field's path that has nothing but field names and indexes.
	plainPath = regexp.MustCompile(`^[a-zA-Z]+(\.[a-zA-Z]+|\[\d+\])*$`)
	// schemaTypes are what the validation of a custom resource often quotes in place of the value.
	schemaTypes = []string{"array", "boolean", "integer", "number", "object", "string"}
)

// APIError formats an API error without the field values that the server quotes in it.
// Values in free text, such as a webhook's message, remain: use Redactor.APIError if they are known.
func APIError(err error) string { return new(Redactor).APIError(err) }

// APIError formats an API error without the registered values. A value that the server quotes as a field's is hidden
// even if it is not registered, because it may be short, or not the declared one. Only a public one remains.
func (r *Redactor) APIError(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return r.Redact(err.Error())
	}
	details := status.ErrStatus.Details
	if !apierrors.IsInvalid(err) || details == nil || len(details.Causes) == 0 {
		return r.Redact(typeMismatch.ReplaceAllString(applyPrefix.ReplaceAllString(err.Error(), ""), ""))
	}
	causes := make([]string, len(details.Causes))
	for i, cause := range details.Causes {
		causes[i] = r.fieldPrefix(cause.Field) + r.causeMessage(cause)
	}
	return strings.Join(causes, "; ")
}

func (r *Redactor) fieldPrefix(path string) string {
	switch {
	case path == "" || path == "<nil>":
		return ""
	case plainPath.MatchString(path):
		return path + ": "
	default:
		return r.Redact(path) + ": "
	}
}

func (r *Redactor) causeMessage(cause metav1.StatusCause) string {
	message, _, _ := strings.Cut(cause.Message, "\n") // Later lines are a diff that shows the old values.
	parts := rejectedValue.FindStringSubmatch(message)
	if parts == nil {
		return r.Redact(message)
	}
	problem, value, separator, detail := parts[1], parts[2], parts[3], message[len(parts[0]):]
	if cause.Type != metav1.CauseTypeFieldValueNotSupported || !strings.HasPrefix(detail, "supported values: ") {
		detail = r.Redact(detail)
	}
	if r.mayQuote(value) {
		return problem + ": " + value + separator + detail
	}
	return problem + " " + Hidden + separator + detail
}

// mayQuote reports whether a rejected value holds nothing but public strings and numbers.
func (r *Redactor) mayQuote(quoted string) bool {
	var value any
	if json.Unmarshal([]byte(quoted), &value) != nil {
		return false
	}
	isPrivate := func(text string) bool {
		isPublic := text == "" || r.shown[text] || r.keys[text] || slices.Contains(schemaTypes, text)
		return !isPublic || r.Redact(text) != text
	}
	return !slices.ContainsFunc(Strings(value), isPrivate)
}
