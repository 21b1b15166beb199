package rendered

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Decoder parses manifests. It remembers each document, because the renders of one chart have most in common, and
// parsing takes longer than rendering. A nil Decoder remembers nothing.
type Decoder struct {
	parsed sync.Map
}

// NewDecoder returns an empty Decoder.
func NewDecoder() *Decoder { return &Decoder{} }

// Decode parses YAML as leniently as Helm does, because a user cannot fix a published chart's duplicate keys.
func (d *Decoder) Decode(name, text string) (documents []manifest.Document, _ error) {
	if len(text) > object.MaxBytes {
		return nil, fmt.Errorf("%s: its size is %w", name, object.ErrTooLarge)
	}
	texts, splitErr := Split(text)
	if err := checkEach(new(manifest.Budget), name, slices.DeleteFunc(slices.Clone(texts), d.has)); err != nil {
		return nil, err
	}
	for _, text := range texts {
		name = cmp.Or(Source(text), name) // Helm may write one comment for several documents.
		value, err := d.parse(text)
		if err != nil {
			return nil, InvalidYAMLError(name)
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
		return nil, InvalidYAMLError(name)
	}
	return documents, nil
}

func (d *Decoder) lookUp(document string) (value any, found bool) {
	if d == nil {
		return nil, false
	}
	return d.parsed.Load(document)
}

func (d *Decoder) has(document string) bool {
	_, found := d.lookUp(document)
	return found
}

func (d *Decoder) parse(document string) (value any, err error) {
	if parsed, found := d.lookUp(document); found {
		return runtime.DeepCopyJSONValue(parsed), nil
	}
	err = kyaml.Unmarshal([]byte(document), &value)
	if err == nil && d != nil {
		d.parsed.Store(document, runtime.DeepCopyJSONValue(value))
	}
	return value, err
}

// InvalidYAMLError leaves out the parser's error, which may quote a secret.
func InvalidYAMLError(template string) error {
	return fmt.Errorf("%s: it does not render to valid YAML. Run `helm template --debug` to see its output", template)
}

// CheckDocuments checks the size limits one document at a time, split as Helm splits them. A check of the
// whole text would stop at the first document that only Helm's parser accepts.
func CheckDocuments(budget *manifest.Budget, name, text string) error {
	if len(text) > object.MaxBytes {
		return fmt.Errorf("%s: its size is %w", name, object.ErrTooLarge)
	}
	documents, _ := Split(text) // Decode reports the error.
	return checkEach(budget, name, documents)
}

func checkEach(budget *manifest.Budget, name string, documents []string) error {
	for _, document := range documents {
		name = cmp.Or(Source(document), name)
		if err := budget.Check(name, []byte(document)); err != nil {
			return err
		}
	}
	return nil
}
