package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Plan compares a declaration with an inventory. It depends on nothing else, so that Terraform's
// two plans of one change agree, and neither needs the cluster.
type Plan struct {
	declaration Declaration
	prior       Inventory
	items       []*item
	byID        map[object.ID]*item
	// definitions are the kinds that the declaration's own CRDs add.
	definitions map[schema.GroupKind]object.Definition
	pruned      []object.ID
}

// NewPlan takes over the declaration's documents. A new resource has an empty inventory.
func NewPlan(declaration Declaration, prior Inventory) (*Plan, error) {
	p := &Plan{declaration: declaration, prior: prior, byID: map[object.ID]*item{}, definitions: map[schema.GroupKind]object.Definition{}}
	for _, document := range declaration.all() {
		dropMarks(document.Object)
		object.Normalize(document.Object)
		if definition, ok := object.DefinitionIn(document.Object); ok {
			p.definitions[definition.Kind] = definition
		}
	}
	if err := p.identify(); err != nil {
		return nil, err
	}
	if err := p.attachArguments(); err != nil {
		return nil, err
	}
	for _, it := range p.items {
		p.fingerprint(it)
	}
	return p, p.guardPrune()
}

// identify names each object and pairs it with its record.
func (p *Plan) identify() error {
	recordedScopes := map[schema.GroupKind]bool{}
	for id, record := range p.prior.Records {
		recordedScopes[id.GroupKind()] = record.Namespaced
	}
	for _, kind := range p.declaration.ClusterWide {
		recordedScopes[kind] = false
	}
	// A document may give a namespace to a custom kind that has none. That is part of its name in
	// the plan, but not of the place where it lives.
	place := func(id object.ID) object.ID {
		if namespaced, known := recordedScopes[id.GroupKind()]; known && !namespaced {
			id.Namespace = ""
		}
		return id
	}
	unpaired := map[object.ID]object.ID{}
	for id := range p.prior.Records {
		unpaired[place(id)] = id
	}

	placed := map[object.ID]*item{}
	for i, document := range p.declaration.all() {
		it, err := p.newItem(document, recordedScopes)
		if err != nil {
			return err
		}
		it.common, it.patch = i < len(p.declaration.Common), i >= len(p.declaration.Common)+len(p.declaration.Documents)
		if first := placed[place(it.id)]; first != nil {
			return duplicateError(first, it)
		}
		if previousID, ok := unpaired[place(it.id)]; ok {
			it.previous, it.previousID = new(p.prior.Records[previousID]), previousID
			delete(unpaired, place(it.id))
		}
		placed[place(it.id)], p.byID[it.id], p.items = it, it, append(p.items, it)
	}
	if !p.declaration.Partial {
		p.pruned = slices.SortedFunc(maps.Values(unpaired), object.ID.Compare)
	}
	return nil
}

func duplicateError(first, second *item) error {
	return fmt.Errorf("%s: duplicate object: %s is declared at %s too", second.origin, second.id, first.origin)
}

func (p *Plan) newItem(document manifest.Document, recordedScopes map[schema.GroupKind]bool) (*item, error) {
	id := object.IDOf(document.Object)
	it := &item{
		origin: document.Origin, declared: document.Object,
		confidential: p.declaration.Confidential || p.declaration.WriteOnly || id.GroupKind() == object.Secret,
	}
	namespaced, known := object.BuiltInScope(id.GroupKind())
	if definition, ok := p.definitions[id.GroupKind()]; ok {
		if version := document.Object.GroupVersionKind().Version; !slices.Contains(definition.Served, version) {
			return nil, fmt.Errorf("%s: the CRD of %s serves %s, not %s", it.origin, id.GroupKind(), strings.Join(definition.Served, ", "), version)
		}
		namespaced, known = definition.Namespaced, true
	} else if !known && id.Namespace == "" {
		namespaced, known = recordedScopes[id.GroupKind()]
		it.guessed = !known
	}
	it.namespace = cmp.Or(id.Namespace, p.declaration.Namespace, "default")
	if id.Namespace = it.namespace; known && !namespaced {
		id.Namespace = ""
	}
	it.id = id
	it.declared.SetNamespace("")
	return it, nil
}

