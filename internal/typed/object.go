package typed

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Meta is what every typed resource says of its main object.
type Meta struct {
	// Namespace is empty for a kind that has none.
	Namespace, Name     string
	Labels, Annotations map[string]string
	Overrides           map[string]any
}

// ID names an object in the resource's namespace.
func (m Meta) ID(kind schema.GroupKind, name string) object.ID {
	return object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: m.Namespace, Name: name}
}

// Fields are an object or a part of one. The values may be of any type that encodes as JSON.
type Fields = map[string]any

// MainDocument returns the main object: the fields, then the user's labels and annotations
// where the fields have none, then the overrides.
func (m Meta) MainDocument(kind schema.GroupVersionKind, fields Fields) (manifest.Document, error) {
	content, overrides := Plain(Fields{"metadata": Fields{"labels": m.Labels, "annotations": m.Annotations}}), Plain(m.Overrides)
	object.Merge(content, Plain(fields))
	if metadata := object.Map(overrides, "metadata"); overrides["kind"] != nil || overrides["apiVersion"] != nil || metadata["name"] != nil || metadata["namespace"] != nil {
		return manifest.Document{}, Invalid("overrides", "it cannot change which object this is")
	}
	object.Merge(content, overrides)
	document, err := Document(kind, m.Namespace, m.Name, content)
	if err != nil {
		return document, Invalid("overrides", "%w", err)
	}
	return document, nil
}

// Document returns an object with these further fields.
func Document(kind schema.GroupVersionKind, namespace, name string, fields Fields) (manifest.Document, error) {
	content := Plain(fields)
	object.Merge(content, Fields{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind, "metadata": Fields{"name": name}})
	if namespace != "" {
		object.Map(content, "metadata")["namespace"] = namespace
	}
	documents, err := manifest.FromValue(kind.Kind, content)
	if err != nil {
		return manifest.Document{}, err
	}
	documents[0].Origin = ""
	return documents[0], nil
}

// Plain returns a copy of a map or struct in JSON's own types. It is never nil.
func Plain(value any) Fields {
	var plain Fields
	data, _ := json.Marshal(value) // Ours and Terraform's values always encode.
	if _ = kjson.Unmarshal(data, &plain); plain == nil {
		return Fields{}
	}
	return plain
}

// As reads fields that the server has checked into their Go type.
func As[T any](fields Fields) (value T) {
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &value)
	return value
}

// OrNil makes null of a zero value, so that it is not sent.
func OrNil[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// Invalid blames an argument.
func Invalid(argument, format string, args ...any) error {
	return &engine.ArgumentError{Argument: argument, Err: fmt.Errorf(format, args...)}
}

// LosesData refuses an argument's value for want of allow_data_loss.
func LosesData(argument, format string, args ...any) error {
	return &engine.ArgumentError{Argument: argument, Err: fmt.Errorf(format+". If that is meant, set allow_data_loss = true", args...), LosesData: true}
}

// NotYet is the error for something missing that another resource may be about to make.
func NotYet(format string, args ...any) error { return &notYetError{fmt.Errorf(format, args...)} }

type notYetError struct{ error }

// IsNotYet reports whether the error came from NotYet.
func IsNotYet(err error) bool {
	_, ok := errors.AsType[*notYetError](err)
	return ok
}
