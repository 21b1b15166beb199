// Package patch changes objects as the patches of a kustomization do, with strategic merge patches and JSON patches.
// Unlike in kustomize, a patch that matches no object is an error. No error quotes a value.
package patch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Patch is one entry of `patches`. Its JSON is part of a release's source digest.
type Patch struct {
	// Target may be nil for a strategic merge patch, which then applies to the object that it names.
	Target Target `json:"target"`
	Text   string `json:"patch"`
}

// Set applies a list of patches to one resource's objects, and remembers which patches have matched.
type Set struct {
	steps     []*step
	namespace string
	seen      []object.ID
}

// step is a JSON patch, or one document of a strategic merge patch.
type step struct {
	name     string
	selector selector
	edit     edit
	matched  bool
}

// NewSet parses the patches. The namespace is that of objects and patches that name none.
func NewSet(patches []Patch, namespace string) (*Set, error) {
	s := &Set{namespace: namespace}
	for i, p := range patches {
		steps, err := p.parse(fmt.Sprintf("patches[%d]", i), namespace)
		if err != nil {
			return nil, err
		}
		s.steps = append(s.steps, steps...)
	}
	return s, nil
}

// Apply returns the object with all matching patches applied in order, or nil if one of them deletes it.
// It does not modify its argument.
func (s *Set) Apply(ctx context.Context, content map[string]any) (_ map[string]any, matched bool, err error) {
	s.seen = append(s.seen, idOf(content))
	for _, step := range s.steps {
		if content == nil || !step.selector.matches(content, s.namespace) {
			continue
		}
		step.matched = true
		matched = true
		id := idOf(content)
		content, err = editJob.Call(ctx, editInput{Edit: step.edit, Object: content}, nil)
		if err != nil {
			return nil, true, fmt.Errorf("%s cannot be applied to %s: %w", step.name, id, err)
		}
	}
	return content, matched, nil
}

// ErrUnmatched is the error of CheckMatched.
var ErrUnmatched = errors.New("matches no object")

// CheckMatched fails if a patch has matched none of the objects that Apply was given.
func (s *Set) CheckMatched() error {
	for _, step := range s.steps {
		if !step.matched {
			return fmt.Errorf("%s %w. Correct it or remove it. It selects %s, and the objects are: %s",
				step.name, ErrUnmatched, step.selector, object.JoinIDs(s.candidates(step)))
		}
	}
	return nil
}

// candidates returns the objects of the kind that a step selects, or all objects if there are none of that kind.
func (s *Set) candidates(step *step) []object.ID {
	ofKind := slices.DeleteFunc(slices.Clone(s.seen), func(id object.ID) bool {
		return !step.selector.matchesKind(id.Kind)
	})
	if len(ofKind) == 0 {
		return s.seen
	}
	return ofKind
}

// Documents patches all of a resource's objects.
func Documents(ctx context.Context, patches []Patch, namespace string, documents []manifest.Document) (
	[]manifest.Document, error,
) {
	set, err := NewSet(patches, namespace)
	if err != nil {
		return nil, err
	}
	var result []manifest.Document
	for _, document := range documents {
		content, matched, err := set.Apply(ctx, document.Object.Object)
		if err != nil {
			return nil, err
		}
		if content == nil {
			continue
		}
		if matched {
			document.Object = &unstructured.Unstructured{Object: content}
			document.Origin += " (patched)"
			if _, err := manifest.FromParsedYAML(document.Origin, content); err != nil {
				return nil, err
			}
		}
		result = append(result, document)
	}
	return result, set.CheckMatched()
}

func idOf(content map[string]any) object.ID {
	return object.IDOf(&unstructured.Unstructured{Object: content})
}
