package compare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// runOf parses a YAML list of objects for each step.
func runOf(t *testing.T, steps ...string) run {
	t.Helper()
	var r run
	for _, text := range steps {
		var objects []map[string]any
		require.NoError(t, yaml.Unmarshal([]byte("["+text+"]"), &objects))
		s := snapshot{}
		for _, content := range objects {
			s.add(&unstructured.Unstructured{Object: content})
		}
		r = append(r, s)
	}
	return r
}

func printed(v verdict) string {
	var lines []string
	for _, d := range v.differences {
		lines = append(lines, fmt.Sprintf("%s: %s, not %s", d.field, d.ours, d.theirs))
	}
	return strings.Join(lines, "\n")
}

func TestJudgeValues(t *testing.T) {
	pem := func(body string) string { return `"-----BEGIN KEY-----\n` + body + `\n-----END KEY-----"` }
	// Each text holds the value after each step, separated by "|". The value "-" is an absent field.
	tests := map[string]struct{ first, second, ours, want string }{
		"equal":                  {"a", "a", "a", ""},
		"another value":          {"a", "a", "b", `.v: "b", not "a"`},
		"another type":           {"1", "1", `"1"`, `.v: "1", not 1`},
		"null is not absent":     {"null", "null", "-", ".v: absent, not null"},
		"empty is not absent":    {"-", "-", "{}", ".v: {}, not absent"},
		"order":                  {"[1, 2]", "[1, 2]", "[2, 1]", ".v[0]: 2, not 1\nW/w .v[1]: 1, not 2"},
		"only after the upgrade": {"a|b", "a|b", "a|a", `.v: "a", not "b"`},

		"random":                 {"a", "b", "c", ""},
		"random, but absent":     {"a", "b", "-", `.v: absent, not "a"`},
		"random, but longer":     {"a", "b", "cc", `.v: "cc", not "a"`},
		"random, but empty":      {"a", "b", `""`, `.v: "", not "a"`},
		"random, but no address": {"10.0.0.1", "10.0.0.2", "None", `.v: "None", not "10.0.0.1"`},
		"a random line":          {`"x\na"`, `"x\nb"`, `"x\nc"`, ""},
		"beside a random line":   {`"x\na"`, `"x\nb"`, `"y\nc"`, `.v: "y\nc", not "x\na"`},
		"after a random line":    {`"a"`, `"b"`, `"c\nx"`, `.v: "c\nx", not "a"`},
		"a random key":           {pem(`MI\na`), pem(`MI\nb`), pem(`MJ\nc\nd`), ""},
		"random and kept":        {"a|a", "b|b", "c|c", ""},
		"random and redrawn":     {"a|d", "b|e", "c|f", ""},
		"random, but not kept":   {"a|a", "b|b", "c|d", ".v: a new value, not the value from before the upgrade"},
		"random, but kept":       {"a|d", "b|e", "c|c", ".v: the value from before the upgrade, not a new value"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) run {
				var steps []string
				for value := range strings.SplitSeq(text, "|") {
					step := "{apiVersion: v1, kind: W, metadata: {name: w}, v: " + value + "}"
					steps = append(steps, strings.Replace(step, ", v: -}", "}", 1))
				}
				return runOf(t, steps...)
			}
			v := judge(parse(test.ours), []run{parse(test.first), parse(test.second)})
			require.Equal(t, test.want, strings.TrimPrefix(printed(v), "W/w "))
		})
	}
}

func TestJudgeObjects(t *testing.T) {
	pod := func(name, rest string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {name: " + name + "}, " + rest + "},"
	}
	secret := func(rest string) string { return "{apiVersion: v1, kind: Secret, metadata: {name: s}, " + rest + "}" }
	a := pod("a", "")
	tests := map[string]struct{ first, second, ours, want string }{
		"missing":      {a, a, "", "Pod/a: absent, not present"},
		"extra":        {"", "", a, "Pod/a: present, not absent"},
		"another name": {a, a, pod("b", ""), "Pod/a: absent, not present\nPod/b: present, not absent"},
		"random name":  {a, pod("b", ""), pod("c", ""), ""},
		"random name, but missing": {
			a, pod("b", ""), "", "Pod/(random name 1): absent, not present",
		},
		"random name, and another field": {
			pod("a", "v: 1"), pod("b", "v: 1"), pod("c", "v: 2"), "Pod/(random name 1) .v: 2, not 1",
		},
		"our marks and the server's": {
			a, a, pod("a, generation: 2, labels: {kubewright.io/owner: x}", "status: {phase: Pending}"), "",
		},
		"our mark in a template": {
			a, a, pod("a", "template: {metadata: {labels: {kubewright.io/owner: x}}}"),
			`Pod/a .template.metadata.labels.kubewright\.io/owner: "x", not absent`,
		},
		"a Secret's value is not printed": {
			secret("data: {k: YQ==}"), secret("data: {k: YQ==}"), secret("data: {k: YmI=}"),
			"Secret/s .data.k: (2 bytes), not (1 bytes)",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			v := judge(runOf(t, test.ours), []run{runOf(t, test.first), runOf(t, test.second)})
			require.Equal(t, test.want, printed(v))
		})
	}
}

