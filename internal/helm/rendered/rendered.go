// Package rendered reads the manifests that Helm renders and stores, as leniently as Helm does. Its errors leave out
// the parser's own, which may quote a secret.
package rendered

import (
	"bufio"
	"errors"
	"io"
	"strings"

	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// ErrInvalid means that a manifest cannot be parsed.
var ErrInvalid = errors.New("a document is not a Kubernetes object in valid YAML")

// Split returns the documents of a manifest, without their separators. It leaves out those that are blank. After an
// error it returns the documents so far.
func Split(text string) (documents []string, _ error) {
	reader := kyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		data, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return documents, ErrInvalid
		}
		document := string(data)
		if strings.HasPrefix(document, "---") { // The reader keeps a separator that follows no content.
			_, document, _ = strings.Cut(document, "\n")
		}
		if strings.TrimSpace(document) != "" {
			documents = append(documents, document)
		}
	}
}

// Source returns the template that Helm's comment names in a document, or "" if there is no such comment.
func Source(document string) string {
	for line := range strings.Lines(document) {
		if template, found := strings.CutPrefix(line, "# Source: "); found {
			return strings.TrimSuffix(template, "\n")
		}
	}
	return ""
}

// Objects returns the objects of a manifest, with the items of each list in its place. It does not validate them,
// because a patch may be there to mend them. After an error it returns the objects that it could parse.
func Objects(text string) (objects []map[string]any, _ error) {
	documents, err := Split(text)
	for _, document := range documents {
		var content map[string]any
		if kyaml.Unmarshal([]byte(document), &content) != nil {
			err = ErrInvalid
		} else if len(content) > 0 {
			objects = appendItems(objects, content)
		}
	}
	return objects, err
}

func appendItems(objects []map[string]any, content map[string]any) []map[string]any {
	if !manifest.IsList(content) {
		return append(objects, content)
	}
	for _, item := range object.Maps(content, "items") {
		objects = appendItems(objects, item)
	}
	return objects
}