// attachArguments gives each object the arguments that name it.
func (p *Plan) attachArguments() error {
	for _, ignore := range p.declaration.Ignore {
		items := p.items
		if ignore.Object != nil {
			id, err := p.Pick(ignore.Object)
			if err != nil && (p.declaration.Partial || ignore.optional) {
				continue
			} else if err != nil {
				return &ArgumentError{Argument: "ignore_fields", Err: err}
			}
			items = []*item{p.byID[id]}
		}
		for _, it := range items {
			it.ignored = append(it.ignored, ignore.Path.InKind(it.id.GroupKind()))
		}
	}
	for _, expectation := range p.declaration.Expectations {
		id, err := p.Pick(expectation.Object)
		if err != nil {
			return &ArgumentError{Argument: expectation.Argument, Err: err}
		}
		p.byID[id].expectations = append(p.byID[id].expectations, expectation.Rule)
	}
	return nil
}

func (p *Plan) fingerprint(it *item) {
	if it.tracked = it.declared; len(it.ignored) > 0 {
		it.tracked = it.declared.DeepCopy()
		for _, path := range it.ignored {
			path.Remove(it.tracked.Object)
		}
	}
	if p.declaration.WriteOnly || (p.declaration.WriteOnlySecrets && it.confidential) {
		it.digest = digestOf([]any{p.declaration.Version, it.declared.GetAPIVersion(), it.ignored})
	} else {
		it.digest = digestOf(it.tracked.Object)
	}
	it.changed = it.previous == nil || it.previous.Digest != drift.Hash(p.prior.Owner, it.digest)
}

// AndThen adds a last step to the apply.
func (p *Plan) AndThen(step func(context.Context, Result) error) *Plan {
	earlier := p.declaration.Then
	p.declaration.Then = func(ctx context.Context, result Result) error {
		if earlier != nil {
			if err := earlier(ctx, result); err != nil {
				return err
			}
		}
		return step(ctx, result)
	}
	return p
}

// IDs returns the names of the declared objects in order.
func (p *Plan) IDs() []object.ID { return slices.SortedFunc(maps.Keys(p.byID), object.ID.Compare) }

// Pick returns the declared object that an argument names; nil names the only one.
func (p *Plan) Pick(name *object.ID) (object.ID, error) {
	if name != nil && p.byID[*name] != nil {
		return *name, nil
	}
	return Pick(name, p.IDs())
}

// Pick returns the object that an argument names; nil names the only one.
func Pick(name *object.ID, ids []object.ID) (object.ID, error) {
	switch {
	case name != nil:
		return object.Pick(*name, ids)
	case len(ids) == 1:
		return ids[0], nil
	default:
		return object.ID{}, errors.New("object may be left out only in a resource with exactly one")
	}
}

// Changes lists the objects that an apply would add, change and remove, drift aside.
func (p *Plan) Changes() (added, changed, removed []object.ID) {
	for _, it := range p.items {
		if it.previous == nil {
			added = append(added, it.id)
		} else if it.changed {
			changed = append(changed, it.id)
		}
	}
	removed = slices.DeleteFunc(slices.Clone(p.pruned), func(id object.ID) bool { return p.prior.Records[id].Mode == Common })
	return added, changed, removed
}

// IsChanged reports whether a declared object is new or differs from the one last applied.
func (p *Plan) IsChanged(id object.ID) bool { return p.byID[id].changed }

// Declares reports whether a declared object has a value at the path.
func (p *Plan) Declares(id object.ID, path object.Path) bool {
	return len(path.InKind(id.GroupKind()).Values(p.byID[id].declared.Object)) > 0
}
