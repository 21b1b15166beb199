package manifest

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// converter turns YAML nodes into JSON values as kubectl would, except that a key is always the
// text that was written, and may be written only once.
type converter struct {
	name     string
	template *template
	expanded *int
	sizes    map[*yaml.Node]extent
}

// extent is what a node comes to once its aliases are written out.
type extent struct{ bytes, depth int }

func (c *converter) origin(node *yaml.Node) string { return fmt.Sprintf("%s:%d", c.name, node.Line) }

func (c *converter) fail(node *yaml.Node, err error) error {
	return fmt.Errorf("%s: %w", c.origin(node), err)
}

func (c *converter) convert(root *yaml.Node) (any, error) {
	if err := c.charge(root); err != nil {
		return nil, err
	}
	return c.value(root)
}

// charge adds a document to those before it.
func (c *converter) charge(root *yaml.Node) error {
	size, err := c.measure(root, 0)
	if err != nil {
		return err
	}
	if *c.expanded += size.bytes; *c.expanded > object.MaxBytes {
		return c.fail(root, fmt.Errorf("the documents together are %w", object.ErrTooLarge))
	}
	return nil
}

// measure checks the limits before anything is expanded. It visits each anchor once.
func (c *converter) measure(node *yaml.Node, depth int) (extent, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	const bytesPerCollection = 16 // Even an empty one takes memory.
	size, measured := c.sizes[node]
	if !measured && node.Kind == yaml.ScalarNode {
		size.bytes = c.template.filledLength(node.Value)
	} else if !measured {
		size = extent{bytesPerCollection, 1}
	}
	if depth+size.depth > object.MaxDepth { // This also ends an anchor that contains itself.
		return size, c.fail(node, object.ErrTooDeep)
	}
	if measured {
		return size, nil
	}
	for _, child := range node.Content {
		childSize, err := c.measure(child, depth+1)
		if err != nil {
			return size, err
		}
		size = extent{size.bytes + childSize.bytes + 2, max(size.depth, childSize.depth+1)}
		if size.bytes > object.MaxBytes {
			return size, c.fail(child, fmt.Errorf("once expanded, the document is %w", object.ErrTooLarge))
		}
	}
	if node.Anchor != "" {
		if c.sizes == nil {
			c.sizes = map[*yaml.Node]extent{}
		}
		c.sizes[node] = size
	}
	return size, nil
}

var standardTags = []string{"!!map", "!!seq", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp", "!!merge", "!!value"}

func (c *converter) value(node *yaml.Node) (any, error) {
	// Dropping the tag would silently empty a password such as !secret.
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, node.Tag) {
		return nil, c.fail(node, errors.New("a value has a YAML tag that Kubernetes does not know: quote text that starts with an exclamation mark"))
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias)
	case yaml.MappingNode:
		return c.mapping(node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = c.value(child); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		value, err := c.scalar(node)
		if err != nil {
			return nil, c.fail(node, err)
		}
		return value, nil
	}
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
			return nil, c.fail(pair[0], err)
		}
		if _, repeated := fields[key]; repeated {
			return nil, c.fail(pair[0], repeatedKey(key))
		}
		if fields[key], err = c.value(pair[1]); err != nil {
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

func repeatedKey(key string) error {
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
		return "", errors.New("a key is a map or a list. If this is a {{ placeholder }}, it needs a plain name and template_variables")
	}
	return c.template.fill(node.Value)
}

// merge adds the keys of a << that are not set yet.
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
			return c.fail(node, errors.New("<< needs a map or a list of maps"))
		}
		for key, field := range merged {
			if _, set := fields[key]; !set {
				fields[key] = field
			}
		}
	}
	return nil
}

// yaml11Booleans are text in YAML 1.2, but booleans to kubectl, and published manifests use them.
var yaml11Booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (c *converter) scalar(node *yaml.Node) (any, error) {
	plain := node.Style == 0
	if c.template.holdsPlaceholder(node.Value) {
		text, err := c.template.fill(node.Value)
		if plain {
			return typed(text), err
		}
		return text, err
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
	if node.Decode(&value) != nil {
		return nil, fmt.Errorf("the value is not a %s", node.Tag)
	}
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, errors.New("JSON has no such number: quote it if it is text")
		}
		if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return int64(number), nil
		}
	}
	return value, nil
}
