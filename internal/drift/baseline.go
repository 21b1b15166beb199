// Package drift detects changes to the fields that the provider has applied.
//
// It compares the live object with the API server's response to the last apply, not with the manifest, so defaults,
// normalized quantities and edits by admission webhooks are not drift. The managed fields in that response say which
// fields were applied and how their lists are keyed, so no schema is needed.
package drift

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Baseline is a tree of the applied fields, with a salted hash of the value at each leaf.
// It is stored in state, so its JSON form may only gain fields.
type Baseline struct {
	Hash string `json:"h,omitempty"`
	// Fields holds the children of an inner node by their step keys, which steps.go describes.
	Fields map[string]*Baseline `json:"f,omitempty"`
	// Order is a hash of the order of a list's items. It is empty for other nodes, and if the order is not known yet.
	Order string `json:"o,omitempty"`
	// Repeats is a hash of the items of a list that repeat the key of an earlier item.
	Repeats string `json:"r,omitempty"`
}

// Tracker records baselines and compares live objects with them. A baseline must be compared with the same settings
// that recorded it.
type Tracker struct {
	// Manager is the field manager whose applied fields are tracked.
	Manager string
	// Salt is the key for all hashes in the baseline.
	Salt string
	// Ignored lists the fields whose changes are not drift.
	Ignored []object.Path
	// Sensitive hashes the keys of all list items, so that even their names stay out of the baseline.
	Sensitive bool
	// Immutable lists the fields that can be filled in but never changed. Only Compare uses it.
	Immutable []object.Path
}

// Record returns the baseline for the API server's response to an apply, or nil if the manager has applied nothing.
func (t Tracker) Record(response *unstructured.Unstructured) *Baseline {
	entry := managedfields.ApplyEntry(response, t.Manager)
	if entry == nil {
		return nil
	}
	return t.record(entry.Fields(), t.withoutIgnored(response))
}

func (t Tracker) record(fields *fieldpath.Set, value any) *Baseline {
	if value == nil || fields.Empty() {
		return &Baseline{Hash: Hash(t.Salt, value)}
	}
	baseline := &Baseline{Fields: map[string]*Baseline{}}
	for _, element := range managedfields.Children(fields) {
		key := t.stepKey(element)
		child, _ := t.follow(value, key)
		baseline.Fields[key] = t.record(fields.WithPrefix(element), child)
	}
	t.recordOrder(baseline, value)
	return baseline
}

func (t Tracker) withoutIgnored(u *unstructured.Unstructured) map[string]any {
	content := u.DeepCopy().Object
	for _, path := range t.Ignored {
		path.Remove(content)
	}
	return content
}

// Hash returns a short salted hash of a JSON value. Its results are stored, so they must not change.
func Hash(salt string, value any) string {
	mac := hmac.New(sha256.New, []byte(salt))
	_ = json.NewEncoder(mac).Encode(value) // JSON values always encode.
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:9])
}
