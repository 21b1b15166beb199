// Package manifest reads Kubernetes objects from HCL values, YAML text, files and URLs.
// It is strict, because an object that was silently skipped would be pruned from the cluster.
// Its errors give the location of a mistake and never quote a value.
package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Document is a Kubernetes object together with its location in the input.
type Document struct {
	Object *unstructured.Unstructured
	// Origin is a file and line, or an argument and index.
	Origin string
	// Filled holds the values in which a placeholder was filled in.
	Filled []any
}

// ErrNoObjects means that a source is empty, which is more likely a mistake than a wish to prune everything.
var ErrNoObjects = errors.New("there are no objects in it")

// FromValue reads an object, or a list of them, that was written in HCL. There, a null field is one that is not set.
func FromValue(name string, value any) ([]Document, error) {
	documents, err := FromParsedYAML(name, value)
	for i := range documents {
		documents[i].Object = object.WithoutNulls(documents[i].Object)
	}
	return documents, err
}

// FromParsedYAML is like FromValue for YAML that the caller has parsed. It keeps nulls, which are data in YAML.
func FromParsedYAML(name string, value any) ([]Document, error) {
	var c Collector
	err := c.Add(value, func(path ...any) string {
		origin := []byte(name)
		for _, step := range path {
			if index, ok := step.(int); ok {
				origin = fmt.Appendf(origin, "[%d]", index)
			} else {
				origin = fmt.Appendf(origin, ".%s", step)
			}
		}
		return string(origin)
	})
	return c.Documents, err
}

// Locator returns the location in the input of the value at a path of keys and indexes.
type Locator func(path ...any) string

func (l Locator) within(steps ...any) Locator {
	return func(path ...any) string { return l(slices.Concat(steps, path)...) }
}

// Collector collects the documents of one Terraform resource and enforces the limits on them.
type Collector struct {
	Documents []Document

	variables map[string]string
	budget    Budget
	// filled is Document.Filled for the YAML document that is being read.
	filled []any
}

// Add collects an object, or each item of a list.
func (c *Collector) Add(value any, at Locator) error {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		for i, item := range value {
			if err := c.Add(item, at.within(i)); err != nil {
				return err
			}
		}
		return nil
	case map[string]any:
		if IsList(value) {
			return c.Add(value["items"], at.within("items"))
		}
		if len(c.Documents) == object.MaxObjects {
			return fmt.Errorf("%s: %w", at(), object.ErrTooManyObjects)
		}
		if err := validateObject(value, at); err != nil {
			return err
		}
		document := Document{Object: &unstructured.Unstructured{Object: value}, Origin: at(), Filled: c.filled}
		c.Documents = append(c.Documents, document)
		return nil
	default:
		return fmt.Errorf("%s: this is %s, not a Kubernetes object. "+
			"Paths go in files, YAML text in yaml, and HCL objects in definition", at(), typeName(value))
	}
}

// IsList reports whether an object only wraps the objects in its items.
func IsList(value map[string]any) bool {
	if _, ok := value["items"]; !ok {
		return false
	}
	kind := object.String(value, "kind")
	hasName := object.String(value, "metadata", "name") != "" // A custom resource's kind may also end in List.
	return kind == "List" || (strings.HasSuffix(kind, "List") && !hasName)
}
