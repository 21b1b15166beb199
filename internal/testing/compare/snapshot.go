package compare

import (
	"encoding/base64"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// snapshot holds the fields of each live object, by the object's name.
type snapshot map[string]fields

// fields maps the path of each leaf of an object to a string, number, boolean or literal.
type fields map[string]any

// literal is null, or an empty map or list. Each of them differs from a field that is absent.
type literal string

// add records an object, without Kubewright's marks and the server's bookkeeping. The UID stays, since
// it shows whether an upgrade recreated the object.
func (s snapshot) add(u *unstructured.Unstructured) {
	if u.GetDeletionTimestamp() != nil {
		return
	}
	id := object.IDOf(u)
	metadata := object.Map(u.Object, "metadata")
	for _, name := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion"} {
		delete(metadata, name)
	}
	for _, name := range []string{"labels", "annotations"} {
		entries := object.Map(metadata, name)
		maps.DeleteFunc(entries, func(key string, _ any) bool { return strings.HasPrefix(key, "kubewright.io/") })
		if len(entries) == 0 {
			delete(metadata, name)
		}
	}
	if object.IsBuiltInGroup(id.Group) {
		delete(u.Object, "status")
	}
	if id.GroupKind().String() == "Secret" {
		decodeSecret(u.Object)
	}
	leaves := fields{}
	leaves.add("", u.Object)
	s[id.String()] = leaves
}

// decodeSecret makes a Secret's data comparable line by line. Of a revision in Helm's history, it keeps
// only the name, number and status: the rest records when the revision was written.
func decodeSecret(secret map[string]any) {
	if secret["type"] == "helm.sh/release.v1" {
		delete(secret, "data")
		delete(object.Map(secret, "metadata", "labels"), "createdAt")
		delete(object.Map(secret, "metadata", "labels"), "modifiedAt")
	}
	data := object.Map(secret, "data")
	for key := range data {
		decoded, _ := base64.StdEncoding.DecodeString(object.String(data, key)) // The server encoded it.
		data[key] = string(decoded)
	}
}

func (f fields) add(path string, value any) {
	switch value := value.(type) {
	case nil:
		f[path] = literal("null")
	case map[string]any:
		if len(value) == 0 {
			f[path] = literal("{}")
		}
		for key, child := range value {
			f.add(path+object.KeyPath(key), child)
		}
	case []any:
		if len(value) == 0 {
			f[path] = literal("[]")
		}
		for i, item := range value {
			f.add(fmt.Sprintf("%s[%d]", path, i), item)
		}
	default:
		f[path] = value
	}
}
