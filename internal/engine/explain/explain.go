// Package explain writes error messages for the user. It names the object that an error is about, adds what the cluster
// knows about the cause, and keeps sensitive values out of the text.
package explain

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Object is an object that a message is about.
type Object struct {
	ID object.ID
	// Origin is the file and line of its manifest, if it has one.
	Origin string
	// Declared and Live may each be nil.
	Declared, Live *unstructured.Unstructured
	// Sensitive is true if the object is treated like a Secret.
	Sensitive bool
	// Shared is true for an object in a chart's crds/ folder.
	Shared bool
	// Shown returns the declared values that are known not to come from a Terraform expression, as redact.Strings
	// spells them. It is nil if nothing is known, and is ignored for a Secret. It may be costly, so it is called
	// only for a message that would otherwise hide something.
	Shown func() []string
}

// Redactor hides values in text that the API server or a controller wrote. A provider cannot see which
// values are sensitive, so by default it hides all values of the object.
type Redactor struct {
	// ShowValues is true if the user has said that only sensitive objects hold sensitive values.
	ShowValues bool
	// Secrets are the declared sensitive objects. Their values are hidden in messages about any object.
	Secrets []*unstructured.Unstructured

	once    sync.Once
	secrets redact.Redactor
}

// Hide removes the values of the object, and of all Secrets, from a text.
func (r *Redactor) Hide(o Object, text string) string {
	return r.format(o, func(values *redact.Redactor) string { return values.Redact(text) })
}

// format writes a message about an object, and asks for the values that may be shown only if it has to.
func (r *Redactor) format(o Object, write func(*redact.Redactor) string) string {
	values := r.valuesOf(o)
	text := write(values)
	if o.Shown == nil || o.ID.GroupKind() == object.Secret || !strings.Contains(text, redact.Hidden) {
		return text
	}
	values.Show(o.Shown()...)
	return write(values)
}

func (r *Redactor) valuesOf(o Object) *redact.Redactor {
	r.once.Do(func() {
		for _, secret := range r.Secrets {
			r.secrets.AddSensitiveObject(secret)
		}
	})
	values := &redact.Redactor{Parent: &r.secrets}
	values.Show(o.ID.Name, o.ID.Namespace)
	content := cmp.Or(o.Declared, o.Live)
	switch {
	case content == nil:
	case o.Sensitive:
		values.AddSensitiveObject(content)
		values.AddSensitiveObject(cmp.Or(o.Live, content))
	case r.ShowValues:
		values.ShowNames(content)
	default:
		values.Add(content)
	}
	return values
}

// ObjectError is an error about one object, with the values hidden.
type ObjectError struct {
	text string
	// transport is set if no server answered. An error from the server is not kept, because it may quote values.
	transport error
}

func (e *ObjectError) Error() string { return e.text }

func (e *ObjectError) Unwrap() error { return e.transport }

// Error returns an ObjectError, unless the error already names its objects.
func (r *Redactor) Error(o Object, err error) error {
	if _, isFinal := errors.AsType[*finalError](err); isFinal || IsRefusal(err) {
		return err
	}
	name := o.ID.String()
	if o.Origin != "" {
		name += " (" + o.Origin + ")"
	}
	result := &ObjectError{text: name + ": " + r.describe(o, err)}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		result.transport = transport
	}
	return result
}

func (r *Redactor) describe(o Object, err error) string {
	text := err.Error()
	_, fromServer := errors.AsType[*apierrors.StatusError](err)
	switch {
	case fromServer && r.ShowValues && !o.Sensitive:
		text = r.Hide(o, text)
	case fromServer:
		text = r.format(o, func(values *redact.Redactor) string { return values.APIError(err) })
	case errors.Is(err, context.DeadlineExceeded):
		text = "timed out: " + text
	case errors.Is(err, context.Canceled):
		text = "interrupted"
	}
	if o.Declared != nil && strings.Contains(text, "quantities must match") { // The server does not name the field.
		fields := strings.Join(object.InvalidQuantities(o.Declared), ", ")
		return "not a quantity such as 512Mi or 250m: " + cmp.Or(fields, text)
	}
	return text + adviceFor(o, err)
}

type finalError struct{ error }

// Final wraps an error that already names its objects and hides their values. Redactor.Error leaves it as it is.
func Final(err error) error { return &finalError{err} }

type refusalError struct{ error }

// Refusal marks an error as the provider's own refusal of a change. Redactor.Error leaves such an error as it is, and a
// plan fails on it instead of warning.
func Refusal(err error) error { return &refusalError{err} }

// IsRefusal reports whether the error came from Refusal or from the deletion gate.
func IsRefusal(err error) bool {
	_, losesData := errors.AsType[*deletion.DataLossError](err)
	_, refused := errors.AsType[*refusalError](err)
	return losesData || refused
}

// StopReason says why a context ended: "timed out" or "interrupted".
func StopReason(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "timed out"
	}
	return "interrupted"
}
