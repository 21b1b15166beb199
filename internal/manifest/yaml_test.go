package manifest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/manifesttest"
)

const head = manifesttest.Head

func specOf(t *testing.T, text string, variables map[string]string) string {
	t.Helper()
	documents, err := FromYAML("f", text, variables)
	require.NoError(t, err)
	require.Len(t, documents, 1)
	spec, err := json.Marshal(documents[0].Object.Object["spec"])
	require.NoError(t, err)
	return string(spec)
}

func TestScalarsAndMergeKeys(t *testing.T) {
	for text, want := range map[string]string{
		`{on: 1, y: 2, 007: 3, null: 4, 1.10: 5}`:           `{"007":3,"1.10":5,"null":4,"on":1,"y":2}`,
		`[no, "no", 'yes', On, !!str off]`:                  `[false,"no","yes",true,"off"]`,
		`[0644, 0o644, 0x10, 1_000, 2.0, 0.25, "0644"]`:     `[420,420,16,1000,2,0.25,"0644"]`,
		`[2024-01-02, 2024-01-02T03:04:05Z, 12:30, =, ~]`:   `["2024-01-02","2024-01-02T03:04:05Z","12:30","=",null]`,
		`[9007199254740993, !!binary aGk=]`:                 `[9007199254740993,"hi"]`,
		`[&a {x: 1, z: 1}, {x: 2, <<: [*a, {z: 3, w: 3}]}]`: `[{"x":1,"z":1},{"w":3,"x":2,"z":1}]`,
		`[&a {on: push}, {!!merge <<: *a}]`:                 `[{"on":"push"},{"on":"push"}]`,
		`{"<<": text}`:                                      `{"\u003c\u003c":"text"}`,
		"|\n  ---\n  {{ kept }}\n":                          `"---\n{{ kept }}\n"`,
	} {
		require.Equal(t, want, specOf(t, head+"spec: "+text, nil), text)
	}
}

func TestEncodingsAndLayoutsGiveTheSameObject(t *testing.T) {
	clean := head + "spec:\n  text: |\n    é {{ v }}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CRLF":       strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":        "\ufeff" + clean,
		"joined":     "\ufeff# nothing\n\ufeff---\n" + clean,
		"no-break":   strings.Replace(clean, "{{ v", "{{\u00a0v", 1),
		"UTF-16":     utf16,
		"separators": "--- \n# nothing\n---\t\n" + clean + "...\n---\n",
		"List": `{apiVersion: v1, kind: List, items: [
			{apiVersion: test/v1, kind: Thing, metadata: {name: a}, spec: {text: "é {{v}}\n"}}]}`,
		"JSON, tabs": "[{\n\t\"apiVersion\": \"test\\/v1\",\n" +
			"\t\"kind\": \"Thing\", \"metadata\": {\"name\": \"a\"},\n" +
			"\t\"spec\": {\"text\": \"\\u00e9 {{ v }}\\n\"}}]",
		"in comments": "# {{ unfilled }}\n" + clean,
	} {
		require.JSONEq(t, `{"text": "é 1\n"}`, specOf(t, text, map[string]string{"v": "1"}), name)
	}
}

func TestJSONEscapes(t *testing.T) {
	text := `{"apiVersion": "v1", "kind": "Thing", "metadata": {"name": "a"},
		"spec": ["\ud83d\ude00", "\\ud83d\\ude00"]}`
	require.Equal(t, `["😀","\\ud83d\\ude00"]`, specOf(t, text, nil))
}

