package fieldtree

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Options say how two trees are compared.
type Options struct {
	// RemoveByHand counts the undeclared fields that were added by hand as removed.
	RemoveByHand bool
	// OthersOwnFields is true if the apply does not own the fields that it drops, so that it cannot remove them.
	OthersOwnFields bool
	// Reveal shows the values that were stored with Visibility.OnRequest.
	Reveal bool
}

// Compare returns a change for each value that differs, in a stable order. Either tree may be nil.
func (s Salt) Compare(before, after *Node, options Options) []diff.Change {
	c := comparison{Salt: s, Options: options}
	c.compare(make(diff.Path, 0, 32), before, after, scope{})
	return c.changes
}

type comparison struct {
	Salt
	Options
	changes []diff.Change
}

// scope is what a field inherits from the maps and lists that hold it.
type scope struct {
	isObserved bool
	// isReplaced is true inside an atomic map or list that the manifest declares.
	isReplaced bool
}

func (c *comparison) compare(path diff.Path, before, after *Node, in scope) {
	in.isObserved = in.isObserved || before.is(observed)
	// A declared map that is empty may be one that the server fills with defaults.
	in.isReplaced = in.isReplaced || (before.is(atomic) && (after.isList() || len(after.fields()) > 0))
	switch {
	case before == nil && after == nil:
	case before == nil && in.isObserved && after.is(omitted):
	case before.is(writeOnly) && !after.is(writeOnly):
		c.add(path, before, &Node{Flags: unknown})
	case in.isObserved && before.isPlain() && before.Value == nil &&
		after.isEmpty(): // Some empty lists are read as null.
	case after.is(incidental), after == nil && c.stays(path, before, in):
	case after.is(unknown):
		if before == nil || before.Alias == "" || before.Alias != after.Alias {
			c.add(path, before, after)
		}
	case before.isValue() && after.isValue(), before != nil && after != nil && (before.is(opaque) || after.is(opaque)):
		if !c.isSameValue(before, after) {
			c.add(path, before, after)
		}
	case before.isLeaf() && after.isLeaf() && before.isValue() != after.isValue():
		c.add(path, before, after)
	case before != nil && after != nil && (before.isMap() != after.isMap() || before.isList() != after.isList()):
		c.compare(path, before, nil, in)
		c.compare(path, nil, after, in)
	case before.isMap() || after.isMap():
		c.compareMaps(path, before, after, in)
	case before.isList() || after.isList():
		c.compareLists(path, before, after, in)
	default:
		c.add(path, before, after)
	}
}

// stays reports whether a live field remains although the manifest lacks it.
func (c *comparison) stays(path diff.Path, n *Node, in scope) bool {
	if in.isReplaced {
		byDefault := object.ServerDefault(path.LastField())
		isDefault := byDefault != nil && n.isValue() && c.isSameValue(n, &Node{Value: byDefault})
		// Before Kubernetes 1.34, the server writes a null into the metadata of every template.
		isUnsetTime := path.LastField() == "creationTimestamp" && n.isPlain() && n.Value == nil
		return isDefault || isUnsetTime || n.isEmpty()
	}
	return c.OthersOwnFields || (n.is(incidental) && (!n.is(byHand) || !c.RemoveByHand))
}

func (s Salt) isSameValue(before, after *Node) bool {
	if before.isPlain() && after.isPlain() && before.Alias == "" {
		return before.Value == after.Value
	}
	hash := s.fingerprint(after)
	return hash != "" && (hash == s.fingerprint(before) || hash == before.Alias)
}

func (c *comparison) compareMaps(path diff.Path, before, after *Node, in scope) {
	names := sets.KeySet(before.fields()).Union(sets.KeySet(after.fields()))
	isWhole := before == nil || after == nil
	if isWhole && len(names) == 0 {
		c.add(path, before, after)
	}
	for _, name := range sets.List(names) {
		child := append(path, diff.Field(name)) //nolint:gocritic // add copies the path.
		if isWhole && namesItem(child) && cmp.Or(before, after).setsMoreThan(name) {
			continue // The other fields' paths have the name.
		}
		c.compare(child, before.field(name), after.field(name), in)
	}
}

func (n *Node) setsMoreThan(field string) bool {
	for name, child := range n.Fields {
		if name != field && child.isSet() {
			return true
		}
	}
	return false
}

func (c *comparison) compareLists(path diff.Path, before, after *Node, in scope) {
	pairs := c.pairItems(before.items(), after.items())
	if (before == nil || after == nil) && len(pairs) == 0 {
		c.add(path, before, after)
	}
	if isReordered(pairs) {
		c.changes = append(c.changes, diff.Change{Path: path.Append(), Reordered: true})
	}
	for _, p := range pairs {
		if p.a == nil && p.b.isPlain() && p.b.Value == nil { // An ignored item leaves a null, and is not put back.
			continue
		}
		c.compare(append(path, p.step()), p.a, p.b, in)
	}
}

func (c *comparison) add(path diff.Path, before, after *Node) {
	change := diff.Change{Path: path.Append(), Added: before == nil, Removed: after == nil}
	change.After = c.valueOf(after, c.Reveal)
	// What keeps the new value from being shown, such as a Secret that it comes from, holds for the old one too.
	change.Before = c.valueOf(before, c.Reveal && (after == nil || change.After.State == diff.Shown))
	c.changes = append(c.changes, change)
}

func (c *comparison) valueOf(n *Node, reveal bool) diff.Value {
	if n == nil {
		return diff.Value{}
	}
	if n.is(unknown) {
		return diff.Value{State: diff.Unknown}
	}
	value := diff.Value{State: diff.Hidden, Hash: c.fingerprint(n)}
	if n.isEmpty() || (n.isPlain() && (!n.is(withheld) || reveal)) {
		value.State = diff.Shown
		value.JSON = n.JSON()
	}
	if n.is(omitted) {
		value.Hash = c.hash(nil)
	}
	return value
}
