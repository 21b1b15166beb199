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

// parseDocuments calls visit with the root node of each document. It limits only the depth: see Budget.parse.
func parseDocuments(name string, data []byte, visit func(root *yaml.Node) error) error {
	limits := loaderlimits.New(loaderlimits.DepthFunc(checkDepth))
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(limits))
	if err != nil {
		return err
	}
	for {
		var document yaml.Node
		err := loader.Load(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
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

// syntaxError rewrites a parser error so that it gives the line and quotes none of the text.
func syntaxError(name string, data []byte, err error) error {
	loadErr, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	line := loadErr.Mark.Line
	message := loadErr.Message
	switch {
	case message == object.ErrTooDeep.Error():
		return fmt.Errorf("%s:%d: %w", name, line, object.ErrTooDeep)
	case loadErr.Stage == yaml.ReaderStage: // The reader reports a byte offset, not a line.
		line = 1 + bytes.Count(data[:min(loadErr.Mark.Index, len(data))], []byte("\n"))
		message += ": save the file as UTF-8 text"
	case strings.HasPrefix(message, "unknown anchor"): // The anchor's name may be a password that starts with *.
		message = "an alias refers to an undefined anchor: quote text that starts with *"
	case loadErr.ContextMsg != "" && loadErr.ContextMark.Line != line:
		message += fmt.Sprintf(" (%s that starts on line %d)", loadErr.ContextMsg, loadErr.ContextMark.Line)
	}
	return fmt.Errorf("%s:%d: %s%s", name, line, message, syntaxHint(data, line))
}

// syntaxHint names a cause that is easy to overlook on the line of an error or the line before it.
func syntaxHint(data []byte, errorLine int) string {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		switch {
		case number == errorLine && bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return ": indent with spaces, not tabs"
		case number == errorLine && bytes.HasPrefix(line, []byte("```")):
			return ": remove the Markdown fence"
		case (number == errorLine || number == errorLine-1) && bytes.ContainsRune(line, '\u00a0'):
			return fmt.Sprintf(": line %d has a no-break space", number)
		}
	}
	return ""
}
