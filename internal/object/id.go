// Package object works with Kubernetes objects without a cluster. It identifies and normalizes objects,
// reads and edits their fields by path, and compares CRD schemas.
package object

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ID identifies an object independently of its API version. Its text form is Kind[.group]/[namespace/]name.
type ID struct {
	Group     string
	Kind      string
	Namespace string
	Name      string
}

// IDOf returns the ID of an object.
func IDOf(u *unstructured.Unstructured) ID {
	gvk := u.GroupVersionKind()
	return ID{Group: gvk.Group, Kind: gvk.Kind, Namespace: u.GetNamespace(), Name: u.GetName()}
}

// IsTerminating reports whether a live object is being deleted.
func IsTerminating(u *unstructured.Unstructured) bool { return u.GetDeletionTimestamp() != nil }

// ParseID parses the text form of an ID.
func ParseID(text string) (ID, error) {
	parts := strings.Split(text, "/")
	kind, group, hasDot := strings.Cut(parts[0], ".")
	id := ID{Group: group, Kind: kind, Name: parts[len(parts)-1]}
	if len(parts) == 3 {
		id.Namespace = parts[1]
	}
	isIncomplete := kind == "" || id.Name == "" || (hasDot && group == "")
	if isIncomplete || strings.ContainsAny(parts[0], "=, ") || id.String() != text {
		return ID{}, fmt.Errorf(
			"%q does not identify an object: write Kind[.group]/[namespace/]name, such as Deployment/web", text)
	}
	return id, nil
}

func (id ID) String() string {
	if id.Namespace == "" {
		return id.GroupKind().String() + "/" + id.Name
	}
	return id.GroupKind().String() + "/" + id.Namespace + "/" + id.Name
}

// GroupKind returns the object's group and kind.
func (id ID) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: id.Group, Kind: id.Kind}
}

// Compare orders IDs by their text form.
func (id ID) Compare(other ID) int { return strings.Compare(id.String(), other.String()) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

// MatchID returns the single candidate that matches a partial ID, which may omit the group and the namespace.
// An exact match takes precedence.
func MatchID(partial ID, candidates []ID) (ID, error) {
	var matches []ID
	for _, id := range candidates {
		if id == partial {
			return id, nil
		}
		if id.matches(partial) {
			matches = append(matches, id)
		}
	}
	switch len(matches) {
	case 0:
		return ID{}, fmt.Errorf("%s is not one of this resource's objects, which are %s",
			partial, JoinIDs(candidates))
	case 1:
		return matches[0], nil
	default:
		return ID{}, fmt.Errorf("%s could be any of %s: add its group or namespace", partial, JoinIDs(matches))
	}
}

func (id ID) matches(partial ID) bool {
	return id.Name == partial.Name &&
		strings.EqualFold(id.Kind, partial.Kind) &&
		(partial.Group == "" || partial.Group == id.Group) &&
		(partial.Namespace == "" || partial.Namespace == id.Namespace)
}

// JoinIDs formats IDs as a comma-separated list for a message. It truncates a long list.
func JoinIDs(ids []ID) string {
	const maxShown = 20
	if len(ids) == 0 {
		return "none"
	}
	names := make([]string, min(len(ids), maxShown))
	for i := range names {
		names[i] = ids[i].String()
	}
	text := strings.Join(names, ", ")
	if len(ids) > maxShown {
		text += fmt.Sprintf(" and %d more", len(ids)-maxShown)
	}
	return text
}
