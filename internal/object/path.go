package object

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/client-go/util/jsonpath"
)

// Path selects fields of an object. Its syntax is kubectl's JSONPath without the braces.
type Path struct {
	text     string
	template string
	nodes    []jsonpath.Node
}

var (
	quotedKey   = regexp.MustCompile(`\[(?:'[^']*'|"[^"]*")\]`)
	specialChar = regexp.MustCompile(`[.,\[\]$@{}\s*]`)
)

// ParsePath parses a path. It reads a quoted key such as ['example.com/a'] as one key, unlike kubectl,
// which splits it at the dot and silently finds nothing.
func ParsePath(text string) (Path, error) {
	escaped := quotedKey.ReplaceAllStringFunc(text, func(key string) string {
		return KeyPath(strings.ReplaceAll(key[2:len(key)-2], `\`, ""))
	})
	path := Path{text: text, template: "{" + escaped + "}"}
	if err := path.parse(); err != nil {
		return Path{}, fmt.Errorf("%q is not a path such as .spec.ports[0].nodePort: %w", text, err)
	}
	return path, nil
}

// MustParsePath is like ParsePath but panics on an error. Use it for constant paths.
func MustParsePath(text string) Path {
	path, err := ParsePath(text)
	if err != nil {
		panic(err)
	}
	return path
}

func (p *Path) parse() error {
	if !strings.HasPrefix(p.template, "{.") {
		return errors.New("it must start with a dot and must not be in braces")
	}
	parser, err := jsonpath.Parse("path", p.template)
	if err != nil {
		return err
	}
	list, ok := parser.Root.Nodes[0].(*jsonpath.ListNode)
	if !ok || len(parser.Root.Nodes) > 1 {
		return errors.New("it must not contain braces")
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *jsonpath.FieldNode:
			if node.Value == "" {
				return errors.New("a dot must be followed by a field name")
			}
		case *jsonpath.FilterNode:
			if err := checkFilter(node); err != nil {
				return err
			}
		case *jsonpath.ArrayNode, *jsonpath.WildcardNode, *jsonpath.RecursiveNode, *jsonpath.UnionNode:
		default:
			return errors.New("there is unexpected text after a field name")
		}
	}
	p.nodes = list.Nodes
	return nil
}

// checkFilter rejects filters that the jsonpath package parses but that can never match.
func checkFilter(filter *jsonpath.FilterNode) error {
	switch filter.Operator {
	case "==", "!=", "<", ">", "<=", ">=", "exists":
	default:
		return fmt.Errorf("%s is not a comparison operator: use ==, !=, <, >, <= or >=", filter.Operator)
	}
	for _, node := range filter.Right.Nodes {
		if node.Type() == jsonpath.NodeIdentifier {
			return errors.New(`a filter must compare one field, with strings in quotes, as in [?(@.name=="web")]`)
		}
	}
	return nil
}

// KeyPath returns the path segment that selects a map key, with special characters escaped.
func KeyPath(key string) string { return "." + specialChar.ReplaceAllString(key, `\$0`) }

func (p Path) String() string { return p.text }

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.text), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}

// IsUnder reports whether the path starts with the given top-level field.
func (p Path) IsUnder(field string) bool {
	first, ok := p.nodes[0].(*jsonpath.FieldNode)
	return ok && first.Value == field
}

// Values returns the values that the path selects.
// A missing key or list item is not an error, because a controller may add it later.
func (p Path) Values(content map[string]any) []any {
	evaluator := jsonpath.New("path").AllowMissingKeys(true) // An evaluator is stateful and cannot be shared.
	if err := evaluator.Parse(p.template); err != nil {
		return nil
	}
	results, err := evaluator.FindResults(content)
	if err != nil {
		return nil
	}
	var values []any
	for _, result := range results[0] {
		if result.IsValid() && result.Interface() != nil {
			values = append(values, result.Interface())
		}
	}
	return values
}

// InOtherCase returns the path of the first field that differs from one of this path's keys only in case, or "".
func (p Path) InOtherCase(content map[string]any) string {
	found := ""
	for _, node := range p.nodes {
		field, isField := node.(*jsonpath.FieldNode)
		if !isField {
			return ""
		}
		for key := range content {
			if content[field.Value] == nil && key != field.Value && strings.EqualFold(key, field.Value) {
				return found + KeyPath(key)
			}
		}
		found += KeyPath(field.Value)
		content = Map(content, field.Value)
	}
	return ""
}
