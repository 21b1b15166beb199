package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/kyaml/kio"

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
	if err := new(manifest.Budget).Check(name, []byte(text)); err != nil {
		return nil, err
	}
	var first any
	_ = yaml.UnmarshalStrict([]byte(text), &first) // DecodeValues reports a mistake, without quoting the text.
	if operations, isList := first.([]any); isList {
		e, err := parseOperations(name, text, operations)
		return []edit{e}, err
	}
	documents, err := manifest.DecodeValues(name, text)
	if err == nil && len(documents) == 0 {
		return nil, fmt.Errorf("%s is empty", name)
	}
	for _, document := range documents {
		if document["op"] != nil && document["path"] != nil {
			return nil, fmt.Errorf("%s: a JSON patch is a list, so put the operation in brackets", name)
		}
		edits = append(edits, edit{Merge: document})
	}
	return edits, err
}

// operands has the field that each operation of a JSON patch needs besides its path.
var operands = map[string]string{
	"add": "value", "replace": "value", "test": "value", "copy": "from", "move": "from", "remove": "path",
}

func parseOperations(name, text string, operations []any) (e edit, _ error) {
	reader := kio.ByteReader{Reader: strings.NewReader(text), OmitReaderAnnotations: true}
	documents, _ := reader.Read() // Only a later document can be invalid.
	if len(operations) == 0 || len(documents) != 1 {
		return e, fmt.Errorf("%s: a JSON patch must be one list with at least one operation", name)
	}
	for i, item := range operations {
		operation, _ := item.(map[string]any)
		operand, isValid := operands[object.String(operation, "op")]
		if !isValid {
			return e, fmt.Errorf("%s[%d]: op must be add, remove, replace, move, copy or test", name, i)
		}
		if _, isSet := operation[operand]; !isSet {
			return e, fmt.Errorf("%s[%d]: the operation %s needs %s", name, i, operation["op"], operand)
		}
		for _, field := range slices.Compact([]string{"path", operand}) {
			if field != "value" && !strings.HasPrefix(object.String(operation, field), "/") {
				return e, fmt.Errorf("%s[%d]: %s must be a JSON pointer, such as /spec/replicas", name, i, field)
			}
		}
		e.Operations = append(e.Operations, operation)
	}
	return e, nil
}