func TestTemplates(t *testing.T) {
	for _, test := range []struct{ text, value, want string }{
		{`{{ v }}`, "2", `2`},
		{`{{v}}`, "true", `true`},
		{`{{ v }}`, "0.5", `0.5`},
		{`"{{ v }}"`, "2", `"2"`},
		{`{{ v }}`, "007", `"007"`},
		{`{{ v }}`, "1.10", `"1.10"`},
		{`{{ v }}`, "no", `"no"`},
		{`{{ v }}`, "NaN", `"NaN"`},
		{`{{ v }}`, "", `""`},
		{`{{ v }}`, "a: b\n---\n# '\"", `"a: b\n---\n# '\""`},
		{`[{{ v }}{{ v }}, x{{ v }}]`, "a, b", `["a, ba, b","xa, b"]`},
		{`{ {{ v }}: 1 }`, "key", `{"key":1}`},
		{`"{{ v }} {{ $labels.pod }} {{ .Values }}"`, "{{ v }}", `"{{ v }} {{ $labels.pod }} {{ .Values }}"`},
	} {
		require.Equal(t, test.want, specOf(t, head+"spec: "+test.text, map[string]string{"v": test.value}), test)
	}
}

func TestAPlaceholderNeedsAValue(t *testing.T) {
	_, err := FromYAML("f", head+"spec: {{ typo }}", map[string]string{})
	require.EqualError(t, err, "f:4: {{ typo }} has no value in template_variables")
}

// requireErrors checks that each text fails with the given message and that no value is quoted.
func requireErrors(t *testing.T, prefix string, messages map[string]string) {
	t.Helper()
	for text, want := range messages {
		_, err := FromYAML("f", prefix+text, nil)
		require.ErrorContains(t, err, want)
		require.NotRegexp(t, "hunter2|2020", err.Error())
	}
}

func TestInvalidYAML(t *testing.T) {
	requireErrors(t, head, map[string]string{
		"spec:\n  a: 1\n b: 2": "f:6: did not find expected key",
		"spec:\n\ta: 1":        "f:5: found character that cannot start any token: indent with spaces, not tabs",
		"spec: [hunter2":       "f:5: did not find expected ',' or ']'",
		"```":                  "remove the Markdown fence",
		"spec:\u00a0a\nb: c":   "line 4 has a no-break space",
		"spec: *hunter2":       "f:4: an alias refers to an undefined anchor",
		"spec: !hunter2":       "f:4: a value has a YAML tag",
		"spec: !!int hunter2":  "f:4: the value is not a !!int",
		"spec: .inf":           "f:4: JSON cannot represent infinity or NaN",
		"spec: hunter2\xe9":    "f:4: ",
		"spec: {<<: hunter2}":  "f:4: << needs a map",
		"spec: {{ v }}":        "f:4: a key is a map or a list",
		"data: {}\ndata: {}":   `f:5: duplicate key "data"`,
		head:                   `f:4: duplicate key "apiVersion": is a --- missing`,
		"---\nhunter2":         "f:5: this is text, not a Kubernetes object",
	})
}

func TestInvalidObjects(t *testing.T) {
	requireErrors(t, "", map[string]string{
		"apiVersion: a/b/c\nkind: A\nmetadata: {name: a}": "f:1: apiVersion must be",
		"apiVersion: v1\nkind: A B\nmetadata: {name: a}":  "f:2: kind must be one word",
		"{apiVersion: v1, metadata: {name: b}}":           "f:1: the object has no kind",
		"kind: List\nitems:\n- kind: A":                   "f:3: the object has no apiVersion",
		"# nothing":                                       "f: there are no objects in it",
		"":                                                "f: there are no objects in it",
	})
	requireErrors(t, "apiVersion: v1\nkind: A\n", map[string]string{
		"":                               "f:1: the object has no metadata.name",
		"metadata: {generateName: a}":    "f:1: the object needs metadata.name",
		"metadata:\n  name: 1":           "f:4: metadata.name is a number, but must be text",
		"metadata:\n  name: ../a":        "f:4: metadata.name may not contain '/'",
		"metadata: {name: a, labels: a}": "f:3: metadata.labels is text, but must be a map",
	})
	requireErrors(t, "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n", map[string]string{
		"data:\n  key: hunter2":        "f:5: data.key is not base64",
		"stringData:\n  pin: 20202020": "f:5: stringData.pin is a number, but must be text",
	})
}
