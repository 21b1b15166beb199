package changeset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func shown(value any) diff.Value { return diff.Value{State: diff.Shown, JSON: value} }

func entryOf(before, after diff.Value) Entry {
	entry := Entry{}
	entry.Add(diff.Change{Path: diff.NewPath("a"), Before: before, After: after}, "")
	return entry
}

func TestValues(t *testing.T) {
	long := strings.Repeat("é", 400)
	for want, values := range map[string][2]diff.Value{
		"1 -> true":                       {shown(1), shown(true)},
		"(none) -> {}":                    {{}, shown(map[string]any{})},
		"(hidden) -> (known after apply)": {{State: diff.Hidden}, {State: diff.Unknown}},
		"80 -> '80'":                      {shown(80), shown("80")},
		"'' -> 'a '":                      {shown(""), shown("a ")},
		"'(none)' -> 'a -> b'":            {shown("(none)"), shown("a -> b")},
		`a -> a\n`:                        {shown("a"), shown("a\n")},
		`null -> "\x1b"`:                  {shown(nil), shown("\"\x1b\"")},

		"..." + long[:150] + "a -> ..." + long[:150] + "b": {shown(long + "a"), shown(long + "b")},
		"a -> " + long[:600] + "...":                       {shown("a"), shown(long)},
	} {
		assert.Equal(t, Entry{".a": want}, entryOf(values[0], values[1]))
	}
}

func TestTextsAreComparedByLine(t *testing.T) {
	want := Entry{".a line 1 (old)": "a -> (none)", ".a line 2": "c -> x", ".a line 4": "(none) -> e"}
	require.Equal(t, want, entryOf(shown("a\nb\nc\nd\n"), shown("b\nx\nd\ne\n")))

	long := entryOf(shown(strings.Repeat("a\n", 100)), shown(strings.Repeat("b\n", 100)))
	require.Len(t, long, maxLines+1)
	require.Equal(t, "a -> b", long[".a line   1"])
	require.Equal(t, "100 lines change, of which 50 are shown", long[".a"])
}

func TestChangesWithOnePathAreAllKept(t *testing.T) {
	entry := entryOf(shown(1), shown(2))
	entry.Add(diff.Change{Path: diff.NewPath("a"), Reordered: true}, "why")
	require.Equal(t, Entry{".a": "1 -> 2; reordered (why)"}, entry)
}

type objects = map[string]Entry

func TestBeyond(t *testing.T) {
	const unknown = "1 -> (known after apply)"
	actual := Set{Objects: objects{"update Job/a-1": {".m['a b'].c line 2": "1 -> 2", noteKey: "a"}}}
	for name, test := range map[string]struct {
		planned objects
		covered bool
	}{
		"the same":          {actual.Objects, true},
		"nothing":           {},
		"another value":     {objects{"update Job/a-1": {".m['a b'].c line 2": "1 -> 3"}}, false},
		"an unknown parent": {objects{"update Job/a-1": {".m['a b']": unknown}}, true},
		"an unknown object": {objects{"update Job/a-1": {".": unknown}}, true},
		"an unknown other":  {objects{"update Job/a-1": {".m['a c']": unknown}}, false},
		"a hidden value":    {objects{"update Job/a-1": {".m['a b'].c": "1 -> (hidden)"}}, true},
		"a recreation":      {objects{"recreate Job/a-1": {".m['a b'].c line 2": "1 -> 2 (forces recreation)"}}, true},
		"the closest name":  {objects{"update Job/*": {}, "update Job/a-*": {".m": unknown}}, true},
	} {
		beyond := actual.Beyond(&Set{Objects: test.planned})
		assert.Equal(t, test.covered, beyond.IsEmpty(), name)
	}
}

func TestHasCertainChange(t *testing.T) {
	for name, test := range map[string]struct {
		objects objects
		want    bool
	}{
		"a deletion":       {objects{"delete Job/a": {}}, true},
		"a doubtful one":   {objects{"delete Job/a": {noteKey: doubtNote}}, false},
		"a known field":    {objects{"update Job/a": {".a": "1 -> (hidden)"}}, true},
		"an unknown field": {objects{"update Job/a": {".a": "1 -> (known after apply)"}}, false},
		"a hook's run":     {objects{"hook Job/a": {noteKey: "runs"}}, false},
	} {
		assert.Equal(t, test.want, (&Set{Objects: test.objects}).HasCertainChange(), name)
	}
}

func TestStoredForm(t *testing.T) {
	var set Set
	set.Add(Update, object.ID{Kind: "ConfigMap", Namespace: "n", Name: "a"}).AddAll(entryOf(shown(1), shown(2)))
	require.Equal(t, History{
		`{"revision":1,"objects":{"update ConfigMap/n/a":{".a":"1 -> 2"}}}`,
		`{"revision":2,"objects":{},"notes":["a"]}`,
	}, History{}.Append(set).Append(Set{Notes: []string{"a"}}))
}

func TestHistoryIsBounded(t *testing.T) {
	for size, wantLongest := range map[int]int{1: maxSets + 1, maxBytes: 2} {
		var history History
		longest := 0
		for revision := 1; revision <= 2*maxSets; revision++ {
			next := history.Append(Set{Notes: []string{strings.Repeat("a", size)}})
			require.Equal(t, revision, next.Since(history).Revision)
			history = next
			longest = max(longest, len(history))
		}
		require.Equal(t, wantLongest, longest)
		require.True(t, history.Since(history).IsEmpty())
	}
}
