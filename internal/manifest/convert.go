package manifest

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"go.yaml.in/yaml/v4"
)

// converter turns YAML nodes into JSON values as kubectl does, with two differences:
// a key is always a string as written, and a duplicate key is an error.
type converter struct {
	name        string
	template    *template
	budget      *Budget
	anchorSizes map[*yaml.Node]expandedSize
	// filled holds the values of the current document that had a placeholder.
	filled []any
}

func newConverter(name string, budget *Budget) *converter {
	return &converter{name: name, budget: budget, anchorSizes: map[*yaml.Node]expandedSize{}}
}

func (c *converter) origin(node *yaml.Node) string { return fmt.Sprintf("%s:%d", c.name, node.Line) }

func (c *converter) errorAt(node *yaml.Node, err error) error {
	return fmt.Errorf("%s: %w", c.origin(node), err)
}

func (c *converter) convert(root *yaml.Node) (any, error) {
	c.filled = nil
	if err := c.charge(root); err != nil {
		return nil, err
	}
	return c.value(root)
}

var standardTags = []string{
	"!!map", "!!seq", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp", "!!merge", "!!value",
}

var (
	errUnknownTag = errors.New(
		"a value has a YAML tag that Kubernetes does not know: quote text that starts with an exclamation mark")
	errComplexKey = errors.New(
		"a key is a map or a list. If this is a {{ placeholder }}, it needs a plain name and template_variables")
)

func (c *converter) value(node *yaml.Node) (any, error) {
	// Ignoring the tag would silently turn a password such as !secret into an empty value.
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, node.Tag) {
		return nil, c.errorAt(node, errUnknownTag)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias)
	case yaml.MappingNode:
		return c.mapping(node)
	case yaml.SequenceNode:
		return c.sequence(node)
	default:
		value, err := c.scalar(node)
		if err != nil {
			return nil, c.errorAt(node, err)
		}
		return value, nil
	}
}

func (c *converter) sequence(node *yaml.Node) ([]any, error) {
	items := make([]any, len(node.Content))
	for i, child := range node.Content {
		item, err := c.value(child)
		if err != nil {
			return nil, err
		}
		items[i] = item
	}
	return items, nil
}

func (c *converter) mapping(node *yaml.Node) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	var merges []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			merges = append(merges, pair[1])
			continue
		}
		key, err := c.key(pair[0])
		if err != nil {
			return nil, c.errorAt(pair[0], err)
		}
		if _, duplicate := fields[key]; duplicate {
			return nil, c.errorAt(pair[0], duplicateKeyError(key))
		}
		fields[key], err = c.value(pair[1])
		if err != nil {
			return nil, err
		}
	}
	for _, merge := range merges {
		if err := c.merge(fields, merge); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func duplicateKeyError(key string) error {
	if key == "apiVersion" || key == "kind" {
		return fmt.Errorf("duplicate key %q: is a --- missing between two documents?", key)
	}
	return fmt.Errorf("duplicate key %q", key)
}

func (c *converter) key(node *yaml.Node) (string, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind != yaml.ScalarNode {
		return "", errComplexKey
	}
	return c.template.fill(node.Value)
}

// merge applies a YAML merge key (<<). Fields that are already set keep their values.
func (c *converter) merge(fields map[string]any, node *yaml.Node) error {
	value, err := c.value(node)
	if err != nil {
		return err
	}
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	for _, source := range sources {
		merged, ok := source.(map[string]any)
		if !ok {
			return c.errorAt(node, errors.New("<< needs a map or a list of maps"))
		}
		for key, field := range merged {
			if _, set := fields[key]; !set {
				fields[key] = field
			}
		}
	}
	return nil
}

// yaml11Booleans are strings in YAML 1.2, but kubectl reads them as booleans and published manifests rely on that.
var yaml11Booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (c *converter) scalar(node *yaml.Node) (any, error) {
	plain := node.Style == 0
	if c.template.hasPlaceholder(node.Value) {
		text, err := c.template.fill(node.Value)
		var value any = text
		if plain {
			value = inferType(text)
		}
		c.filled = append(c.filled, value)
		return value, err
	}
	switch node.Tag {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
		return decodeScalar(node)
	}
	if boolean, ok := yaml11Booleans[node.Value]; ok && plain {
		return boolean, nil
	}
	return node.Value, nil
}

func decodeScalar(node *yaml.Node) (any, error) {
	var value any
	if err := node.Decode(&value); err != nil { // The error would quote the value.
		return nil, fmt.Errorf("the value is not a %s", node.Tag)
	}
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, errors.New("JSON cannot represent infinity or NaN: quote the value if it is text")
		}
		if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return int64(number), nil
		}
	}
	return value, nil
}
