package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Plan is the comparison of a declaration with an inventory. It depends on nothing else, so it needs no
// cluster, and the two plans that Terraform makes for one change agree.
type Plan struct {
	policy Policy
	prior  inventory.Inventory
	items  []*item
	byID   map[object.ID]*item
	// pruned are the recorded objects that are no longer declared.
	pruned []object.ID
}

// NewPlan compares a declaration with the prior inventory, which is empty for a new resource. It fails if
// a prune would lose data. It modifies the declaration's documents.
func NewPlan(declaration Declaration, prior inventory.Inventory) (*Plan, error) {
	p, err := newPlan(declaration, prior)
	if err != nil {
		return nil, err
	}
	return p, p.checkPrune()
}

// NewPartialPlan is NewPlan for only some of a resource's objects. It prunes nothing.
func NewPartialPlan(declaration Declaration, prior inventory.Inventory) (*Plan, error) {
	declaration.Ignore = Optional(declaration.Ignore)
	p, err := newPlan(declaration, prior)
	if err != nil {
		return nil, err
	}
	p.pruned = nil
	return p, nil
}

func newPlan(declaration Declaration, prior inventory.Inventory) (*Plan, error) {
	p := &Plan{policy: declaration.Policy, prior: prior, byID: map[object.ID]*item{}}
	for _, o := range declaration.Objects {
		ownership.RemoveTracking(o.Object)
		object.Normalize(o.Object)
	}
	if err := p.addItems(declaration); err != nil {
		return nil, err
	}
	if err := p.addIgnores(declaration.Ignore); err != nil {
		return nil, err
	}
	if err := p.addExpectations(declaration.Expectations); err != nil {
		return nil, err
	}
	for _, it := range p.items {
		it.computeDigest(prior.Owner)
	}
	return p, nil
}

// addItems names each declared object and pairs it with its record. The unpaired records are pruned.
func (p *Plan) addItems(declaration Declaration) error {
	scopes := newScopes(declaration, p.prior)
	unpaired := map[object.ID]object.ID{}
	for id := range p.prior.Records {
		unpaired[scopes.location(id)] = id
	}
	declared := map[object.ID]*item{}
	for _, o := range declaration.Objects {
		it, err := scopes.newItem(o)
		if err != nil {
			return err
		}
		location := scopes.location(it.id)
		if first := declared[location]; first != nil {
			return duplicateError(first, it)
		}
		if previousID, ok := unpaired[location]; ok {
			it.previous = new(p.prior.Records[previousID])
			it.previousID = previousID
			delete(unpaired, location)
		}
		declared[location] = it
		p.byID[it.id] = it
		p.items = append(p.items, it)
	}
	p.pruned = slices.SortedFunc(maps.Values(unpaired), object.ID.Compare)
	return nil
}

func duplicateError(first, second *item) error {
	return fmt.Errorf("%s: duplicate object: %s is declared at %s too", second.origin, second.id, first.origin)
}

func (p *Plan) addIgnores(ignores []Ignore) error {
	for _, ignore := range ignores {
		items, err := p.itemsFor(ignore)
		if err != nil && !ignore.optional {
			return &ArgumentError{Argument: "ignore_fields", Err: err}
		}
		for _, it := range items {
			it.ignored = append(it.ignored, ignore.Path.ForKind(it.id.GroupKind()))
		}
	}
	return nil
}

func (p *Plan) itemsFor(ignore Ignore) ([]*item, error) {
	if ignore.Object == nil {
		return p.items, nil
	}
	id, err := p.Pick(ignore.Object)
	if err != nil {
		return nil, err
	}
	return []*item{p.byID[id]}, nil
}

func (p *Plan) addExpectations(expectations []Expectation) error {
	for _, expectation := range expectations {
		id, err := p.Pick(expectation.Object)
		if err != nil {
			return &ArgumentError{Argument: expectation.Argument, Err: err}
		}
		p.byID[id].expectations = append(p.byID[id].expectations, expectation.Rule)
	}
	return nil
}

// checkPrune refuses a prune that the inventory alone shows to be dangerous. The deletion gate checks
// again with the cluster, before the first write.
func (p *Plan) checkPrune() error {
	if p.policy.Keep {
		return nil
	}
	isAllNew := !slices.ContainsFunc(p.items, func(it *item) bool { return it.previous != nil })
	for _, id := range p.pruned {
		if p.prior.Records[id].Imported && isAllNew {
			return fmt.Errorf("%s was imported or moved, but the configuration declares only %s, "+
				"so the apply would delete it. Check its name and namespace", id, object.JoinIDs(p.IDs()))
		}
	}
	withData := p.prior.HoldingData(p.pruned)
	if len(withData) == 0 || p.policy.AllowDataLoss || p.policy.SpareData {
		return nil
	}
	return &deletion.DataLossError{
		Change:  "delete",
		Objects: withData,
		Advice:  `To leave it on the cluster instead, set on_destroy = "keep" for this apply.`,
	}
}

