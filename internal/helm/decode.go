package helm

import (
	"cmp"
	"fmt"

	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// decode parses YAML as leniently as Helm does, because a user cannot fix a published chart's duplicate keys.
func decode(name, text string) (documents []manifest.Document, _ error) {
	if err := checkDocuments(new(manifest.Budget), name, text); err != nil {
		return nil, err
	}
	texts, splitErr := rendered.Split(text)
	for _, text := range texts {
		name = cmp.Or(rendered.Source(text), name) // Helm may write one comment for several documents.
		var value any
		if kyaml.Unmarshal([]byte(text), &value) != nil {
			return nil, invalidYAMLError(name)
		}
		found, err := manifest.FromParsedYAML(name, value)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
		if len(documents) > object.MaxObjects {
			return nil, object.ErrTooManyObjects
		}
	}
	if splitErr != nil {
		return nil, invalidYAMLError(name)
	}
	return documents, nil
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
	documents, _ := rendered.Split(text) // decode reports the error.
	for _, document := range documents {
		name = cmp.Or(rendered.Source(document), name)
		if err := budget.Check(name, []byte(document)); err != nil {
			return err
		}
	}
	return nil
}
