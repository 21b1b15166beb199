package compare

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte("{"+text+"}"), &value))
	return value
}

func TestAuditFields(t *testing.T) {
	const (
		pods     = "containers: [{name: a, image: x}, {name: b, image: z}]"
		newImage = "containers: [{name: a, image: w}, {name: b, image: z}]"
		image    = `".containers[?(@.name=='a')].image"`
		unlisted = " differs between the manifests, but is not listed"
	)
	// The live objects equal the manifests unless one is given. Only the first fault is compared.
	tests := map[string]struct{ from, to, liveTo, entry, want string }{
		"listed":          {from: "a: 1", to: "a: 2", entry: ".a: 1 -> 2"},
		"hidden":          {from: "a: 1", to: "a: 2", entry: ".a: (hidden) -> (known after apply)"},
		"quoted":          {from: `a: {b.c: ""}`, to: `a: {b.c: x -> y}`, entry: `".a['b.c']": "'' -> 'x -> y'"`},
		"excerpt":         {from: "a: abcd", to: "a: abxd", entry: ".a: ...bc... -> ...bx..."},
		"other shape":     {from: "a: []", to: "a: 1", entry: `.a: "[] -> (none); (none) -> 1"`},
		"wrong old value": {from: "a: 1", to: "a: 2", entry: ".a: 0 -> 2", want: `.a: "0 -> 2" is untrue`},
		"wrong new value": {from: "a: 1", to: "a: 2", entry: ".a: 1 -> 3", want: `.a: "1 -> 3" is untrue`},
		"not removed":     {from: "a: 1", to: "a: 2", entry: ".a: 1 -> (none)", want: `.a: "1 -> (none)" is untrue`},
		"unchanged": {
			from: "a: 1", to: "a: 1", entry: ".a: (hidden) -> (hidden)", want: ".a is listed, but did not change",
		},
		"unknown, and unchanged": {from: "a: 1", to: "a: 1", entry: ".a: 1 -> (known after apply)"},
		"only in the manifests":  {from: "a: 1", to: "a: 2", liveTo: "a: 1", want: ".a" + unlisted},
		"only on the server": {
			from: "a: 1", to: "a: 1", liveTo: "a: 2", want: ".a changed on the server, but is not listed",
		},
		"an empty value is stored": {to: `a: ""`, want: ".a changed on the server, but is not listed"},
		"a default comes along":    {to: "a: 1", liveTo: "a: 1, b: 2", entry: ".a: (none) -> 1"},
		"the server's spelling":    {to: "cpu: 0.5", liveTo: "cpu: 500m", entry: ".cpu: (none) -> 500m"},

		"image": {from: pods, to: newImage, entry: image + ": x -> w"},
		"hidden image": {
			from: pods, to: newImage, entry: image + ": x -> (hidden)",
			want: ".containers[?(@.name=='a')].image: the new image is not shown",
		},
		"swapped values": {
			from: pods, to: "containers: [{name: a, image: z}, {name: b, image: x}]", liveTo: pods,
			entry: image + ": x -> z", want: ".containers[b].image" + unlisted,
		},
		"removed item":  {from: pods, to: "containers: [{name: b, image: z}]", entry: image + ": x -> (none)"},
		"inserted item": {from: "a: [p, q]", to: "a: [o, p, r]", entry: `".a[0]": (none) -> o, ".a[2]": q -> r`},
		"wrong position": {
			from: "a: [p]", to: "a: [p, q]", entry: `".a[0]": (none) -> q`, want: `.a[0]: "(none) -> q" is untrue`,
		},
		"one of two removals": {
			from: "a: [p, q]", to: "a: []", entry: `".a[0]": p -> (none)`, want: ".a[*]" + unlisted,
		},
		"unlisted item":  {from: "a: [p]", to: "a: [p, p]", want: ".a[*]" + unlisted},
		"reordered":      {from: "a: [{name: p}, {name: q}]", to: "a: [{name: q}, {name: p}]", entry: ".a: reordered"},
		"unlisted order": {from: "a: [p, q]", to: "a: [q, p]", liveTo: "a: [p, q]", want: ".a" + unlisted},

		"line": {from: `a: "p\nq"`, to: `a: "o\np"`, entry: ".a line 1: (none) -> o, .a line 2 (old): q -> (none)"},
		"wrong line": {
			from: `a: "p\nq"`, to: `a: "p\nr"`, entry: ".a line 1: q -> r", want: `.a line 1: "q -> r" is untrue`,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			outcomeOf := func(declared, live string) outcome {
				return outcome{
					declared: parse[map[string]map[string]any](t, "w: {"+declared+"}"),
					live:     parse[map[string]map[string]any](t, "w: {"+cmp.Or(live, declared)+"}"),
				}
			}
			claims := parse[entry](t, test.entry).claims()
			faults := auditFields("update", "w", claims, outcomeOf(test.from, ""), outcomeOf(test.to, test.liveTo))
			require.Equal(t, test.want, cmp.Or(faults...))
		})
	}
}

func TestAuditObjects(t *testing.T) {
	const (
		old       = "w-1: {metadata: {uid: a}, v: 1}"
		updated   = "w-1: {metadata: {uid: a}, v: 2}"
		recreated = "w-1: {metadata: {uid: b}, v: 1}"
	)
	tests := map[string]struct{ from, to, plan, want string }{
		"nothing":             {old, old, "", ""},
		"created":             {"", old, "create w-1: {}", ""},
		"random name":         {"", old, "create w-*: {}", ""},
		"unlisted creation":   {"", old, "create v-*: {note: known only after apply}", "create w-1 is not listed"},
		"deleted":             {old, "", "delete w-1: {}", ""},
		"unlisted deletion":   {old, "", "", "delete w-1 is not listed"},
		"recreated":           {old, recreated, "recreate w-1: {}", ""},
		"unlisted recreation": {old, recreated, "", "recreate w-1 is not listed"},
		"unlisted update":     {old, updated, "", "update w-1 is not listed"},
		"updated after all": {
			old, updated, "recreate w-1: {.v: 1 -> (known after apply) (forces recreation if it changes)}", "",
		},
		"needless recreation": {
			old, updated, "recreate w-1: {.v: 1 -> 2 (forces recreation)}",
			"recreate w-1 is listed, but did not happen\nupdate w-1 is not listed",
		},
		"not deleted":   {old, old, "delete w-1: {}", "delete w-1 is listed, but did not happen"},
		"not updated":   {old, old, "update w-1: {.v: 1 -> 2}", "update w-1 is listed, but did not happen"},
		"may be update": {old, old, "update w-1: {.v: 1 -> (known after apply)}", ""},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			from := outcome{live: parse[map[string]map[string]any](t, test.from)}
			to := outcome{live: parse[map[string]map[string]any](t, test.to)}
			require.Equal(t, test.want, strings.Join(audit(parse[plan](t, test.plan), from, to), "\n"))
		})
	}
}

func TestReadPlan(t *testing.T) {
	const first, second = `"{\"objects\": {\"create w\": {}}}"`, `"{\"objects\": {\"delete w\": {}}}"`
	read := func(planned string) (plan, error) {
		return readPlan([]byte(`{"resource_changes": [{"change": {"before": {"changes": [` + first + `]}, "after": {` +
			planned + `}}}]}`))
	}
	p, err := read(`"changes": [` + second + "," + first + "]")
	require.NoError(t, err)
	require.Equal(t, plan{"delete w": {}}, p)
	for _, unknown := range []string{"", `"changes": [` + first + ", null]"} {
		_, err := read(unknown)
		require.ErrorContains(t, err, "known only after apply")
	}
}
