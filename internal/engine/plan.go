package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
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

// NewUncheckedPlan is NewPlan for a plan that is only shown, so it refuses no prune.
func NewUncheckedPlan(declaration Declaration, prior inventory.Inventory) (*Plan, error) {
	declaration.Ignore = Optional(declaration.Ignore)
	return newPlan(declaration, prior)
}

// NewPartialPlan is NewPlan for only some of a resource's objects. It prunes nothing.
func NewPartialPlan(declaration Declaration, prior inventory.Inventory) (*Plan, error) {
	p, err := NewUncheckedPlan(declaration, prior)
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
		if o.Alternative != nil {
			ownership.RemoveTracking(o.Alternative)
			object.Normalize(o.Alternative)
		}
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
	return p, parallel.Each(p.items, func(it *item) error { // Large CRDs take long to hash.
		it.computeDigest(prior.Owner)
		return nil
	})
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
		it.visibility = p.policy.visibility(o, it.sensitive)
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
	if p.policy.AllowDataLoss || p.policy.SpareData {
		return nil
	}
	withData := p.prior.HoldingData(p.pruned)
	if len(withData) == 0 {
		return p.checkStatefulSetsNotRenamed()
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

// scopes works out which kinds are namespaced without asking the cluster.
type scopes struct {
	defaultNamespace string
	isRelease        bool
	// crds are those in the declaration.
	crds map[schema.GroupKind]object.CRDInfo
	// namespaced has the kinds whose scope the inventory or the declaration shows.
	namespaced map[schema.GroupKind]bool
}

func newScopes(declaration Declaration, prior inventory.Inventory) scopes {
	s := scopes{
		defaultNamespace: cmp.Or(declaration.Namespace, metav1.NamespaceDefault),
		isRelease:        declaration.helmRelease() != "",
		crds:             map[schema.GroupKind]object.CRDInfo{},
		namespaced:       map[schema.GroupKind]bool{},
	}
	for id, record := range prior.Records {
		s.namespaced[id.GroupKind()] = record.Namespaced
	}
	for _, o := range declaration.Objects {
		if crd, ok := object.ParseCRD(o.Object); ok {
			s.crds[crd.Kind] = crd
		}
		id := object.IDOf(o.Object)
		if declaration.Namespace == "" && id.Namespace == "" && !object.IsBuiltInGroup(id.Group) {
			s.namespaced[id.GroupKind()] = false
		}
	}
	return s
}

// location returns where an object lives. A manifest may give a namespace to a cluster-scoped custom
// object. That namespace is part of the object's name in the plan, but not of its location.
func (s scopes) location(id object.ID) object.ID {
	if namespaced, known := s.namespaced[id.GroupKind()]; known && !namespaced {
		id.Namespace = ""
	}
	return id
}

func (s scopes) newItem(o Object) (*item, error) {
	id := object.IDOf(o.Object)
	it := &item{
		id:               id,
		origin:           o.Origin,
		namespace:        cmp.Or(id.Namespace, s.defaultNamespace),
		role:             o.Role,
		wave:             o.Wave,
		sensitive:        o.Sensitive || o.WriteOnlyVersion != nil || id.GroupKind() == object.Secret,
		holdsData:        o.HoldsData,
		skipTaint:        o.SkipTaint,
		writeOnlyVersion: o.WriteOnlyVersion,
		source:           o.Object,
		inRelease:        s.isRelease,
		isMasked:         o.Visibility != nil,
		forcesRecreation: o.ForcesRecreation,
		mayBeAbsent:      o.MayBeAbsent,
		recorded:         o.recorded,
	}
	namespaced, known := object.BuiltInScope(id.GroupKind())
	if crd, ok := s.crds[id.GroupKind()]; ok {
		version := o.Object.GroupVersionKind().Version
		if !slices.Contains(crd.Served, version) {
			served := strings.Join(crd.Served, ", ")
			return nil, fmt.Errorf("%s: the CRD of %s serves %s, not %s", it.origin, id.GroupKind(), served, version)
		}
		namespaced, known = crd.Namespaced, true
	} else if !known && id.Namespace == "" {
		namespaced, known = s.namespaced[id.GroupKind()]
		it.scopeUnknown = !known
	}
	it.id.Namespace = it.namespace
	if known && !namespaced {
		it.id.Namespace = ""
	}
	it.source.SetNamespace("")
	it.declared = ssa.ResolveNulls(it.source)
	if o.Alternative != nil {
		o.Alternative.SetNamespace("")
		it.alternative = ssa.ResolveNulls(o.Alternative)
	}
	return it, nil
}