func TestJudgeAgainstOneRun(t *testing.T) {
	// A service's last argument is the field that a client wrote.
	service := func(uid, spec, written string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Service, spec: {%s},
			metadata: {name: s, uid: %s, managedFields: [{fieldsV1: {"f:spec": {"f:%s": {}}}}]}}`, spec, uid, written)
	}
	const first, second = "clusterIP: 10.0.0.1", "clusterIP: 10.0.0.2"
	allocated := service("a", first, "type")
	tests := map[string]struct {
		theirs, ours []string
		want         string
	}{
		"allocated": {
			[]string{service("a", first+", clusterIPs: [10.0.0.1], ports: [{nodePort: 1}]", "type")},
			[]string{service("b", second+", clusterIPs: [10.0.0.2], ports: [{nodePort: 2}]", "type")},
			"",
		},
		"declared": {
			[]string{service("a", first, "clusterIP")},
			[]string{service("b", second, "type")},
			`.spec.clusterIP: assigned by the server, not "10.0.0.1"`,
		},
		"headless": {
			[]string{allocated},
			[]string{service("b", "clusterIP: None", "type")},
			`.spec.clusterIP: "None", not assigned by the server`,
		},
		"recreated": {
			[]string{allocated, allocated},
			[]string{service("b", second, "type"), service("c", second, "type")},
			".metadata.uid: a new value, not the value from before the upgrade",
		},
		"another name": {
			[]string{allocated},
			[]string{strings.Replace(allocated, "name: s", "name: t", 1)},
			"Service/s: absent, not present\nService/t: present, not absent",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			v := judge(runOf(t, test.ours...), []run{runOf(t, test.theirs...)})
			require.Equal(t, test.want, strings.TrimPrefix(printed(v), "Service/s "))
		})
	}
}

func TestAnExpectationBindsItsVersionAndValue(t *testing.T) {
	input := Input{
		Versions: []string{"/inputs/shop/1.0.0", "/inputs/shop/2.0.0"},
		Expected: []Expectation{{Object: "Pod/a", Path: ".v", Version: "2.0.0", Kubewright: "4", Reason: "A"}},
	}
	f := field{"Pod/a", ".v"}
	require.False(t, input.isUnexpected(difference{field: f, step: 1, ours: "4"}))
	require.True(t, input.isUnexpected(difference{field: f, step: 0, ours: "4"}))
	require.True(t, input.isUnexpected(difference{field: f, step: 1, ours: "5"}))
}

func TestReportFailsUnlessADifferenceIsExpected(t *testing.T) {
	input := Input{
		Format:   Chart,
		Versions: []string{"/inputs/shop/1.0.0"},
		Expected: []Expectation{{Object: "Pod/a", Path: ".spec", Reason: "A"}, {Object: "Pod/b", Reason: "B"}},
	}
	for f, passes := range map[field]bool{
		{"Pod/a", ".spec"}:    true,
		{"Pod/a", ".spec.x"}:  true,
		{"Pod/a", ".spec[0]"}: true,
		{"Pod/b", ""}:         true,
		{"Pod/a", ".special"}: false,
		{"Pod/a", ""}:         false,
		{"Pod/b", ".spec"}:    false,
	} {
		var out strings.Builder
		r := report{out: &out}
		r.verdict("shop", input, verdict{differences: []difference{{field: f, theirs: "1", ours: "2"}}})
		require.Contains(t, out.String(), "  1.0.0  "+f.String()+"\n    helm:       1\n    kubewright: 2\n")
		if passes {
			require.NoError(t, r.finish(), f)
		} else {
			require.EqualError(t, r.finish(), "1 of 1 cases failed", f)
		}
	}
}
