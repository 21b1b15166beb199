package postrender

import (
	"errors"
	"reflect"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

var (
	separator     = regexp.MustCompile(`(?m)^---[ \t\r]*(#.*)?(\n|\z)`)
	sourceComment = regexp.MustCompile(`(?m)^# Source: (.+)$`)
)

// Split returns the documents of a manifest, without their separators. It leaves out those that are blank.
func Split(manifest string) (documents []string) {
	for _, document := range separator.Split(manifest, -1) {
		if strings.TrimSpace(document) != "" {
			documents = append(documents, strings.TrimSuffix(document, "\n")+"\n")
		}
	}
	return documents
}

// Source returns the template that Helm's comment names in a document, or "" if there is no such comment.
func Source(document string) string {
	if match := sourceComment.FindStringSubmatch(document); match != nil {
		return match[1]
	}
	return ""
}

// errNotObjects leaves out the parser's error, which may quote a secret.
var errNotObjects = errors.New("a document is not a Kubernetes object in valid YAML")

// parse returns a document's object, or the items of a list. It does not validate them, because a patch may be
// there to mend them.
func parse(document string) ([]map[string]any, error) {
	var content map[string]any
	if kyaml.Unmarshal([]byte(document), &content) != nil {
		return nil, errNotObjects
	}
	_, hasItems := content["items"]
	switch {
	case len(content) == 0:
		return nil, nil
	case hasItems && strings.HasSuffix(object.String(content, "kind"), "List") &&
		object.String(content, "metadata", "name") == "":
		return object.Maps(content, "items"), nil
	default:
		return []map[string]any{content}, nil
	}
}

func parseAll(manifest string) (all []map[string]any, _ error) {
	for _, document := range Split(manifest) {
		objects, err := parse(document)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// format is the inverse of parse. It keeps the comment by which errors name an object's template.
func format(source string, objects []map[string]any) (string, error) {
	documents := make([]string, len(objects))
	for i, content := range objects {
		text, err := yaml.Marshal(content)
		if err != nil {
			return "", errNotObjects
		}
		documents[i] = string(text)
		if source != "" {
			documents[i] = "# Source: " + source + "\n" + documents[i]
		}
	}
	return strings.Join(documents, "---\n"), nil
}

// CouldRender reports whether the inputs that rendered both a and b could also have rendered the installed revision.
// That is so if it differs from them only where they differ from each other, as in a random password.
func CouldRender(installed, a, b *release.Release) bool {
	var contents [3][]any
	for i, revision := range []*release.Release{installed, a, b} {
		manifests := []string{revision.Manifest}
		for _, hook := range revision.Hooks {
			manifests = append(manifests, hook.Manifest)
		}
		objects, err := parseAll(strings.Join(manifests, "\n---\n"))
		if err != nil {
			return false
		}
		for _, content := range objects {
			contents[i] = append(contents[i], content)
		}
	}
	return differsOnlyWhereRandom(contents[0], contents[1], contents[2])
}

func differsOnlyWhereRandom(installed, a, b any) bool {
	if reflect.DeepEqual(a, b) {
		return reflect.DeepEqual(installed, a)
	}
	switch a := a.(type) {
	case map[string]any:
		installed, _ := installed.(map[string]any)
		b, _ := b.(map[string]any)
		for _, fields := range []map[string]any{installed, a} {
			for key := range fields {
				if !differsOnlyWhereRandom(installed[key], a[key], b[key]) {
					return false
				}
			}
		}
	case []any:
		installed, _ := installed.([]any)
		b, _ := b.([]any)
		if len(installed) != len(a) || len(b) != len(a) {
			return false
		}
		for i := range a {
			if !differsOnlyWhereRandom(installed[i], a[i], b[i]) {
				return false
			}
		}
	}
	return true
}
