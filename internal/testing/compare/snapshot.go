package compare

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const uidPath = ".metadata.uid"

// revisionType is the type of the Secrets in which Helm stores revisions.
const revisionType = "helm.sh/release.v1"

// snapshot holds the fields of each live object, by the object's name.
type snapshot map[string]fields

// fields maps the path of each leaf of an object to a string, number, boolean, literal or assigned value.
type fields map[string]any

// literal is null, or an empty map or list. Each of them differs from a field that is absent.
type literal string

const null literal = "null"

// assigned is a value that the server chose, such as a UID.
type assigned struct{ value any }

func (assigned) String() string { return "assigned by the server" }

// allocation matches the path of a Service's field that the server fills in, unless a client does.
var allocation = regexp.MustCompile(
	`^\.spec\.(?:ports\[\d+\]\.)?(clusterIP|nodePort|healthCheckNodePort)(?:s\[\d+\])?$`,
)

// add records an object, without Kubewright's marks and the server's bookkeeping. The UID stays, since
// it shows whether an upgrade recreated the object.
func (s snapshot) add(u *unstructured.Unstructured) {
	if u.GetDeletionTimestamp() != nil {
		return
	}
	id := object.IDOf(u)
	written := writtenFields(u)
	strip(u)
	leaves := fields{}
	leaves.add("", u.Object)
	for path, value := range leaves {
		if path == uidPath || id.GroupKind() == object.Service && isAllocated(path, value, written) {
			leaves[path] = assigned{value}
		}
	}
	s[id.String()] = leaves
}

// strip removes Kubewright's marks and the server's bookkeeping, and decodes a Secret's data.
func strip(u *unstructured.Unstructured) {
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
}

// writtenFields returns the text of an object's managedFields, in which each field that a client wrote is "f:NAME".
func writtenFields(u *unstructured.Unstructured) string {
	text, _ := json.Marshal(object.Field(u.Object, "metadata", "managedFields")) // It holds only JSON's types.
	return string(text)
}

// isAllocated errs on the safe side: if a client wrote one node port, or if nothing is on record, none is allocated.
func isAllocated(path string, value any, written string) bool {
	match := allocation.FindStringSubmatch(path)
	isOnRecord := strings.Contains(written, `"f:spec"`)
	return match != nil && value != corev1.ClusterIPNone && isOnRecord && !strings.Contains(written, `"f:`+match[1])
}

// decodeSecret makes a Secret's data comparable line by line. Of a revision in Helm's history, it keeps
// only the name, number and status: the rest records when the revision was written.
func decodeSecret(secret map[string]any) {
	if secret["type"] == revisionType {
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
		f[path] = null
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
