package rendered

import (
	"cmp"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// Decoder parses manifests. It remembers each text and each document, because the renders of one chart have most in
// common, and parsing takes longer than rendering. A nil Decoder remembers nothing.
type Decoder struct {
	// texts holds the result of Split for each text that is within the limits.
	texts sync.Map
	// documents holds a function that returns the parsed document.
	documents sync.Map
}

// NewDecoder returns an empty Decoder.
func NewDecoder() *Decoder { return &Decoder{} }

// Decode parses YAML as leniently as Helm does, because a user cannot fix a published chart's duplicate keys.
func (d *Decoder) Decode(name, text string) (documents []manifest.Document, _ error) {
	d = cmp.Or(d, NewDecoder())
	parts, err := d.split(name, text)
	if err != nil {
		return nil, err
	}
	_ = parallel.Each(parts.documents, func(document string) error { // The loop below reports the errors in order.
		_, err := d.parse(document)
		return err
	})
	for _, document := range parts.documents {
		name = cmp.Or(Source(document), name) // Helm may write one comment for several documents.
		value, err := d.parse(document)
		if err != nil {
			return nil, parseError(name, document)
		}
		found, err := manifest.FromParsedYAML(name, runtime.DeepCopyJSONValue(value))
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
		if len(documents) > object.MaxObjects {
			return nil, object.ErrTooManyObjects
		}
	}
	if parts.err != nil {
		return nil, InvalidYAMLError(name)
	}
	return documents, nil
}

// splitText is the result of Split.
type splitText struct {
	documents []string
	err       error
}

// split fails if the text is too large to parse.
func (d *Decoder) split(name, text string) (parts splitText, _ error) {
	if known, found := d.texts.Load(text); found {
		return known.(splitText), nil
	}
	if !AreSmall(text) {
		if err := CheckDocuments(new(manifest.Budget), name, text); err != nil {
			return parts, err
		}
	}
	parts.documents, parts.err = Split(text)
	d.texts.Store(text, parts)
	return parts, nil
}

// parse returns a value that must not be modified.
func (d *Decoder) parse(document string) (any, error) {
	once, _ := d.documents.LoadOrStore(document, sync.OnceValues(func() (any, error) { return parse(document) }))
	return once.(func() (any, error))()
}

func parse(document string) (value any, err error) {
	err = kyaml.Unmarshal([]byte(document), &value)
	if isDeeperThan(object.MaxDepth, value) {
		return nil, object.ErrTooDeep
	}
	return value, err
}

// Parse parses one document. It checks the depth, but leaves the size to the caller.
func Parse(name, document string) (any, error) {
	value, err := parse(document)
	if err != nil {
		return nil, parseError(name, document)
	}
	return value, nil
}

// parseError says where a document exceeds a limit, if that is why it cannot be parsed.
func parseError(name, document string) error {
	return cmp.Or(CheckDocuments(new(manifest.Budget), name, document), InvalidYAMLError(name))
}

// InvalidYAMLError leaves out the parser's error, which may quote a secret.
func InvalidYAMLError(template string) error {
	return fmt.Errorf("%s: it does not render to valid YAML. Run `helm template --debug` to see its output", template)
}
