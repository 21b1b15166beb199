package compare

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// audit returns what an upgrade did that its plan does not list, and what the plan says that is untrue.
func audit(p plan, from, to outcome) []string {
	var faults []string
	unused := maps.Clone(p)
	names := sets.New(allKeys(from.live, to.live)...).Insert(allKeys(from.declared, to.declared)...)
	for name := range names {
		action := actionOn(name, from, to)
		if action == "" {
			continue
		}
		key := p.find(action, name)
		if key == "" {
			faults = append(faults, fmt.Sprintf("%s %s is not listed", action, name))
			continue
		}
		delete(unused, key)
		for _, fault := range auditFields(action, name, p[key].claims(), from, to) {
			faults = append(faults, name+" "+fault)
		}
	}
	for key, e := range unused {
		if e.isCertain() {
			faults = append(faults, key+" is listed, but did not happen")
		}
	}
	return sets.List(sets.New(faults...))
}

// actionOn returns what an upgrade did to an object, or "" if it did nothing.
func actionOn(name string, from, to outcome) string {
	was, is := from.live[name], to.live[name]
	switch {
	case was == nil && is == nil:
		return ""
	case was == nil:
		return "create"
	case is == nil:
		return "delete"
	case object.String(was, "metadata", "uid") != object.String(is, "metadata", "uid"):
		return "recreate"
	case from.declared[name] != nil && to.declared[name] == nil:
		return "keep"
	case !reflect.DeepEqual(was, is) || !reflect.DeepEqual(from.declared[name], to.declared[name]):
		return "update"
	}
	return ""
}

// versions holds an object's nodes on each side of an upgrade.
type versions [2][]node

func auditFields(action, name string, claims []claim, from, to outcome) (faults []string) {
	nodes := nodesOf(from.declared[name], to.declared[name], from.live[name], to.live[name])
	declared, live := versions(nodes[:2]), versions(nodes[2:])
	for _, c := range claims {
		// A plan may give a value as the manifest spells it, or as the server does.
		isTrue := func(s side) bool { return declared.bearsOut(c, s) || live.bearsOut(c, s) }
		switch {
		case !isTrue(before) || !isTrue(after):
			faults = append(faults, fmt.Sprintf("%s: %q is untrue", c.key, c.text))
		case c.to != unknownText && !declared.differAt(c.path) && !live.differAt(c.path):
			faults = append(faults, c.key+" is listed, but did not change")
		case strings.Contains(c.key, "ontainers[") && strings.HasSuffix(c.key, "].image") && c.hidesNewValue():
			faults = append(faults, c.key+": the new image is not shown")
		}
	}
	if action != "update" && action != "recreate" {
		return faults
	}
	for _, n := range declared.unlisted(claims) {
		// An empty field mostly means the same as none. Where it does not, the live object shows that.
		if n.isItem() || !object.IsEmpty(n.value) {
			faults = append(faults, n.name+" differs between the manifests, but is not listed")
		}
	}
	// A live field that neither manifest has is the server's: a default, or a value that it assigns or derives. Among
	// items without names, one's default cannot be told from another's declared value, so only the manifests count.
	isDeclared := map[string]bool{}
	for _, n := range slices.Concat(declared[:]...) {
		isDeclared[n.name] = true
	}
	for _, n := range live.unlisted(claims) {
		if isDeclared[n.name] && !n.isInUnnamedList() {
			faults = append(faults, n.name+" changed on the server, but is not listed")
		}
	}
	return faults
}

// bearsOut reports whether one side has the value that a claim gives for it.
func (v versions) bearsOut(c claim, s side) bool {
	text := c.textOn(s)
	values := valuesAt(v[s], c.path, s)
	switch {
	case text == "" || text == unknownText:
		return true
	case text == absentText:
		// Another line or item may have moved into the place.
		return c.line > 0 || len(values) == 0 || len(v.identifiedPart(c.path)) < len(c.path) || v.changesShape(c.path)
	case c.line > 0:
		values = linesOf(values, c.line, s == after || c.to == absentText)
	}
	return slices.ContainsFunc(values, func(value any) bool { return shows(text, value) })
}

