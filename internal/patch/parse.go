package patch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func (p Patch) parse(name, namespace string) ([]*step, error) {
	edits, err := parseEdits(name+".patch", p.Text)
	if err != nil {
		return nil, err
	}
	if p.Target != nil && len(edits) > 1 {
		return nil, fmt.Errorf("%s has a target, so its patch must be one document. Give each its own entry", name)
	}
	steps := make([]*step, len(edits))
	for i, edit := range edits {
		selector, err := p.selectorFor(edit, namespace)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		steps[i] = &step{name: name, selector: selector, edit: edit}
	}
	return steps, nil
}

func (p Patch) selectorFor(e edit, namespace string) (selector, error) {
	switch {
	case p.Target != nil:
		return p.Target.compile()
	case e.Merge == nil:
		return selector{}, errors.New(`a JSON patch needs a target, such as { kind = "Deployment", name = "web" }`)
	default:
		return selectNamed(e.Merge, namespace)
	}
}

// parseEdits reads a list as a JSON patch, and each map as a strategic merge patch.
func parseEdits(name, text string) (edits []edit, _ error) {
	var documents []any
	err := new(manifest.Collector).EachDocument(name, []byte(text), func(value any, _ manifest.Locator) error {
		if value != nil {
			documents = append(documents, value)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s is empty", name)
	}
	for _, document := range documents {
		switch document := document.(type) {
		case []any:
			if len(document) == 0 || len(documents) > 1 {
				return nil, fmt.Errorf("%s: a JSON patch must be one list with at least one operation", name)
			}
			operations, err := parseOperations(name, document)
			return []edit{{Operations: operations}}, err
		case map[string]any:
			if document["op"] != nil && document["path"] != nil {
				return nil, fmt.Errorf("%s: a JSON patch is a list, so put the operation in brackets", name)
			}
			edits = append(edits, edit{Merge: document})
		default:
			return nil, fmt.Errorf("%s must be a YAML map or list. To read a file, use file()", name)
		}
	}
	return edits, nil
}

func parseOperations(name string, items []any) (operations []map[string]any, _ error) {
	for i, item := range items {
		operation := asMap(item)
		if err := checkOperation(operation); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", name, i, err)
		}
		operations = append(operations, operation)
	}
	return operations, nil
}

func checkOperation(operation map[string]any) error {
	switch op := object.String(operation, "op"); op {
	case "add", "replace", "test":
		if _, hasValue := operation["value"]; !hasValue {
			return fmt.Errorf("the operation %s needs value", op)
		}
	case "copy", "move":
		if err := checkPointer(operation, "from"); err != nil {
			return err
		}
	case "remove":
	default:
		return errors.New("op must be add, remove, replace, move, copy or test")
	}
	return checkPointer(operation, "path")
}

func checkPointer(operation map[string]any, field string) error {
	if !strings.HasPrefix(object.String(operation, field), "/") {
		return fmt.Errorf("%s must be a JSON pointer, such as /spec/replicas", field)
	}
	return nil
}
