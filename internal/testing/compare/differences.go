package compare

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// run holds a snapshot after each step of one tool.
type run []snapshot

// field names a leaf of an object. An empty path stands for the object's existence.
type field struct{ object, path string }

func (f field) String() string { return strings.TrimSpace(f.object + " " + f.path) }

// at returns a field's value after a step, or nil if it is absent.
func (r run) at(step int, f field) any {
	if step < 0 {
		return nil
	}
	value := r[step][f.object][f.path]
	if a, ok := value.(assigned); ok {
		return a.value
	}
	return value
}

func (r run) isAssigned(step int, f field) bool {
	_, ok := r[step][f.object][f.path].(assigned)
	return ok
}

// difference is a field that Kubewright left otherwise than helm or kubectl did.
type difference struct {
	field
	step         int
	theirs, ours string
}

// verdict is the outcome of comparing runs.
type verdict struct {
	differences []difference
	// random holds the fields that the server assigned, or that differ only as between runs of helm or kubectl.
	random sets.Set[field]
	// objects and fields count what was compared, over all steps.
	objects, fields int
}

// judge compares Kubewright's run with one or more runs of helm or kubectl.
func judge(ours run, theirs []run) verdict {
	if len(theirs) > 1 {
		ours, theirs = pairRandomNames(ours, theirs)
	}
	v := verdict{random: sets.New[field]()}
	for step := range ours {
		for _, name := range allKeys(ours[step], theirs[0][step]) {
			ourFields, theirFields := ours[step][name], theirs[0][step][name]
			if ourFields == nil || theirFields == nil {
				d := difference{field{object: name}, step, presence(theirFields), presence(ourFields)}
				v.differences = append(v.differences, d)
				continue
			}
			v.objects++
			for _, path := range allKeys(ourFields, theirFields) {
				v.judgeField(step, field{name, path}, ours, theirs)
			}
		}
	}
	return v
}

func (v *verdict) judgeField(step int, f field, ours run, theirs []run) {
	v.fields++
	value := ours.at(step, f)
	samples := make([]any, len(theirs))
	for i, r := range theirs {
		samples[i] = r.at(step, f)
	}
	if slices.Contains(samples, value) {
		return
	}
	bothAssigned := ours.isAssigned(step, f) && theirs[0].isAssigned(step, f)
	if !bothAssigned && !resembles(value, samples) {
		shownTheirs, shownOurs := show(f, theirs[0][step][f.object][f.path], ours[step][f.object][f.path])
		v.differences = append(v.differences, difference{f, step, shownTheirs, shownOurs})
		return
	}
	// A drawn value must also last as long as theirs do: a password that Helm keeps must be kept.
	fates := make([]string, len(theirs))
	for i, r := range theirs {
		fates[i] = r.fate(step, f)
	}
	if fate := ours.fate(step, f); !slices.Contains(fates, fate) {
		v.differences = append(v.differences, difference{f, step, fates[0], fate})
		return
	}
	v.random.Insert(f)
}

func (r run) fate(step int, f field) string {
	if r.at(step, f) == r.at(step-1, f) {
		return "the value from before the upgrade"
	}
	return "a new value"
}

// pairRandomNames gives the same name in every run to objects whose names are drawn at random: those
// that only one run has. They are paired by kind, namespace and the order of their names.
func pairRandomNames(ours run, theirs []run) (run, []run) {
	runs := append([]run{ours}, theirs...)
	renamed := make([]run, len(runs))
	for step := range ours {
		seen := map[string]int{}
		for _, r := range runs {
			for name := range r[step] {
				seen[name]++
			}
		}
		// Only their runs are evidence that a kind's names are random.
		drawn := sets.New[string]()
		for name := range theirs[0][step] {
			if seen[name] == 1 {
				drawn.Insert(path.Dir(name))
			}
		}
		isDrawn := func(name string) bool { return seen[name] == 1 && drawn.Has(path.Dir(name)) }
		for i, r := range runs {
			renamed[i] = append(renamed[i], r[step].numbered(isDrawn))
		}
	}
	return renamed[0], renamed[1:]
}

// numbered returns a copy in which the selected objects have numbers for names.
func (s snapshot) numbered(selected func(name string) bool) snapshot {
	result := snapshot{}
	counts := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		key := name
		if selected(name) {
			prefix := path.Dir(name)
			counts[prefix]++
			key = fmt.Sprintf("%s/(random name %d)", prefix, counts[prefix])
		}
		result[key] = s[name]
	}
	return result
}

func allKeys[M ~map[string]V, V any](a, b M) []string {
	return sets.List(sets.KeySet(a).Union(sets.KeySet(b)))
}

func presence(object fields) string {
	if object == nil {
		return "absent"
	}
	return "present"
}

// show returns two values as they are printed. Long texts start shortly before they first differ.
func show(f field, theirs, ours any) (string, string) {
	const before, width = 30, 100
	a, _ := theirs.(string)
	b, _ := ours.(string)
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	one := func(value any) string {
		text, isText := value.(string)
		switch {
		case value == nil:
			return "absent"
		case !isText:
			return fmt.Sprint(value)
		case strings.HasPrefix(f.object, "Secret/") && strings.HasPrefix(f.path, ".data"):
			return fmt.Sprintf("(%d bytes)", len(text))
		case max(len(a), len(b)) <= width:
			return fmt.Sprintf("%q", text)
		}
		start := max(0, common-before)
		return fmt.Sprintf("%q (from byte %d of %d)", text[start:min(len(text), start+width)], start, len(text))
	}
	return one(theirs), one(ours)
}
