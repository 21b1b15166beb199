// Package manifest reads Kubernetes objects from values, YAML text, files, URLs and
// kustomizations. It is strict: an object that went missing without a word would be pruned.
// Its errors say where the fault is and never quote a value.
package manifest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Document is one object and the place where it is written.
type Document struct {
	Object *unstructured.Unstructured
	// Origin is a file and line, or an argument and index.
	Origin string
}

var errNoObjects = errors.New("there are no objects in it")

// FromValue reads an object, or a list of them, that was written in HCL.
func FromValue(name string, value any) ([]Document, error) {
	var c collector
	err := c.add(value, func(path ...any) string {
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
	return c.documents, err
}

// locator says where the value at a path of keys and indexes is written.
type locator func(path ...any) string

func (l locator) within(steps ...any) locator {
	return func(path ...any) string { return l(slices.Concat(steps, path)...) }
}

// collector gathers the documents of one resource, within the limits.
type collector struct {
	documents []Document
	variables map[string]string
	budget    Budget
}

func (c *collector) add(value any, at locator) error {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		for i, item := range value {
			if err := c.add(item, at.within(i)); err != nil {
				return err
			}
		}
		return nil
	case map[string]any:
		if isList(value) {
			return c.add(value["items"], at.within("items"))
		}
		if len(c.documents) == object.MaxObjects {
			return fmt.Errorf("%s: %w", at(), object.ErrTooMany)
		}
		if err := checkObject(value, at); err != nil {
			return err
		}
		c.documents = append(c.documents, Document{Object: &unstructured.Unstructured{Object: value}, Origin: at()})
		return nil
	default:
		return fmt.Errorf("%s: this is %s, not a Kubernetes object. Paths go in files, YAML text in yaml, and HCL objects in definition",
			at(), typeName(value))
	}
}

func isList(value map[string]any) bool {
	_, hasItems := value["items"]
	kind := object.Text(value, "kind")
	return hasItems && (kind == "List" || strings.HasSuffix(kind, "List") && object.Text(value, "metadata", "name") == "")
}

var (
	apiVersionPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*/)?[a-z][a-z0-9-]*$`)
	kindPattern       = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
)

func checkObject(value map[string]any, at locator) error {
	if object.Field(value, "metadata", "name") == nil && object.Field(value, "metadata", "generateName") != nil {
		return fmt.Errorf("%s: the object needs metadata.name: a generated name could not be planned", at())
	}
	for _, field := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		if found := object.Field(value, field...); found == nil || found == "" {
			return fmt.Errorf("%s: the object has no %s", at(), strings.Join(field, "."))
		}
	}
	if err := checkTexts(value, at); err != nil {
		return err
	}
	if value["apiVersion"] == "v1" && value["kind"] == "Secret" {
		for _, key := range slices.Sorted(maps.Keys(object.Map(value, "data"))) {
			if _, err := base64.StdEncoding.DecodeString(object.Text(value, "data", key)); err != nil {
				return fmt.Errorf("%s: data.%s is not base64: plain text goes in stringData", at("data", key), key)
			}
		}
	}
	if !apiVersionPattern.MatchString(object.Text(value, "apiVersion")) {
		return fmt.Errorf("%s: apiVersion must be a version or group/version, such as v1 or apps/v1", at("apiVersion"))
	}
	if !kindPattern.MatchString(object.Text(value, "kind")) {
		return fmt.Errorf("%s: kind must be one word, such as Deployment", at("kind"))
	}
	for _, field := range []string{"name", "namespace"} {
		if problems := content.IsPathSegmentName(object.Text(value, "metadata", field)); len(problems) > 0 {
			return fmt.Errorf("%s: metadata.%s %s", at("metadata", field), field, problems[0])
		}
	}
	return nil
}

// checkTexts finds the commonest slip in YAML, a number or yes/no where text is meant, in the
// fields that are text in every cluster.
func checkTexts(value map[string]any, at locator) error {
	fields := [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}}
	textMaps := [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}
	if kind := value["kind"]; value["apiVersion"] == "v1" && (kind == "ConfigMap" || kind == "Secret") {
		textMaps = append(textMaps, []string{"data"}, []string{"stringData"}, []string{"binaryData"})
	}
	for _, path := range textMaps {
		if found := object.Field(value, path...); found != nil && object.Map(value, path...) == nil {
			return wrongType(at, path, found, "a map")
		}
		for _, key := range slices.Sorted(maps.Keys(object.Map(value, path...))) {
			fields = append(fields, append(slices.Clone(path), key))
		}
	}
	for _, path := range fields {
		switch found := object.Field(value, path...).(type) {
		case nil, string:
		default:
			return wrongType(at, path, found, "text: put it in quotes")
		}
	}
	return nil
}

func wrongType(at locator, path []string, found any, want string) error {
	steps := make([]any, len(path))
	for i, key := range path {
		steps[i] = key
	}
	return fmt.Errorf("%s: %s is %s, but must be %s", at(steps...), strings.Join(path, "."), typeName(found), want)
}

func typeName(value any) string {
	switch value.(type) {
	case string:
		return "text"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	default:
		return "a number"
	}
}
