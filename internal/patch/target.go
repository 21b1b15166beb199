package patch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Target selects the objects that meet all of its entries. Its keys are among TargetKeys. The two selectors have the
// syntax of `kubectl --selector`, and the other values are regular expressions for a whole name.
type Target map[string]string

// TargetKeys are the keys that a Target may have.
var TargetKeys = []string{"group", "version", "kind", "name", "namespace", "label_selector", "annotation_selector"}

// selector is a compiled Target.
type selector struct {
	description string
	patterns    map[string]*regexp.Regexp
	// selectors are keyed by the field of the metadata that they apply to.
	selectors map[string]labels.Selector
}

func (s selector) String() string { return s.description }

func (t Target) compile() (s selector, err error) {
	s = selector{patterns: map[string]*regexp.Regexp{}, selectors: map[string]labels.Selector{}}
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(t)) {
		field, isSelector := strings.CutSuffix(key, "_selector")
		switch {
		case !slices.Contains(TargetKeys, key):
			return s, fmt.Errorf("target has no key %s. Its keys are %s", key, strings.Join(TargetKeys, ", "))
		case t[key] == "":
			continue
		case isSelector:
			entries = append(entries, "its "+key) // The values of labels and annotations may be sensitive.
			if s.selectors[field+"s"], err = labels.Parse(t[key]); err != nil {
				return s, fmt.Errorf("target.%s is not a selector such as app=web,tier!=cache", key)
			}
		default:
			entries = append(entries, key+" "+t[key])
			if s.patterns[key], err = regexp.Compile("^(?:" + t[key] + ")$"); err != nil {
				return s, fmt.Errorf("target.%s is not a regular expression such as web or web-.*", key)
			}
		}
	}
	s.description = cmp.Or(strings.Join(entries, " and "), "any object")
	return s, nil
}

// selectNamed returns a selector for the object that a strategic merge patch names.
func selectNamed(patch map[string]any, namespace string) (selector, error) {
	identity := identityOf(patch, namespace)
	if identity["version"] == "" || identity["kind"] == "" || identity["name"] == "" {
		return selector{}, errors.New("a patch without a target needs apiVersion, kind and metadata.name")
	}
	id := idOf(patch)
	id.Namespace = identity["namespace"]
	s := selector{description: id.String() + " of version " + identity["version"]}
	s.patterns = map[string]*regexp.Regexp{}
	for key, value := range identity {
		s.patterns[key] = regexp.MustCompile("^" + regexp.QuoteMeta(value) + "$")
	}
	return s, nil
}

// identityOf returns the names that a Target's regular expressions apply to.
func identityOf(content map[string]any, namespace string) map[string]string {
	u := unstructured.Unstructured{Object: content}
	kind := u.GroupVersionKind()
	namespace = cmp.Or(u.GetNamespace(), namespace)
	if namespaced, known := object.BuiltInScope(kind.GroupKind()); known && !namespaced {
		namespace = ""
	}
	return map[string]string{
		"group":     kind.Group,
		"version":   kind.Version,
		"kind":      kind.Kind,
		"name":      u.GetName(),
		"namespace": namespace,
	}
}

func (s selector) matches(content map[string]any, namespace string) bool {
	identity := identityOf(content, namespace)
	for key, pattern := range s.patterns {
		if !pattern.MatchString(identity[key]) {
			return false
		}
	}
	for field, selector := range s.selectors {
		set := labels.Set{}
		for key, value := range object.Map(content, "metadata", field) {
			set[key], _ = value.(string)
		}
		if !selector.Matches(set) {
			return false
		}
	}
	return true
}

func (s selector) matchesKind(kind string) bool {
	return s.patterns["kind"] == nil || s.patterns["kind"].MatchString(kind)
}
