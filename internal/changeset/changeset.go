// Package changeset is what a plan says that it will do to a resource's objects, and what the apply is then held to.
package changeset

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Action is what an apply does to an object.
type Action string

// The values of Action.
const (
	Create   Action = "create"
	Update   Action = "update"
	Recreate Action = "recreate"
	Delete   Action = "delete"
	// Keep leaves an object on the cluster although it is no longer declared.
	Keep Action = "keep"
	// Hook is for an object that Helm creates at a point in a release's life.
	Hook Action = "hook"
)

// Set is the changes of one plan. Its JSON is an element of the attribute `changes`, which users' policies read.
type Set struct {
	// Revision counts the applies of a resource that had changes.
	Revision int `json:"revision"`
	// Objects is keyed by an action and an object, such as "update ConfigMap/shop/settings".
	Objects map[string]Entry `json:"objects"`
	Notes   []string         `json:"notes,omitempty"`
}

func key(action Action, id object.ID) string { return string(action) + " " + id.String() }

// Add lists an action, and returns its entry.
func (s *Set) Add(action Action, id object.ID) Entry {
	if s.Objects == nil {
		s.Objects = map[string]Entry{}
	}
	if !s.Lists(action, id) {
		s.Objects[key(action, id)] = Entry{}
	}
	return s.Entry(action, id)
}

// Remove takes an action off the list.
func (s *Set) Remove(action Action, id object.ID) { delete(s.Objects, key(action, id)) }

// Entry returns nil if the action is not listed.
func (s *Set) Entry(action Action, id object.ID) Entry { return s.Objects[key(action, id)] }

// Lists reports whether the set has the action.
func (s *Set) Lists(action Action, id object.ID) bool { return s.Entry(action, id) != nil }

// Merge adds the entries of another set.
func (s *Set) Merge(other Set) {
	if s.Objects == nil {
		s.Objects = map[string]Entry{}
	}
	maps.Copy(s.Objects, other.Objects)
}

// IsEmpty reports whether there is nothing to show.
func (s *Set) IsEmpty() bool { return len(s.Objects) == 0 && len(s.Notes) == 0 }

// HasCertainChange reports whether any object is certain to differ from its last manifest. A hook's run does not count.
func (s *Set) HasCertainChange() bool {
	for name, entry := range s.Objects {
		action, _, _ := strings.Cut(name, " ")
		isAboutFields := slices.Contains([]Action{Update, Recreate, Hook}, Action(action))
		if entry[noteKey] != doubtNote && (!isAboutFields || entry.HasKnownChange()) {
			return true
		}
	}
	return false
}

// Beyond returns what the set does that a planned set did not say.
func (s *Set) Beyond(planned *Set) (beyond Set) {
	beyond.Objects = map[string]Entry{}
	for name, entry := range s.Objects {
		plannedEntry := planned.find(name)
		unplanned := maps.Clone(entry)
		maps.DeleteFunc(unplanned, plannedEntry.covers)
		if plannedEntry == nil || len(unplanned) > 0 {
			beyond.Objects[name] = unplanned
		}
	}
	return beyond
}

// UnknownName ends the part of an object's name that is known before apply.
const UnknownName = "*"

// find returns the entry that announces an action, or nil. An update does less than a planned recreation.
func (s *Set) find(name string) Entry {
	if entry := s.Objects[name]; entry != nil {
		return entry
	}
	if id, ok := strings.CutPrefix(name, string(Update)); ok && s.Objects[string(Recreate)+id] != nil {
		return s.Objects[string(Recreate)+id]
	}
	longest := ""
	for planned := range s.Objects {
		prefix, isPartial := strings.CutSuffix(planned, UnknownName)
		if isPartial && strings.HasPrefix(name, prefix) && len(planned) > len(longest) {
			longest = planned
		}
	}
	return s.Objects[longest]
}

// Keys returns each action with its object, in order.
func (s *Set) Keys() []string { return slices.Sorted(maps.Keys(s.Objects)) }

// String returns the set as indented lines.
func (s *Set) String() string {
	var lines []string
	for _, name := range s.Keys() {
		lines = append(lines, name)
		for _, path := range slices.Sorted(maps.Keys(s.Objects[name])) {
			lines = append(lines, "  "+path+": "+s.Objects[name][path])
		}
	}
	return strings.Join(append(lines, s.Notes...), "\n")
}

// History is the value of `changes`: the JSON of the latest sets. Terraform prints the difference between state and
// plan, so a set that left the history would be printed again, as a removal.
type History []string

// A history keeps its latest set in any case, and the others only within these limits.
const (
	maxSets  = 10
	maxBytes = 256 << 10
)

// IsFull reports whether Append drops sets. It drops all but the latest at once, so that few plans show removals.
func (h History) IsFull() bool {
	size := 0
	for _, text := range h {
		size += len(text)
	}
	return len(h) > maxSets || (len(h) > 1 && size > maxBytes)
}

// Append returns the history with the set as its next revision.
func (h History) Append(s Set) History {
	latest := ""
	for _, text := range h {
		if revision := decode(text).Revision; revision > s.Revision {
			s.Revision = revision
			latest = text
		}
	}
	s.Revision++
	if h.IsFull() {
		h = History{latest}
	}
	return append(slices.Clone(h), encode(s))
}

// Since returns the set that was appended to an earlier history. It is empty if there is none.
func (h History) Since(earlier History) *Set {
	added := slices.DeleteFunc(slices.Clone(h), func(text string) bool { return slices.Contains(earlier, text) })
	return decode(cmp.Or(added...))
}

func encode(s Set) string {
	s.Merge(Set{}) // Policies should find an empty map, not a null.
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // Strings always encode.
	return strings.TrimSpace(text.String())
}

// decode returns an empty set for any other text, which approves nothing.
func decode(text string) *Set {
	var s Set
	_ = json.Unmarshal([]byte(text), &s)
	return &s
}