// changesShape reports whether a field turns from a map, a list or a value into another of these. A plan gives that as
// a removal and an addition.
func (v versions) changesShape(path []selector) bool {
	was, is := valuesAt(v[before], path, before), valuesAt(v[after], path, after)
	return len(was) > 0 && len(is) > 0 && reflect.TypeOf(was[0]) != reflect.TypeOf(is[0])
}

// linesOf returns the lines of texts: those with the number if it applies, and otherwise all.
func linesOf(texts []any, number int, applies bool) (lines []any) {
	for _, text := range texts {
		for i, line := range strings.Split(fmt.Sprint(text), "\n") {
			if !applies || i+1 == number {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// identifiedPart cuts a path before the first list item that may be another one on each side.
func (v versions) identifiedPart(path []selector) []selector {
	for i, step := range path {
		isUnnamed := func(n node) bool { return len(n.route) == i+1 && !n.route[i].isNamed && n.isOn(path[:i], after) }
		mayRepeat := step.key == "name" && slices.ContainsFunc(slices.Concat(v[:]...), isUnnamed)
		if step.isItem && (step.key == "" || mayRepeat) {
			return path[:i]
		}
	}
	return path
}

func (v versions) differAt(path []selector) bool {
	path = v.identifiedPart(path)
	return !reflect.DeepEqual(valuesAt(v[before], path, before), valuesAt(v[after], path, after))
}

// unlisted returns the leaves that only one side has, and the lists whose order changed, unless a claim covers them.
func (v versions) unlisted(claims []claim) (nodes []node) {
	for _, s := range []side{before, after} {
		others := map[string]int{}
		for _, n := range v[1-s] {
			others[n.identity()]++
		}
		for _, n := range v[s] {
			if !n.isLeaf() || slices.ContainsFunc(claims, func(c claim) bool { return c.covers(n, s) }) {
				continue
			}
			others[n.identity()]--
			if others[n.identity()] < 0 {
				nodes = append(nodes, n)
			}
		}
	}
	return append(nodes, v.unlistedOrders(claims)...)
}

// covers reports whether a claim announces a leaf's change.
func (c claim) covers(leaf node, s side) bool {
	if last := len(leaf.route) - 1; last > 0 && leaf.route[last].key == "name" && leaf.route[last-1].isItem {
		leaf.route = leaf.route[:last] // The name of an item that comes or goes is in the paths of its other fields.
	} else if leaf.isInUnnamedList() && c.line == 0 {
		// The path fits several items, so the value must tell them apart.
		if text := c.textOn(s); text == absentText || leaf.isItem() && text != "" && !shows(text, leaf.value) {
			return false
		}
	}
	return !strings.HasPrefix(c.text, reorderedText) && leaf.isOn(c.path, s)
}

func (v versions) unlistedOrders(claims []claim) (lists []node) {
	earlier := map[string]any{}
	for _, n := range v[before] {
		earlier[n.name] = n.value
	}
	for _, n := range v[after] {
		if n.isInUnnamedList() || !isReordered(earlier[n.name], n.value) {
			continue
		}
		// A plan may also give a move as changes to the items, but not if it selects them by their names.
		announces := func(c claim) bool {
			return n.isOn(c.path, after) && len(v.identifiedPart(c.path)) <= len(n.route)
		}
		if !slices.ContainsFunc(claims, announces) {
			lists = append(lists, n)
		}
	}
	return lists
}

// isReordered reports whether the items that two lists share, by name or else by content, are in another order.
func isReordered(a, b any) bool {
	identities := func(value any) (ids []string) {
		items, _ := value.([]any)
		for _, item := range items {
			ids = append(ids, cmp.Or(fieldOf(item, "name"), jsonOf(item)))
		}
		return ids
	}
	shared := func(ids, others []string) []string {
		return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !slices.Contains(others, id) })
	}
	first, second := identities(a), identities(b)
	return !slices.Equal(shared(first, second), shared(second, first))
}
