// Package drift notices when the fields that we declared change. It compares the live object with
// the server's own reply to our last apply, so quantities, defaults and admission edits cancel out.
// The server also says which fields we declared and how their lists are keyed, so no schema is needed.
package drift

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Baseline is a tree of declared fields with a salted hash at each leaf. It is stored in state.
type Baseline struct {
	Hash   string               `json:"h,omitempty"`
	Fields map[string]*Baseline `json:"f,omitempty"`
}

// Tracker holds what must be the same when a baseline is taken and when it is compared.
type Tracker struct {
	Manager string
	Salt    string
	Ignored []object.Path
	// Confidential keeps even the names of list items out of the baseline.
	Confidential bool
}

// Record takes the baseline from the server's reply to an apply.
func (t Tracker) Record(reply *unstructured.Unstructured) *Baseline {
	for _, owner := range ownersOf(reply) {
		if owner.applies(t.Manager) {
			return t.record(owner.fields, t.withoutIgnored(reply))
		}
	}
	return nil
}

func (t Tracker) record(fields fieldSet, value any) *Baseline {
	if value == nil || !fields.hasChildren() {
		return &Baseline{Hash: Hash(t.Salt, value)}
	}
	baseline := &Baseline{Fields: map[string]*Baseline{}}
	for key, below := range fields.children() {
		step := t.stepFor(key)
		child, _ := t.follow(value, step)
		baseline.Fields[step] = t.record(below, child)
	}
	return baseline
}

func (t Tracker) withoutIgnored(u *unstructured.Unstructured) map[string]any {
	content := u.DeepCopy().Object
	for _, path := range t.Ignored {
		path.Remove(content)
	}
	return content
}

// Hash returns a short salted hash of a JSON value.
func Hash(salt string, value any) string {
	mac := hmac.New(sha256.New, []byte(salt))
	_ = json.NewEncoder(mac).Encode(value) // JSON values always encode.
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:9])
}
