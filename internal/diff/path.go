package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Path locates a field, starting from the root of an object. Its methods never modify it.
//
//	diff.NewPath("spec", "containers").Named("web").Child("image")
type Path []Step

// Step is an element of a Path: a Field, a KeyedItem, an Index or an UnknownItem.
type Step interface {
	jsonPath() string
}

// Field selects a key of a map.
type Field string

// KeyedItem selects the list item whose field Key has the given Value.
type KeyedItem struct {
	Key   string
	Value any
}

// Index selects a list item by its position.
type Index int

// UnknownItem stands for a list item that has no position, because it was removed, and no key that may be shown.
type UnknownItem struct{}

func (f Field) jsonPath() string     { return object.KeyPath(string(f)) }
func (k KeyedItem) jsonPath() string { return fmt.Sprintf("[?(@.%s==%#v)]", k.Key, k.Value) }
func (i Index) jsonPath() string     { return fmt.Sprintf("[%d]", i) }
func (UnknownItem) jsonPath() string { return "[*]" }

// NewPath returns the path through the given nested fields.
func NewPath(fields ...string) Path {
	path := make(Path, len(fields))
	for i, name := range fields {
		path[i] = Field(name)
	}
	return path
}

// Append returns the path extended by the given steps.
func (p Path) Append(steps ...Step) Path {
	return slices.Concat(p, steps)
}

// Child returns the path extended by the given nested fields.
func (p Path) Child(fields ...string) Path {
	return p.Append(NewPath(fields...)...)
}

// Named returns the path extended by the list item with the given name.
func (p Path) Named(name string) Path {
	return p.Append(KeyedItem{Key: "name", Value: name})
}

// HasPrefix reports whether the path starts with the given nested fields.
func (p Path) HasPrefix(fields ...string) bool {
	return len(p) >= len(fields) && slices.Equal(p[:len(fields)], NewPath(fields...))
}

// String returns the path in kubectl's JSONPath syntax, such as .spec.containers[?(@.name=="web")].image.
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString(step.jsonPath())
	}
	return text.String()
}

// SingleQuoted is like String, but avoids double quotes and backslashes, which Terraform would print escaped.
func (p Path) SingleQuoted() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString(singleQuoted(step))
	}
	return text.String()
}

func singleQuoted(step Step) string {
	const needsEscape = `'"\`
	switch step := step.(type) {
	case Field:
		if step.jsonPath() != "."+string(step) && !strings.ContainsAny(string(step), needsEscape) {
			return "['" + string(step) + "']"
		}
	case KeyedItem:
		if text, ok := step.Value.(string); ok && !strings.ContainsAny(text, needsEscape) {
			return fmt.Sprintf("[?(@.%s=='%s')]", step.Key, text)
		}
	}
	return step.jsonPath()
}

// LastField returns the name of the field that the path ends in, or "" if it ends in a list item.
func (p Path) LastField() string {
	if len(p) == 0 {
		return ""
	}
	name, _ := p[len(p)-1].(Field)
	return string(name)
}
