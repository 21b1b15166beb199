package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// FromYAML reads every document in a text. With variables, even none, it fills {{ placeholders }}.
func FromYAML(name, text string, variables map[string]string) ([]Document, error) {
	c := collector{variables: variables}
	if err := c.addYAML(name, []byte(text)); err != nil {
		return nil, err
	}
	if len(c.documents) == 0 {
		return nil, fmt.Errorf("%s: %w", name, errNoObjects)
	}
	return c.documents, nil
}

// Decode is FromYAML without variables, for a text that may hold no objects.
func Decode(name, text string) ([]Document, error) {
	var c collector
	err := c.addYAML(name, []byte(text))
	return c.documents, err
}

func (c *collector) addYAML(name string, data []byte) error {
	return c.eachDocument(name, data, object.MaxObjects-len(c.documents), c.add)
}

// eachDocument hands the value of each YAML document to visit. The text has room for so many objects.
func (c *collector) eachDocument(name string, data []byte, room int, visit func(value any, at locator) error) error {
	if c.variables != nil { // A placeholder takes as much memory as a value.
		c.budget.values += bytes.Count(data, []byte("{{"))
	}
	data, _, err := c.budget.admit(name, data, room)
	if err != nil {
		return err
	}
	data = jsonAsYAML(data)
	converter := converter{name: name, expanded: &c.budget.expanded}
	if c.variables != nil {
		converter.template = newTemplate(c.variables)
		data = converter.template.mask(data)
	}
	return eachRoot(name, data, func(root *yaml.Node) error {
		value, err := converter.convert(root)
		if err != nil {
			return err
		}
		return visit(value, func(path ...any) string { return converter.origin(descend(root, path)) })
	})
}

func eachRoot(name string, data []byte, visit func(*yaml.Node) error) error {
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(checkDepth))))
	if err != nil {
		return err
	}
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return syntaxError(name, data, err)
		}
		for _, root := range document.Content {
			if err := visit(root); err != nil {
				return err
			}
		}
	}
}

func checkDepth(depth int, _ *yaml.DepthContext) error {
	if depth > object.MaxDepth {
		return object.ErrTooDeep
	}
	return nil
}

func syntaxError(name string, data []byte, err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	line, message := load.Mark.Line, load.Message
	switch {
	case message == object.ErrTooDeep.Error():
		return fmt.Errorf("%s:%d: %w", name, line, object.ErrTooDeep)
	case load.Stage == yaml.ReaderStage: // The reader counts bytes, not lines.
		line = 1 + bytes.Count(data[:min(load.Mark.Index, len(data))], []byte("\n"))
		message += ": save the file as UTF-8 text"
	case strings.HasPrefix(message, "unknown anchor"): // Its name may be a password that starts with *.
		message = "an alias names no anchor: quote text that starts with *"
	case load.ContextMsg != "" && load.ContextMark.Line != line:
		message += fmt.Sprintf(" (%s that starts on line %d)", load.ContextMsg, load.ContextMark.Line)
	}
	return fmt.Errorf("%s:%d: %s%s", name, line, message, invisibleCause(data, line))
}

// invisibleCause names what an editor does not show on a faulty line or the one before it.
func invisibleCause(data []byte, faulty int) string {
	number := 0
	for line := range bytes.Lines(data) {
		switch number++; {
		case number == faulty && bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return ": indent with spaces, not tabs"
		case number == faulty && bytes.HasPrefix(line, []byte("```")):
			return ": remove the Markdown fence"
		case (number == faulty || number == faulty-1) && bytes.ContainsRune(line, '\u00a0'):
			return fmt.Sprintf(": line %d has a no-break space", number)
		}
	}
	return ""
}

// descend follows keys and indexes as far as they are written out.
func descend(node *yaml.Node, path []any) *yaml.Node {
	for _, step := range path {
		var next *yaml.Node
		for i, child := range node.Content {
			if node.Kind == yaml.SequenceNode && step == i {
				next = child
			} else if node.Kind == yaml.MappingNode && i%2 == 0 && step == child.Value {
				next = node.Content[i+1]
			}
		}
		if next == nil {
			break
		}
		node = next
	}
	return node
}
