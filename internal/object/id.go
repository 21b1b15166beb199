// Package object holds what can be said about a Kubernetes object without a cluster: its name,
// the paths of its fields, and the form in which it is declared.
package object

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ID identifies an object whatever its API version. It is written Kind[.group]/[namespace/]name.
type ID struct {
	Group, Kind, Namespace, Name string
}

// IDOf returns the identity that an object states.
func IDOf(u *unstructured.Unstructured) ID {
	gvk := u.GroupVersionKind()
	return ID{Group: gvk.Group, Kind: gvk.Kind, Namespace: u.GetNamespace(), Name: u.GetName()}
}

// ParseID reads what String writes.
func ParseID(text string) (ID, error) {
	parts := strings.Split(text, "/")
	kind, group, dotted := strings.Cut(parts[0], ".")
	id := ID{Group: group, Kind: kind, Name: parts[len(parts)-1]}
	if len(parts) == 3 {
		id.Namespace = parts[1]
	}
	if kind == "" || strings.ContainsAny(parts[0], "=, ") || id.Name == "" || (dotted && group == "") || id.String() != text {
		return ID{}, fmt.Errorf("%q is not an object's name: write Kind[.group]/[namespace/]name, such as Deployment/web", text)
	}
	return id, nil
}

func (id ID) String() string {
	if id.Namespace == "" {
		return id.GroupKind().String() + "/" + id.Name
	}
	return id.GroupKind().String() + "/" + id.Namespace + "/" + id.Name
}

// GroupKind returns the object's kind.
func (id ID) GroupKind() schema.GroupKind { return schema.GroupKind{Group: id.Group, Kind: id.Kind} }

// Compare orders identities by their written form.
func (id ID) Compare(other ID) int { return strings.Compare(id.String(), other.String()) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

// Pick returns the one candidate that a name means. The name may leave out group and namespace.
func Pick(name ID, candidates []ID) (ID, error) {
	var matches []ID
	for _, id := range candidates {
		if id == name {
			return id, nil
		}
		if id.Name == name.Name && strings.EqualFold(id.Kind, name.Kind) &&
			(name.Group == "" || name.Group == id.Group) && (name.Namespace == "" || name.Namespace == id.Namespace) {
			matches = append(matches, id)
		}
	}
	switch len(matches) {
	case 0:
		return ID{}, fmt.Errorf("%s is not one of this resource's objects, which are %s", name, Enumerate(candidates))
	case 1:
		return matches[0], nil
	default:
		return ID{}, fmt.Errorf("%s could be any of %s: add its group or namespace", name, Enumerate(matches))
	}
}

// Enumerate lists identities for a message, cutting a long list short.
func Enumerate(ids []ID) string {
	const most = 20
	names := make([]string, min(len(ids), most))
	for i := range names {
		names[i] = ids[i].String()
	}
	switch text := strings.Join(names, ", "); {
	case len(ids) == 0:
		return "none"
	case len(ids) > most:
		return fmt.Sprintf("%s and %d more", text, len(ids)-most)
	default:
		return text
	}
}
