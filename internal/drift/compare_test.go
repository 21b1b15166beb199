package drift

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const (
	ports     = "{ports: [{port: 80, protocol: TCP, targetPort: 1}]}"
	portField = `{f:ports: {'k:{"port":80,"protocol":"TCP"}': {f:targetPort: {}}}}`
	hosts     = "{hosts: [{ip: a, alias: x}]}"
	hostField = `{f:hosts: {'k:{"ip":"a"}': {f:alias: {}}}}`
	envFields = `{f:env: {'k:{"name":"A"}': {f:name: {}}, 'k:{"name":"B"}': {f:name: {}}}}`
	abcFields = "{f:a: {}, f:b: {}, f:c: {}}"
)

// compareCases record a baseline from reply and fields, and compare it with live and entries.
var compareCases = map[string]struct {
	reply, fields, live string
	entries, want       []string
}{
	"undeclared field changed": {
		reply:   "{a: 1, b: 1}",
		fields:  "{f:a: {}}",
		live:    "{a: 1, b: 2}",
		entries: []string{applied("{f:a: {}}"), updated("kubectl", "{f:b: {}}")},
	},
	"changed by several managers": {
		reply:   "{a: 1}",
		fields:  "{f:a: {}}",
		live:    "{a: 2}",
		entries: []string{updated("kubectl", "{f:a: {}}"), updated("helm", "{f:a: {}}"), updated("helm", "{f:a: {}}")},
		want:    []string{".a was changed by helm, kubectl"},
	},
	"scaled": {
		reply:   "{replicas: 1}",
		fields:  "{f:replicas: {}}",
		live:    "{replicas: 2}",
		entries: []string{"{manager: hpa, operation: Update, subresource: scale, fieldsV1: {f:replicas: {}}}"},
		want:    []string{".replicas was changed by hpa"},
	},
	"several changes are sorted": {
		reply:  "{c: {d: 1, e: 1}, b: 1, a: 1}",
		fields: "{f:c: {f:d: {}, f:e: {}}, f:b: {}, f:a: {}}",
		live:   "{b: 2}",
		want:   []string{".a was removed", ".b was changed", ".c was removed"},
	},
	"atomic map": {
		reply:   "{selector: {a: 1}}",
		fields:  "{f:selector: {}}",
		live:    "{selector: {a: 1, b: 2}}",
		entries: []string{updated("kubectl", "{f:selector: {}}")},
		want:    []string{".selector was changed by kubectl"},
	},
	"key added to a map that was declared empty": {
		reply:   "{data: {}}",
		fields:  "{f:data: {}}",
		live:    "{data: {a: 1}}",
		entries: []string{applied("{f:data: {}}"), updated("operator", "{f:data: {f:a: {}}}")},
	},
	"keyed item moved and changed": {
		reply:   ports,
		fields:  portField,
		live:    "{ports: [{port: 80, protocol: UDP, targetPort: 1}, {port: 80, protocol: TCP, targetPort: 2}]}",
		entries: []string{updated("kubectl", portField)},
		want:    []string{".ports[?(@.port==80)].targetPort was changed by kubectl"},
	},
	"keyed item removed": {
		reply:  "{env: [{name: A}]}",
		fields: `{f:env: {'k:{"name":"A"}': {.: {}, f:name: {}}}}`,
		live:   "{env: [{name: B}]}",
		want:   []string{`.env[?(@.name=="A")] was removed`},
	},
	"item with a private key changed": {
		reply:   hosts,
		fields:  hostField,
		live:    "{hosts: [{ip: b}, {ip: a, alias: z}]}",
		entries: []string{updated("kubectl", hostField)},
		want:    []string{".hosts[1].alias was changed by kubectl"},
	},
	"item with a private key removed": {
		reply:  hosts,
		fields: hostField,
		live:   "{hosts: []}",
		want:   []string{".hosts[*] was removed"},
	},
	"set reordered and a value removed": {
		reply:  "{finalizers: [a, b]}",
		fields: `{f:finalizers: {'v:"a"': {}, 'v:"b"': {}}}`,
		live:   "{finalizers: [c, a]}",
		want:   []string{".finalizers[*] was removed"},
	},
	"indexed items": {
		reply:  "{args: [a, b]}",
		fields: "{f:args: {'i:0': {}, 'i:1': {}}}",
		live:   "{args: [c]}",
		want:   []string{".args[0] was changed", ".args[*] was removed"},
	},
	"keyed items reordered": {
		reply:  "{env: [{name: A}, {name: B}]}",
		fields: envFields,
		live:   "{env: [{name: B}, {name: A}]}",
		want:   []string{".env was reordered"},
	},
	"another's item added in between": {
		reply:  "{env: [{name: A}, {name: B}]}",
		fields: envFields,
		live:   "{env: [{name: A}, {name: C}, {name: B}]}",
	},
	"repeated item changed": {
		reply:  "{env: [{name: A}, {name: B}, {name: A, value: a}]}",
		fields: envFields,
		live:   "{env: [{name: A}, {name: B}, {name: A, value: b}]}",
		want:   []string{".env was changed"},
	},
	"empty values filled by a controller": {
		reply:   "{a: '', c: []}",
		fields:  abcFields,
		live:    "{a: x, b: 1, c: [x]}",
		entries: []string{updated("widget-controller", abcFields)},
	},
	"empty values filled by an unknown manager": {
		reply:   "{a: '', c: []}",
		fields:  abcFields,
		live:    "{a: x, b: 1, c: [x]}",
		entries: []string{updated("unknown", abcFields)},
		want:    []string{".c was changed by unknown"},
	},
	"empty value filled by hand": {
		reply:   "{a: ''}",
		fields:  abcFields,
		live:    "{a: x}",
		entries: []string{updated("kubectl-edit", abcFields)},
		want:    []string{".a was changed by kubectl-edit"},
	},
	"zero, and an omitted false, are not empty": {
		reply:   "{a: 0}",
		fields:  abcFields,
		live:    "{a: 1, b: true}",
		entries: []string{updated("widget-controller", abcFields)},
		want:    []string{".a was changed by widget-controller", ".b was changed by widget-controller"},
	},
	"field from an interrupted apply": {
		reply:   "{a: 1}",
		fields:  "{f:a: {}}",
		live:    "{a: 1, b: 1}",
		entries: []string{applied("{f:a: {}, f:b: {}, f:gone: {}}")},
		want:    []string{".b was changed by kubewright"},
	},
}

