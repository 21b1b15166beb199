package drift

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func TestFill(t *testing.T) {
	parse := func(text string) (content map[string]any) {
		require.NoError(t, utilyaml.Unmarshal([]byte(text), &content))
		return content
	}
	for name, test := range map[string]struct{ declared, live, fields, want string }{
		"a field":           {"{a: 1}", "{a: 1, b: 2, c: 3}", "{f:b: {}}", "{a: 1, b: 2}"},
		"a declared field":  {"{a: 1}", "{a: 2}", "{f:a: {}}", "{a: 1}"},
		"a key of a map":    {"{}", "{m: {theirs: 1, dropped: 2}}", "{f:m: {.: {}, f:theirs: {}}}", "{m: {theirs: 1}}"},
		"only the map":      {"{}", "{m: {dropped: 2}}", "{f:m: {.: {}}}", "{}"},
		"a value of a set":  {"{l: [a]}", "{l: [a, b, c]}", `{f:l: {'v:"b"': {}}}`, "{l: [a, b]}"},
		"an item":           {"{l: [{name: a}]}", "{l: [{name: b, x: 1}]}", `{f:l: {'k:{"name":"b"}': {.: {}}}}`, "{l: [{name: a}, {name: b, x: 1}]}"},
		"in a dropped item": {"{}", "{l: [{name: b, x: 1}]}", `{f:l: {'k:{"name":"b"}': {f:x: {}}}}`, "{}"},
		"in a declared item": {
			"{l: [{port: 1}]}", "{l: [{port: 1, protocol: TCP, x: 1}]}",
			`{f:l: {'k:{"port":1,"protocol":"TCP"}': {f:x: {}}}}`, "{l: [{port: 1, x: 1}]}",
		},
	} {
		content := &unstructured.Unstructured{Object: parse(test.declared)}
		Fill(content, &unstructured.Unstructured{Object: parse(test.live)}, []map[string]any{{"fieldsV1": parse(test.fields)}})
		require.Equal(t, parse(test.want), content.Object, name)
	}
}
