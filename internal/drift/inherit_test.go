package drift

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	inheritedContent = "{data: {a: 1}, ports: [{port: 80}], finalizers: [a]}"
	inheritedPort    = `{f:ports: {'k:{"port":80}': {.: {}, f:port: {}}}}`
	inheritedFields  = `{
  f:data: {f:a: {}},
  f:ports: {'k:{"port":80}': {.: {}, f:port: {}}},
  f:finalizers: {'v:"a"': {}}}`
)

var inheritCases = map[string]struct{ entries, want []string }{
	"map key, but not the map": {
		entries: []string{updated("helm", "{f:data: {.: {}, f:a: {}, f:b: {}}}")},
		want:    []string{updated("helm", "{f:data: {.: {}, f:b: {}}}"), applied("{f:data: {f:a: {}}}")},
	},
	"list item, but not its undeclared field": {
		entries: []string{updated("helm", `{f:ports: {'k:{"port":80}': {.: {}, f:port: {}, f:name: {}}}}`)},
		want:    []string{updated("helm", `{f:ports: {'k:{"port":80}': {f:name: {}}}}`), applied(inheritedPort)},
	},
	"set value": {
		entries: []string{updated("helm", `{f:finalizers: {'v:"a"': {}, 'v:"b"': {}}}`)},
		want:    []string{updated("helm", `{f:finalizers: {'v:"b"': {}}}`), applied(`{f:finalizers: {'v:"a"': {}}}`)},
	},
	"all of a manager's fields, added to ours": {
		entries: []string{applied("{f:type: {}}"), updated("helm", "{f:data: {f:a: {}}}")},
		want:    []string{applied("{f:type: {}, f:data: {f:a: {}}}")},
	},
	"undeclared fields": {
		entries: []string{applied(inheritedFields), updated("helm", "{f:data: {.: {}, f:b: {}}}")},
	},
	"subresource": {
		entries: []string{"{manager: helm, operation: Update, subresource: status, fieldsV1: {f:data: {f:a: {}}}}"},
	},
}

func TestInherit(t *testing.T) {
	baseline := tracker.Record(newObject(t, inheritedContent, applied(inheritedFields)))
	for name, test := range inheritCases {
		t.Run(name, func(t *testing.T) {
			var want []any
			for _, entry := range test.want {
				want = append(want, parse(t, entry))
			}
			live := newObject(t, inheritedContent, test.entries...)
			before := live.DeepCopy()
			require.Equal(t, want, tracker.Inherit(baseline, live))
			require.Equal(t, before, live)
		})
	}
}
