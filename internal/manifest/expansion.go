package manifest

import (
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const (
	bytesPerCollection = 16 // Even an empty map or list takes memory.
	bytesPerSeparator  = 2
)

// expandedSize is the size of a node with its aliases and placeholders expanded.
type expandedSize struct{ bytes, depth int }

// charge adds a document's expanded size to the budget, without expanding it.
func (c *converter) charge(root *yaml.Node) error {
	size, err := c.measure(root, 0)
	if err != nil {
		return err
	}
	c.budget.expandedBytes += size.bytes
	if c.budget.expandedBytes > object.MaxBytes {
		return c.errorAt(root, fmt.Errorf("the documents together are %w", object.ErrTooLarge))
	}
	return nil
}

// measure returns a node's expanded size, or an error if it is over a limit. It walks each anchor only once.
func (c *converter) measure(node *yaml.Node, depth int) (expandedSize, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	size, measured := c.anchorSizes[node]
	if !measured {
		size = c.sizeWithoutChildren(node)
	}
	if depth+size.depth > object.MaxDepth { // This also stops at an anchor that contains itself.
		return size, c.errorAt(node, object.ErrTooDeep)
	}
	if measured {
		return size, nil
	}
	for _, child := range node.Content {
		childSize, err := c.measure(child, depth+1)
		if err != nil {
			return size, err
		}
		size.bytes += childSize.bytes + bytesPerSeparator
		size.depth = max(size.depth, childSize.depth+1)
		if size.bytes > object.MaxBytes {
			return size, c.errorAt(child, fmt.Errorf("once expanded, the document is %w", object.ErrTooLarge))
		}
	}
	if node.Anchor != "" {
		c.anchorSizes[node] = size
	}
	return size, nil
}

func (c *converter) sizeWithoutChildren(node *yaml.Node) expandedSize {
	if node.Kind == yaml.ScalarNode {
		return expandedSize{bytes: c.template.filledLength(node.Value)}
	}
	return expandedSize{bytes: bytesPerCollection, depth: 1}
}
