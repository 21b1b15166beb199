package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Partner is another tool that works on a resource's objects, as the helm CLI does on a release's.
type Partner interface {
	// Claims reports whether the tool's marks give the object to this resource. They outrank ours.
	Claims(live *unstructured.Unstructured) bool
	// Keeps reports whether the tool never deletes the object.
	Keeps(u *unstructured.Unstructured) bool
	// IsManager reports whether a field manager is the tool. Its fields are ours to remove.
	IsManager(manager string) bool
}

func (p Policy) isClaimed(live *unstructured.Unstructured) bool {
	return p.Partner != nil && p.Partner.Claims(live)
}

func (p Policy) isKeptByPartner(u *unstructured.Unstructured) bool {
	return p.Partner != nil && p.Partner.Keeps(u)
}

// keeps reports whether the object is released rather than deleted.
func (p Policy) keeps(u *unstructured.Unstructured) bool { return p.Keep || p.isKeptByPartner(u) }

// Include adds to the inventory those of the declared objects that exist and that the partner
// claims: the ones that it made without us. It writes nothing.
func (e *Engine) Include(ctx context.Context, inventory Inventory, declaration Declaration) (Inventory, error) {
	declaration.Partial = true
	plan, err := NewPlan(declaration, inventory)
	if err != nil {
		return inventory, err
	}
	r := e.runFor(plan)
	var unknown []*task
	for _, t := range filter(r.tasks, func(t *task) bool { return t.previous == nil }) {
		unknown = append(unknown, storedTask(t))
	}
	if err := r.survey(ctx, unknown); err != nil {
		return inventory, err
	}
	for _, t := range filter(unknown, func(t *task) bool { return t.live != nil && r.isClaimed(t.live) }) {
		if _, isRecorded := r.recall(t.id); !isRecorded {
			record := r.foundRecordOf(t.live)
			record.Confidential = t.confidential
			r.remember(t.id, record)
		}
	}
	return r.inventory, nil
}

// storedTask finds an object in any version: a stored manifest may name one that is no longer served.
func storedTask(declared *task) *task {
	id := declared.id
	if kind, isBuiltIn := object.BuiltInKind(id.Kind); isBuiltIn && id.Group == "extensions" { // Its kinds have all moved.
		id.Group = kind.Group
	}
	return &task{item: &item{
		id:           id,
		guessed:      declared.guessed,
		confidential: declared.confidential,
		previous:     &Record{Mode: Used, Version: declared.kind().Version},
	}}
}
