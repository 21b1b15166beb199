package manifest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// validateObject checks the rules that hold in every cluster, so that a mistake is reported with its line.
func validateObject(value map[string]any, at Locator) error {
	if err := checkRequiredFields(value, at); err != nil {
		return err
	}
	if err := checkStringFields(value, at); err != nil {
		return err
	}
	if err := checkSecretData(value, at); err != nil {
		return err
	}
	return checkIdentity(value, at)
}

func checkRequiredFields(value map[string]any, at Locator) error {
	if object.Field(value, "metadata", "name") == nil && object.Field(value, "metadata", "generateName") != nil {
		return fmt.Errorf("%s: the object needs metadata.name: a name from generateName cannot be planned", at())
	}
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		found := object.Field(value, path...)
		if found == nil || found == "" {
			return fmt.Errorf("%s: the object has no %s", at(), strings.Join(path, "."))
		}
	}
	return nil
}

// checkStringFields catches the most common mistake in YAML: an unquoted number or yes/no in a string field.
func checkStringFields(value map[string]any, at Locator) error {
	fields := [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}}
	stringMaps := [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}
	kind := value["kind"]
	if value["apiVersion"] == "v1" && (kind == "ConfigMap" || kind == "Secret") {
		stringMaps = append(stringMaps, []string{"data"}, []string{"stringData"}, []string{"binaryData"})
	}
	for _, path := range stringMaps {
		found := object.Field(value, path...)
		if found != nil && object.Map(value, path...) == nil {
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

func checkSecretData(value map[string]any, at Locator) error {
	if value["apiVersion"] != "v1" || value["kind"] != "Secret" {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(object.Map(value, "data"))) {
		if _, err := base64.StdEncoding.DecodeString(object.String(value, "data", key)); err != nil {
			return fmt.Errorf("%s: data.%s is not base64: plain text goes in stringData", at("data", key), key)
		}
	}
	return nil
}

var (
	apiVersionPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*/)?[a-z][a-z0-9-]*$`)
	kindPattern       = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
)

// checkIdentity checks the fields that become part of the object's URL.
func checkIdentity(value map[string]any, at Locator) error {
	if !apiVersionPattern.MatchString(object.String(value, "apiVersion")) {
		return fmt.Errorf("%s: apiVersion must be a version or group/version, such as v1 or apps/v1", at("apiVersion"))
	}
	if !kindPattern.MatchString(object.String(value, "kind")) {
		return fmt.Errorf("%s: kind must be one word, such as Deployment", at("kind"))
	}
	for _, field := range []string{"name", "namespace"} {
		problems := content.IsPathSegmentName(object.String(value, "metadata", field))
		if len(problems) > 0 {
			return fmt.Errorf("%s: metadata.%s %s", at("metadata", field), field, problems[0])
		}
	}
	return nil
}

func wrongType(at Locator, path []string, found any, want string) error {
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
