package engine

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// item is one declared object.
type item struct {
	id     object.ID
	origin string
	// namespace is where the object goes if its kind has namespaces.
	namespace string
	// guessed says that id assumes a namespace, and only discovery can tell whether that is right.
	guessed       bool
	common, patch bool

	declared *unstructured.Unstructured
	// tracked is the declared object without its ignored fields.
	tracked      *unstructured.Unstructured
	ignored      []object.Path
	expectations []readiness.Rule
	confidential bool
	digest       string

	// previous is the object's record from the last run, if it has one, under the name previousID.
	previous   *Record
	previousID object.ID
	changed    bool
}

func (it *item) revision() int {
	switch {
	case it.previous == nil:
		return 1
	case it.changed:
		return it.previous.Revision + 1
	default:
		return it.previous.Revision
	}
}

func digestOf(value any) string { return fmt.Sprintf("%x", sha256.Sum256(canonicalJSON(value))) }

// canonicalJSON relies on encoding/json sorting keys. The values come from JSON, so they encode.
func canonicalJSON(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}
