package helm

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

var sourceComment = regexp.MustCompile(`(?m)^# Source: (.+)$`)

// decode reads YAML as leniently as Helm does: a user cannot mend a published chart's repeated keys.
func decode(name, text string) (documents []manifest.Document, err error) {
	if err := checkDocuments(new(manifest.Budget), name, text); err != nil {
		return nil, err
	}
	for reader := kyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text))); len(documents) <= object.MaxObjects; {
		data, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if source := sourceComment.FindSubmatch(data); source != nil {
			name = string(source[1])
		}
		var value any
		if err != nil || kyaml.Unmarshal(data, &value) != nil { // Their errors may quote values.
			return nil, fmt.Errorf("%s: it does not render to valid YAML", name)
		}
		found, err := manifest.FromValue(name, withoutRepeatedEnv(value))
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	return nil, object.ErrTooMany
}

// checkDocuments holds a text to the limits one document at a time, as Helm splits it. A check of
// the whole would stop at the first document that only Helm's parser accepts.
func checkDocuments(budget *manifest.Budget, name, text string) error {
	if len(text) > object.MaxBytes {
		return fmt.Errorf("%s: its size is %w", name, object.ErrTooLarge)
	}
	reader := kyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for data, err := reader.Read(); err == nil; data, err = reader.Read() { // decode reports other errors.
		if source := sourceComment.FindSubmatch(data); source != nil {
			name = string(source[1])
		}
		if err := budget.Check(name, data); err != nil {
			return err
		}
	}
	return nil
}

// withoutRepeatedEnv gives each of a container's variables its last value, as the kubelet would.
// Charts override a variable by repeating it, which server-side apply refuses.
func withoutRepeatedEnv(value any) any {
	fields, _ := value.(map[string]any)
	for _, field := range fields {
		withoutRepeatedEnv(field)
	}
	for _, container := range slices.Concat(object.Maps(fields, "containers"), object.Maps(fields, "initContainers")) {
		var env []any
		for _, variable := range object.Maps(container, "env") {
			env = withVariable(env, variable)
		}
		if len(env) < len(object.Maps(container, "env")) {
			container["env"] = env
		}
	}
	return value
}

// withVariable minds that $(NAME) stands for the value of an earlier entry.
func withVariable(env []any, variable map[string]any) []any {
	name, value := object.Text(variable, "name"), object.Text(variable, "value")
	i := slices.IndexFunc(env, func(other any) bool { return other.(map[string]any)["name"] == name })
	switch {
	case i < 0:
		return append(env, variable)
	case strings.Contains(value, "$("):
		variable["value"] = strings.ReplaceAll(value, "$("+name+")", object.Text(env[i].(map[string]any), "value"))
		return append(slices.Delete(env, i, i+1), variable)
	default:
		return slices.Replace(env, i, i+1, any(variable))
	}
}