// Forget drops the named objects from the inventory if the plan would prune them, so they are left as they are.
func (p *Plan) Forget(ids []object.ID) {
	p.prior = p.prior.Clone()
	p.pruned = slices.DeleteFunc(p.pruned, func(id object.ID) bool {
		forget := slices.Contains(ids, id)
		if forget {
			delete(p.prior.Records, id)
		}
		return forget
	})
}

// Only returns a plan that writes just the named objects, and neither waits nor prunes.
func (p *Plan) Only(ids ...object.ID) *Plan {
	only := &Plan{policy: p.policy, prior: p.prior, byID: map[object.ID]*item{}}
	only.policy.Wait = false
	for _, it := range p.items {
		if slices.Contains(ids, it.id) {
			it = new(*it)
			it.expectations = nil
			only.items = append(only.items, it)
			only.byID[it.id] = it
		}
	}
	return only
}

// KeepCededFields makes the plan leave the fields that Cede has given up, in the objects whose manifests have not
// changed. Any other plan takes those fields back.
func (p *Plan) KeepCededFields() {
	for _, it := range p.items {
		if !it.changed {
			it.ignored = slices.Concat(it.ignored, it.cededFields())
		}
	}
}

// Cede returns an inventory in which the drifted fields are ignored, and the objects that have such fields. To finish,
// apply those objects with Plan.KeepCededFields.
func Cede(inv inventory.Inventory, findings []drift.Finding) (_ inventory.Inventory, ids []object.ID) {
	inv = inv.Clone()
	for _, finding := range findings {
		if finding.Field == nil {
			continue
		}
		path, err := object.ParsePath(cededPath(*finding.Field).String())
		if err != nil || path.CheckEditable() != nil { // The field stays drift.
			continue
		}
		record := inv.Records[finding.Object]
		record.Ignored = append(slices.Clone(record.Ignored), path)
		inv.Records[finding.Object] = record
		ids = append(ids, finding.Object)
	}
	return inv, ids
}

// cededPath returns the whole list in place of an item that is gone, because an apply adds any declared item that the
// live list lacks.
func cededPath(change diff.Change) diff.Path {
	path := change.Path
	if i := slices.Index(path, diff.Step(diff.UnknownItem{})); i >= 0 {
		return path[:i]
	}
	if _, isField := path[len(path)-1].(diff.Field); change.Removed && !isField {
		return path[:len(path)-1]
	}
	return path
}

// cededFields returns the paths that the object's record ignores, but the plan does not.
func (it *item) cededFields() []object.Path {
	return slices.DeleteFunc(slices.Clone(it.previous.Ignored), func(recorded object.Path) bool {
		isSame := func(path object.Path) bool { return path.String() == recorded.String() }
		return slices.ContainsFunc(it.ignored, isSame)
	})
}

// IDs returns the names of the declared objects in order.
func (p *Plan) IDs() []object.ID { return slices.SortedFunc(maps.Keys(p.byID), object.ID.Compare) }

// Pick returns the declared object that an argument names. A nil name stands for the only object.
func (p *Plan) Pick(name *object.ID) (object.ID, error) {
	if name != nil && p.byID[*name] != nil {
		return *name, nil
	}
	return Pick(name, p.IDs())
}

// Pick returns the object that an argument names. A nil name stands for the only object.
func Pick(name *object.ID, ids []object.ID) (object.ID, error) {
	switch {
	case name != nil:
		return object.MatchID(*name, ids)
	case len(ids) == 1:
		return ids[0], nil
	default:
		return object.ID{}, errors.New("object may be left out only in a resource with exactly one object: " +
			"set it to Kind/name, such as Deployment/web")
	}
}

// Changes lists the objects that an apply would add, change and remove. It does not consider drift.
func (p *Plan) Changes() (added, changed, removed []object.ID) {
	for _, it := range p.items {
		if it.previous == nil {
			added = append(added, it.id)
		} else if it.changed {
			changed = append(changed, it.id)
		}
	}
	for _, id := range p.pruned {
		if p.prior.Records[id].Mode != inventory.Shared {
			removed = append(removed, id)
		}
	}
	return added, changed, removed
}

// IsChanged reports whether a declared object is new, or differs from the manifest that was last applied.
func (p *Plan) IsChanged(id object.ID) bool { return p.byID[id].changed }

// Declares reports whether a declared object has a value at the path.
func (p *Plan) Declares(id object.ID, path object.Path) bool {
	return hasField(p.byID[id].declared, path)
}

func hasField(u *unstructured.Unstructured, path object.Path) bool {
	return u != nil && len(path.ForKind(u.GroupVersionKind().GroupKind()).Values(u.Object)) > 0
}

// Digest is a hash of the name and content of every object, including Secrets. It does not depend on the
// order of the objects or on how their manifests are formatted.
func (p *Plan) Digest() string {
	digests := make([]string, len(p.items))
	for i, it := range p.items {
		digests[i] = it.namespace + "/" + it.digest
	}
	slices.Sort(digests)
	return digestOf(digests)
}
