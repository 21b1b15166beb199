package fieldtree

import (
	"cmp"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Observation is a live object, and what is known about who set its fields.
type Observation struct {
	Live map[string]any
	// Whole asks for all of the object. Otherwise only the fields below replace the declared ones.
	Whole bool
	// Drift lists the declared fields that have changed.
	Drift []diff.Change
	// Applied are further fields that an apply removes unless it declares them.
	Applied []diff.Path
	// Atomic are the fields that have one owner for all that is in them.
	Atomic []diff.Path
	// ByHand are the undeclared fields that someone has added by hand.
	ByHand []diff.Path
	// Visibility is for the live values.
	Visibility Visibility
	// ShowNumbers also shows a live number or boolean if the declared value is shown.
	ShowNumbers bool
}

// Observe returns the tree of the last applied manifest, which may be nil, with live values in place of its own.
func (s Salt) Observe(declared *Node, o Observation) *Node {
	live := s.Build(o.Live, nil, ShowAll)
	m := merger{
		builder:     builder{s, o.Visibility},
		showNumbers: o.ShowNumbers,
		marks:       map[*Node]mark{live: {}},
		missing:     map[*Node][]string{},
	}
	for _, change := range o.Drift {
		m.mark(live, change.Path, mark{whole: !change.Reordered, applied: !change.Reordered})
	}
	for _, path := range o.Applied {
		m.mark(live, path, mark{whole: true, applied: true})
	}
	for _, path := range o.Atomic {
		m.mark(live, path, mark{atomic: true})
	}
	for _, path := range o.ByHand {
		m.mark(live, path, mark{whole: true, byHand: true})
	}
	return m.merge(make(diff.Path, 0, 32), declared, live, mark{whole: o.Whole})
}

// mark applies to a live node and all below it. The zero mark is for a node that has a marked one below it.
type mark struct{ whole, applied, atomic, byHand bool }

func (m mark) or(other mark) mark {
	return mark{m.whole || other.whole, m.applied || other.applied, m.atomic || other.atomic, m.byHand || other.byHand}
}

type merger struct {
	builder
	showNumbers bool
	marks       map[*Node]mark
	// missing holds the keys that were removed from each live map.
	missing map[*Node][]string
}

func (m merger) mark(n *Node, path diff.Path, with mark) {
	if len(path) == 0 {
		m.marks[n] = m.marks[n].or(with)
		return
	}
	m.marks[n] = m.marks[n].or(mark{})
	if name, ok := path[0].(diff.Field); ok && n.field(string(name)) == nil {
		m.missing[n] = append(m.missing[n], string(name))
	}
	for _, child := range follow(n, path[0]) {
		m.mark(child, path[1:], with)
	}
}

// follow returns the nodes that a step selects. One key may select several items, such as port 53 for TCP and UDP.
func follow(n *Node, step diff.Step) (selected []*Node) {
	if name, ok := step.(diff.Field); ok && n.field(string(name)) != nil {
		return []*Node{n.field(string(name))}
	}
	keyed, isKeyed := step.(diff.KeyedItem)
	for i, item := range n.Items {
		key := item.field(keyed.Key)
		if step == diff.Index(i) || (isKeyed && key.isValue() && key.Value == wholeAsInt(keyed.Value)) {
			selected = append(selected, item)
		}
	}
	return selected
}

func (m merger) merge(path diff.Path, declared, live *Node, inherited mark) (merged *Node) {
	own, isMarked := m.marks[live]
	mark := own.or(inherited)
	switch {
	case !isMarked && !mark.whole:
		return declared
	case declared.is(opaque):
		return &Node{Hash: m.fingerprint(live), Flags: opaque}
	case live.isMap():
		merged = m.mergeMap(path, declared, live, mark)
	case live.isList():
		merged = m.mergeList(path, declared, live, mark)
	case declared.isValue() && !declared.is(incidental) && m.isSameValue(declared, live):
		return declared
	default:
		return m.mergeValue(path, declared, live, mark)
	}
	if merged.isLeaf() {
		merged.Flags |= undeclaredFlags(path, declared, live, mark)
	} else if own.atomic {
		merged.Flags |= atomic
	}
	return merged
}

func (m merger) mergeMap(path diff.Path, declared, live *Node, mark mark) *Node {
	merged := &Node{Fields: map[string]*Node{}, Flags: observed}
	for name, child := range live.Fields {
		if field := m.merge(append(path, diff.Field(name)), declared.field(name), child, mark); field != nil {
			merged.Fields[name] = field
		}
	}
	if mark.whole || declared == nil {
		return merged
	}
	for name, field := range declared.Fields {
		if live.Fields[name] == nil && !slices.Contains(m.missing[live], name) { // The server never stored it.
			merged.Fields[name] = field
		}
	}
	return merged
}

func (m merger) mergeList(path diff.Path, declared, live *Node, mark mark) *Node {
	merged := &Node{Items: []*Node{}, Flags: observed}
	for _, p := range m.pairItems(declared.items(), live.Items) {
		if p.b == nil {
			continue
		}
		if item := m.merge(append(path, p.step()), p.a, p.b, mark); item != nil {
			merged.Items = append(merged.Items, item)
		}
	}
	return merged
}

func (m merger) mergeValue(path diff.Path, declared, live *Node, mark mark) *Node {
	b := m.builder
	flags := undeclaredFlags(path, declared, live, mark)
	_, isText := live.Value.(string)
	switch {
	case flags == incidental: // A webhook may have put anything there, and a plan rarely needs it.
		b.Value = nil
	case m.showNumbers && !isText && declared.isPlain() && !declared.is(withheld) && path.LastField() != "":
		b.Visibility = ShowAll
	}
	merged := b.buildValue(path, live.Value, nil)
	merged.Flags |= flags
	return merged
}

func undeclaredFlags(path diff.Path, declared, live *Node, mark mark) flags {
	isDefault := live.Value != nil && live.Value == object.ServerDefault(path.LastField())
	switch {
	case declared != nil && !declared.is(incidental):
		return 0
	case mark.byHand:
		return incidental | byHand
	case mark.applied && !isDefault:
		return 0
	default:
		return incidental
	}
}

// WithAssigned adds values that the server has assigned. Declaring one of them later is then no change.
func (s Salt) WithAssigned(declared *Node, assigned map[string]any) *Node {
	if len(assigned) == 0 || !declared.isMap() {
		return declared
	}
	return addMissing(declared, s.Observe(nil, Observation{Live: assigned, Whole: true}))
}

func addMissing(n, from *Node) *Node {
	if !n.isMap() || !from.isMap() {
		return cmp.Or(n, from)
	}
	result := &Node{Fields: map[string]*Node{}, Flags: n.Flags}
	for _, fields := range []map[string]*Node{n.Fields, from.Fields} {
		for name := range fields {
			result.Fields[name] = addMissing(n.Fields[name], from.Fields[name])
		}
	}
	return result
}
