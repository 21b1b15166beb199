package manifest

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Budget applies the input limits to several YAML texts together. The zero value is ready to use.
type Budget struct {
	// expandedBytes is the size of the documents so far, with aliases and placeholders expanded.
	expandedBytes int
	// values is the number of keys, values and placeholders so far.
	values int
}

// Check returns an error if a text takes the budget over a limit. Call it before passing the text to
// a library that has no limits. It ignores syntax errors, which that library will report.
func (b *Budget) Check(name string, data []byte) error {
	data, err := decodeText(name, data)
	if err == nil {
		converter := newConverter(name, b)
		err = b.parse(name, data, converter.charge)
	}
	if err == nil || errors.Is(err, object.ErrLimit) {
		return err
	}
	// The library may parse a text that this package's parser rejects, so add an estimate of the text's values to the
	// budget.
	return b.addValues(name, countIndicators(data))
}

// parse calls visit with the root node of each document. It never builds a tree that is too large for memory.
func (b *Budget) parse(name string, data []byte, visit func(root *yaml.Node) error) error {
	if err := trialParseIfDense(name, data); err != nil {
		return err
	}
	return parseDocuments(name, data, func(root *yaml.Node) error {
		if err := b.addValues(name, countValues(root)); err != nil {
			return err
		}
		return visit(root)
	})
}

func (b *Budget) addValues(name string, count int) error {
	b.values += count
	if b.values > object.MaxValues {
		return fmt.Errorf("%s: %w", name, object.ErrTooManyValues)
	}
	return nil
}

// countValues returns the number of leaves in a tree: scalars, aliases and empty collections.
func countValues(node *yaml.Node) int {
	count := 0
	for _, child := range node.Content {
		count += countValues(child)
	}
	return max(count, 1)
}

// MaxSize is an upper bound on what YAML texts without aliases take of a Budget. It needs no parser.
type MaxSize struct{ bytes, values int }

// Add adds a text.
func (s *MaxSize) Add(data []byte) {
	values := maxNodesPerIndicator*countIndicators(data) + 1
	s.values += values
	// An escape of two bytes, such as \L, may stand for three.
	s.bytes += 2*len(data) + values*(bytesPerCollection+bytesPerSeparator)
}

// IsWithinLimits reports whether a Budget is sure to accept the texts, unless they are too deep.
func (s MaxSize) IsWithinLimits() bool {
	return s.values <= object.MaxValues && s.bytes <= object.MaxBytes
}
