package helm

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

var sourceComment = regexp.MustCompile(`(?m)^# Source: (.+)$`)

// decode parses YAML as leniently as Helm does, because a user cannot fix a published chart's duplicate keys.
func decode(name, text string) (documents []manifest.Document, err error) {
	if err := checkDocuments(new(manifest.Budget), name, text); err != nil {
		return nil, err
	}
	reader := kyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for len(documents) <= object.MaxObjects {
		data, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		name = sourceOf(data, name)
		var value any
		if err != nil || kyaml.Unmarshal(data, &value) != nil {
			return nil, invalidYAMLError(name)
		}
		found, err := manifest.FromParsedYAML(name, value)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	return nil, object.ErrTooManyObjects
}

// sourceOf returns the template that a document was rendered from. Helm may write one "# Source:" comment for
// several documents, so the default is the previous document's template.
func sourceOf(document []byte, previous string) string {
	if source := sourceComment.FindSubmatch(document); source != nil {
		return string(source[1])
	}
	return previous
}

// invalidYAMLError leaves out the parser's error, which may quote a secret.
func invalidYAMLError(template string) error {
	return fmt.Errorf("%s: it does not render to valid YAML. Run `helm template --debug` to see its output", template)
}

// checkDocuments checks the size limits one document at a time, split as Helm splits them. A check of the
// whole text would stop at the first document that only Helm's parser accepts.
func checkDocuments(budget *manifest.Budget, name, text string) error {
	if len(text) > object.MaxBytes {
		return fmt.Errorf("%s: its size is %w", name, object.ErrTooLarge)
	}
	reader := kyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for data, err := reader.Read(); err == nil; data, err = reader.Read() { // decode reports other errors.
		name = sourceOf(data, name)
		if err := budget.Check(name, data); err != nil {
			return err
		}
	}
	return nil
}