func TestCompare(t *testing.T) {
	for name, test := range compareCases {
		t.Run(name, func(t *testing.T) {
			reply := newObject(t, test.reply, applied(test.fields))
			baseline := tracker.Record(reply)
			require.Empty(t, tracker.Compare(baseline, reply))

			var lines []string
			for _, change := range tracker.Compare(baseline, newObject(t, test.live, test.entries...)) {
				lines = append(lines, change.String())
			}
			require.Equal(t, test.want, lines)
		})
	}
}

func TestCompareWithoutABaseline(t *testing.T) {
	require.Empty(t, tracker.Compare(nil, newObject(t, "{a: 1}", applied("{f:a: {}}"))))
}

func TestCompareSkipsIgnoredFields(t *testing.T) {
	ignored, err := object.ParsePath(".spec.replicas")
	require.NoError(t, err)
	tracker := Tracker{Manager: "kubewright", Ignored: []object.Path{ignored}}
	entry := applied("{f:spec: {f:replicas: {}, f:paused: {}}}")
	baseline := tracker.Record(newObject(t, "{spec: {replicas: 1, paused: true}}", entry))

	live := newObject(t, "{spec: {replicas: 2, paused: true}}", entry)
	require.Empty(t, tracker.Compare(baseline, live))
	require.Contains(t, live.Object["spec"], "replicas", "the live object must not be modified")
}
