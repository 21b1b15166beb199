package fieldtree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const salt = Salt("salt")

func parse(t *testing.T, fields string) (content map[string]any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte("{"+fields+"}"), &content))
	return content
}

// public hides the values and names that start with "secret".
var public = Visibility{
	Value: func(_ diff.Path, value any) bool { return !strings.HasPrefix(fmt.Sprint(value), "secret") },
	Name:  func(name string) bool { return !strings.HasPrefix(name, "secret") },
}

func tree(t *testing.T, fields string) *Node {
	t.Helper()
	return salt.Build(parse(t, fields), nil, public)
}

// compare describes the changes from a tree that has been through state.
func compare(before, after *Node, options Options) string {
	text := func(value diff.Value) any {
		texts := map[diff.State]any{diff.Absent: "-", diff.Hidden: "*", diff.Unknown: "?", diff.Shown: value.JSON}
		return texts[value.State]
	}
	var lines []string
	for _, c := range salt.Compare(Decode(before.Encode()), after, options) {
		line := fmt.Sprintf("%s %v %v", c.Path.SingleQuoted(), text(c.Before), text(c.After))
		if c.Reordered {
			line = c.Path.SingleQuoted() + " reordered"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestCompare(t *testing.T) {
	for name, test := range map[string]struct{ before, after, want string }{
		"values":           {"c: 1, b: x, a: true", "d: 1, b: z, a: true", ".b x z; .c 1 -; .d - 1"},
		"hidden values":    {"a: secret1, b: secret", "a: secret2, b: secret", ".a * *"},
		"a null":           {"a: 1", "a: null", ".a 1 <nil>"},
		"empty values":     {"a: {}", "b: []", ".a map[] -; .b - []"},
		"a map is filled":  {"a: {}", "a: {b: 1}", ".a.b - 1"},
		"another type":     {"a: [1], b: 1", "a: {c: 1}, b: {}", ".a[0] 1 -; .a.c - 1; .b 1 map[]"},
		"an inserted item": {"l: [a, b]", "l: [x, a, b]", ".l[0] - x"},
		"a named item":     {"l: [{name: a}]", "l: [{name: b, v: 1}, {name: a}]", ".l[?(@.name=='b')].v - 1"},
		"only a name":      {"l: [{name: a}]", "l: []", ".l[?(@.name=='a')].name a -"},
		"another order":    {"l: [{name: a}, {name: b}]", "l: [{name: b}, {name: a}]", ".l reordered"},
		"another key":      {"l: [{port: 1, v: 1}]", "l: [{port: 1, v: 2}]", ".l[?(@.port==1)].v 1 2"},
		"a number as name": {"l: [{name: 1, v: 1}]", "l: [{name: 1, v: 2}]", ".l[?(@.name==1)].v 1 2"},
		"a map as name":    {"l: [{name: {a: 1}}, null]", "l: [{name: {a: 2}}, null]", ".l[0].name.a 1 2"},
		"a hidden name":    {"l: [{name: secret, v: 1}]", "l: [{name: secret, v: 2}]", ".l[0].v 1 2"},
		"an item before a changed one": {
			"l: [{k: a, v: 1}]", "l: [{k: b}, {k: a, v: 2}]", ".l[0].k - b; .l[1].v 1 2",
		},
		"no item before a changed one": {
			"l: [{k: b}, {k: a, v: 1}]", "l: [{k: a, v: 2}]", ".l[0].k b -; .l[0].v 1 2",
		},
		"repeated names": {
			"l: [{name: a, v: 1}, {name: a, v: 2}]", "l: [{name: a, v: 1}, {name: a, v: 3}]",
			".l[?(@.name=='a')].v 2 3",
		},
		"a hidden key":                   {"m: {secret: 1}", "m: {a: 1}", ".m * *"},
		"an empty map next to that key":  {"m: {secret: 1}", "m: {secret: 1, a: {}}", ".m * *"},
		"the same map with a hidden key": {"m: {secret: 1}", "m: {secret: 1}", ""},
	} {
		assert.Equal(t, test.want, compare(tree(t, test.before), tree(t, test.after), Options{}), name)
	}
}

func TestValuesOnRequest(t *testing.T) {
	before := salt.Build(parse(t, "a: 1"), nil, ShowOnRequest)
	require.False(t, before.HidesNothing())
	require.Equal(t, ".a * 2", compare(before, tree(t, "a: 2"), Options{}))
	require.Equal(t, ".a 1 2", compare(before, tree(t, "a: 2"), Options{Reveal: true}))
}

func TestHidesNothing(t *testing.T) {
	for fields, want := range map[string]bool{"a: [1], b: {}": true, "a: [secret]": false, "a: {secret: 1}": false} {
		assert.Equal(t, want, tree(t, fields).HidesNothing(), fields)
	}
}

func TestManifestIsComparedAsStored(t *testing.T) {
	for name, test := range map[string]struct{ live, manifest, stored, want string }{
		"another spelling": {"cpu: 500m", "cpu: 0.5", "cpu: 500m", ""},
		"omitted values":   {"", "a: false, b: {c: ''}, d: []", "", ""},
		"a stored false":   {"", "a: false", "a: false", ".a - false"},
		"an item that has only omitted values": {
			"env: []", "env: [{name: A, value: ''}]", "env: [{name: A}]", ".env[?(@.name=='A')].name - A",
		},
	} {
		live := salt.Observe(nil, Observation{Live: parse(t, test.live), Whole: true})
		manifest := salt.Build(parse(t, test.manifest), parse(t, test.stored), ShowAll)
		assert.Equal(t, test.want, compare(live, manifest, Options{}), name)
	}
}

func TestObserve(t *testing.T) {
	drift := func(steps ...diff.Step) Observation { return Observation{Drift: []diff.Change{{Path: steps}}} }
	a, b, l := diff.Field("a"), diff.Field("b"), diff.Field("l")
	for name, test := range map[string]struct {
		declared, live string
		seen           Observation
		want           string
	}{
		"only drift counts": {"a: 1, b: 1, c: 1", "a: 2, b: 2, d: 2", drift(a), ".a * 1"},
		"a removed field":   {"a: {b: 1}", "", drift(a, b), ".a.b - 1"},
		"a removed item":    {"l: [x, z]", "l: [z]", drift(l, diff.UnknownItem{}), ".l[0] - x"},
		"another type":      {"a: {b: 1}", "a: 1", drift(a), ".a * -; .a.b - 1"},
		"a hidden key":      {"a: {secret: 1}", "a: {secret: 2}", drift(a, diff.Field("secret")), ".a * *"},
		"a key of two items": {
			"l: [{name: tcp, port: 53, a: 1}, {name: udp, port: 53, a: 1}]",
			"l: [{name: tcp, port: 53, a: 1}, {name: udp, port: 53, a: 2}]",
			drift(l, diff.KeyedItem{Key: "port", Value: int64(53)}, a), ".l[?(@.name=='udp')].a * 1",
		},
		"numbers": {"a: 1, b: x", "a: 2, b: z", Observation{Whole: true, ShowNumbers: true}, ".a 2 1; .b * x"},

		"undeclared fields stay": {"", "a: 1, b: {}, l: [{name: a}]", Observation{Whole: true}, ""},
		"applied fields go, except defaults": {
			"", "a: {b: 1, protocol: TCP}", Observation{Whole: true, Applied: []diff.Path{{a}}}, ".a.b * -",
		},
		"an applied item that has only defaults": {
			"l: []", "l: [{name: a, protocol: TCP}]", Observation{Whole: true, Applied: []diff.Path{{l}}},
			".l[?(@.name=='a')].name a -",
		},
	} {
		declared := tree(t, test.declared)
		test.seen.Live = parse(t, test.live)
		found := salt.Observe(declared, test.seen)
		assert.Equal(t, test.want, compare(found, declared, Options{}), name)
		assert.NotContains(t, string(found.Encode()), "secret", name)
	}
}

func TestFieldsAddedByHandGoOnlyOnRequest(t *testing.T) {
	declared := tree(t, "a: 1")
	seen := Observation{Live: parse(t, "a: 1, b: 2, c: 3"), ByHand: []diff.Path{diff.NewPath("b")}}
	found := salt.Observe(declared, seen)
	require.Empty(t, compare(found, declared, Options{}))
	require.Equal(t, ".b * -", compare(found, declared, Options{RemoveByHand: true}))
}

func TestWithAssigned(t *testing.T) {
	recorded := salt.WithAssigned(tree(t, "spec: {a: 1}"), parse(t, "spec: {ip: x}"))
	for after, want := range map[string]string{"a: 1": "", "a: 1, ip: x": "", "a: 1, ip: z": ".spec.ip * z"} {
		assert.Equal(t, want, compare(recorded, tree(t, "spec: {"+after+"}"), Options{}), after)
	}
}

func TestWithout(t *testing.T) {
	paths := []object.Path{object.MustParsePath(".a"), object.MustParsePath(`.l[?(@.name=="x")]`)}
	before := tree(t, "a: 1, b: secret1, l: [{name: x, v: 1}, {name: z, v: 1}]")
	after := tree(t, "b: secret2, l: [{name: x, v: 2}, {name: z, v: 2}]")
	stored := before.Encode()
	require.Equal(t, ".b * *; .l[?(@.name=='z')].v 1 2",
		compare(before.Without(paths), after.Without(paths), Options{}))
	require.Equal(t, stored, before.Encode())
}

func TestEither(t *testing.T) {
	for name, test := range map[string]struct{ before, first, second, want string }{
		"a value":       {"a: 1, b: 1", "a: 1, b: 2", "a: 3, b: 2", ".a 1 ?; .b 1 2"},
		"a key":         {"m: {a: 1}", "m: {a: 1}", "m: {a: 1, b: 1}", ".m.b - ?"},
		"a random key":  {"m: {a: 1}", "m: {b: 1}", "m: {c: 1}", ".m * ?"},
		"another type":  {"a: 1", "a: []", "a: {}", ".a 1 ?"},
		"an item":       {"l: [a]", "l: [a]", "l: [a, b]", ".l[1] - ?"},
		"a named item":  {"l: []", "l: [{name: a, v: 1}]", "l: []", ".l[?(@.name=='a')].v - ?"},
		"only its name": {"l: [{name: a}]", "l: [{name: a}]", "l: []", ".l[0] * ?"},
	} {
		either := salt.Either(tree(t, test.first), tree(t, test.second))
		assert.Equal(t, test.want, compare(tree(t, test.before), either, Options{}), name)
	}
}

func TestAliasesTellThatALookedUpValueStays(t *testing.T) {
	applied := tree(t, "kept: [secret], drawn: secret1")
	aliased := salt.WithAliases(applied, tree(t, "kept: [secret], drawn: secret2"), tree(t, "kept: [a], drawn: a"))
	second := tree(t, "kept: [z], drawn: z")
	require.Equal(t, ".drawn * ?", compare(aliased, salt.Either(tree(t, "kept: [a], drawn: a"), second), Options{}))
	require.Equal(t, ".drawn * ?; .kept[0] * ?",
		compare(aliased, salt.Either(tree(t, "kept: [b], drawn: a"), second), Options{}))
}

func TestWitness(t *testing.T) {
	var w Witness
	require.False(t, w.Has("Pod", diff.NewPath("a"), "x"))
	w.Add("Pod", parse(t, "a: x, b: true, l: [{name: c, image: i}], env: [{name: A, value: v}]"),
		func(value any) bool { return value == true })
	for name, test := range map[string]struct {
		path  diff.Path
		value any
		want  bool
	}{
		"the same place":    {diff.NewPath("a"), "x", true},
		"another value":     {diff.NewPath("a"), "v", false},
		"another place":     {diff.NewPath("a", "b", "c"), "x", false},
		"a skipped value":   {diff.NewPath("b"), true, false},
		"another item":      {diff.NewPath("l").Named("d").Child("image"), "i", true},
		"the same variable": {diff.NewPath("env").Named("A").Child("value"), "v", true},
		"another variable":  {diff.NewPath("env").Named("B").Child("value"), "v", false},
	} {
		assert.Equal(t, test.want, w.Has("Pod", test.path, test.value), name)
		assert.False(t, w.Has("Job", test.path, test.value), name)
	}
	require.True(t, w.HasName("image") && w.HasName("c"))
	require.False(t, w.HasName("i"))
}
