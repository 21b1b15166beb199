package manifest

import "fmt"

// DecodeValues reads a chart's values or a patch: one map for each document that is not empty.
func DecodeValues(name, text string) (documents []map[string]any, err error) {
	var c collector
	err = c.eachDocument(name, []byte(text), anyNumber, func(value any, at locator) error {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			documents = append(documents, value)
		default:
			return fmt.Errorf("%s: this is %s, but must be a YAML map. To read a file, use file()", at(), typeName(value))
		}
		return nil
	})
	return documents, err
}
