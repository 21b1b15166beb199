package manifest

import (
	"bytes"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
)

// FromYAML returns the objects in a YAML or JSON text, which must hold at least one.
// Unless variables is nil, it fills {{ placeholders }}. The name is used in errors.
func FromYAML(name, text string, variables map[string]string) ([]Document, error) {
	c := Collector{variables: variables}
	if err := c.AddYAML(name, []byte(text)); err != nil {
		return nil, err
	}
	if len(c.Documents) == 0 {
		return nil, fmt.Errorf("%s: %w", name, ErrNoObjects)
	}
	return c.Documents, nil
}

// Decode is like FromYAML, but it fills no placeholders and accepts a text with no objects.
func Decode(name, text string) ([]Document, error) {
	var c Collector
	err := c.AddYAML(name, []byte(text))
	return c.Documents, err
}

// DecodeValues reads YAML that is not a Kubernetes object, such as chart values or a patch.
// It returns one map for each document that is not empty.
func DecodeValues(name, text string) ([]map[string]any, error) {
	var c Collector
	var documents []map[string]any
	err := c.EachDocument(name, []byte(text), func(value any, at Locator) error {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			documents = append(documents, value)
		default:
			return fmt.Errorf("%s: this is %s, but must be a YAML map. To read a file, use file()",
				at(), typeName(value))
		}
		return nil
	})
	return documents, err
}

// AddYAML collects the objects in a YAML or JSON text.
func (c *Collector) AddYAML(name string, data []byte) error {
	return c.EachDocument(name, data, c.Add)
}

// EachDocument calls visit with the value of each YAML document in a text.
func (c *Collector) EachDocument(name string, data []byte, visit func(value any, at Locator) error) error {
	data, err := decodeText(name, data)
	if err != nil {
		return err
	}
	data = jsonAsYAML(data)
	converter := newConverter(name, &c.budget)
	if c.variables != nil {
		// A placeholder takes as much memory as a value.
		if err := c.budget.addValues(name, bytes.Count(data, []byte("{{"))); err != nil {
			return err
		}
		converter.template = newTemplate(c.variables)
		data = converter.template.mask(data)
	}
	return c.budget.parse(name, data, func(root *yaml.Node) error {
		value, err := converter.convert(root)
		if err != nil {
			return err
		}
		c.filled = converter.filled
		return visit(value, func(path ...any) string { return converter.origin(nodeAt(root, path)) })
	})
}

// nodeAt follows a path of keys and indexes. If the path leads through an alias or a merge key,
// it returns the last node that it reached.
func nodeAt(node *yaml.Node, path []any) *yaml.Node {
	for _, step := range path {
		child := childAt(node, step)
		if child == nil {
			break
		}
		node = child
	}
	return node
}

func childAt(node *yaml.Node, step any) *yaml.Node {
	switch node.Kind {
	case yaml.SequenceNode:
		if index, ok := step.(int); ok && index < len(node.Content) {
			return node.Content[index]
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if step == pair[0].Value {
				return pair[1]
			}
		}
	}
	return nil
}
