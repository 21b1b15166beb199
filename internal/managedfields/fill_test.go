package managedfields

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var fillCases = map[string]struct{ declared, live, fields, want string }{
	"undeclared field":         {"{a: 1}", "{a: 1, b: 2, c: 3}", "{f:b: {}}", "{a: 1, b: 2}"},
	"declared field":           {"{a: 1}", "{a: 2}", "{f:a: {}}", "{a: 1}"},
	"field that is gone":       {"{}", "{}", "{f:a: {}, f:m: {f:b: {}}}", "{}"},
	"map key":                  {"{}", "{m: {a: 1, dropped: 2}}", "{f:m: {.: {}, f:a: {}}}", "{m: {a: 1}}"},
	"map without an owned key": {"{}", "{m: {dropped: 2}}", "{f:m: {.: {}, f:gone: {}}}", "{}"},
	"atomic map":               {"{}", "{m: {a: 1, b: 2}}", "{f:m: {}}", "{m: {a: 1, b: 2}}"},
	"set value":                {"{l: [a]}", "{l: [a, b, c]}", `{f:l: {'v:"b"': {}}}`, "{l: [a, b]}"},
	"declared set value":       {"{l: [a]}", "{l: [a]}", `{f:l: {'v:"a"': {}}}`, "{l: [a]}"},
	"numbers in live order":    {"{}", "{l: [3, 2, 1]}", `{f:l: {'v:1': {}, 'v:3': {}}}`, "{l: [3, 1]}"},
	"list item": {
		declared: "{l: [{name: a}]}",
		live:     "{l: [{name: b, x: 1}]}",
		fields:   `{f:l: {'k:{"name":"b"}': {.: {}}}}`,
		want:     "{l: [{name: a}, {name: b, x: 1}]}",
	},
	"list item with fields": {
		declared: "{}",
		live:     "{l: [{name: a}, {name: b, x: 1}]}",
		fields:   `{f:l: {'k:{"name":"b"}': {.: {}, f:name: {}}}}`,
		want:     "{l: [{name: b, x: 1}]}",
	},
	"field of a dropped list item": {
		declared: "{}",
		live:     "{l: [{name: b, x: 1}]}",
		fields:   `{f:l: {'k:{"name":"b"}': {f:x: {}}}}`,
		want:     "{}",
	},
	"field of a list item with a defaulted key": {
		declared: "{l: [{port: 1}]}",
		live:     "{l: [{port: 1, protocol: TCP, x: 1}]}",
		fields:   `{f:l: {'k:{"port":1,"protocol":"TCP"}': {f:x: {}}}}`,
		want:     "{l: [{port: 1, x: 1}]}",
	},
	"list item that differs in part of its key": {
		declared: "{l: [{port: 1, protocol: UDP}]}",
		live:     "{l: [{port: 1, protocol: TCP, x: 1}]}",
		fields:   `{f:l: {'k:{"port":1,"protocol":"TCP"}': {f:x: {}}}}`,
		want:     "{l: [{port: 1, protocol: UDP}]}",
	},
}

func TestFill(t *testing.T) {
	for name, test := range fillCases {
		t.Run(name, func(t *testing.T) {
			content := &unstructured.Unstructured{Object: parse(t, test.declared)}
			live := &unstructured.Unstructured{Object: parse(t, test.live)}
			Fill(content, live, []map[string]any{entry(t, helmUpdate, test.fields)})
			require.Equal(t, parse(t, test.want), content.Object)
		})
	}
}
