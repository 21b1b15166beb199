package managedfields

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

func TestNarrowUpdates(t *testing.T) {
	const (
		all      = "{f:metadata: {f:labels: {.: {}, f:app: {}}}, f:spec: {f:replicas: {}}}"
		metadata = "{f:metadata: {f:labels: {.: {}, f:app: {}}}}"
	)
	for header, want := range map[string]string{helmUpdate: metadata, helmApply: all, helmScale: all, ourUpdate: all} {
		u := managedBy(entry(t, header, all))
		NarrowUpdates(u, "helm", "metadata", "data")
		require.Equal(t, managedBy(entry(t, header, want)), u, header)
	}
}

const ourFields = `{
  f:data: {f:a: {}},
  f:finalizers: {'v:"a"': {}},
  f:ports: {'k:{"port":80}': {.: {}, f:port: {}}},
  f:selector: {}}`

func TestSoleOwnership(t *testing.T) {
	for name, test := range map[string]struct{ header, theirs, remaining string }{
		"shared field":      {helmUpdate, "{f:data: {.: {}, f:a: {}, f:b: {}}}", "{f:data: {.: {}, f:b: {}}}"},
		"shared set value":  {helmApply, `{f:finalizers: {'v:"a"': {}, 'v:"b"': {}}}`, `{f:finalizers: {'v:"b"': {}}}`},
		"shared atomic map": {helmApply, "{f:selector: {}, f:type: {}}", "{f:type: {}}"},
		"shared list item": {
			header:    helmUpdate,
			theirs:    `{f:ports: {'k:{"port":80}': {.: {}, f:port: {}, f:nodePort: {}}}}`,
			remaining: `{f:ports: {'k:{"port":80}': {f:nodePort: {}}}}`,
		},
		"only the map around our field": {helmUpdate, "{f:data: {}, f:type: {}}", "{f:type: {}}"},
		"all fields shared":             {helmApply, ourFields, ""},
		"our own update":                {ourUpdate, "{f:data: {f:a: {}}}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := managedBy(entry(t, ourApply, ourFields), entry(t, test.header, test.theirs))
			before := u.DeepCopy()
			want := []any{entry(t, ourApply, ourFields)}
			if test.remaining != "" {
				want = append(want, entry(t, test.header, test.remaining))
			}
			require.Equal(t, want, SoleOwnership(u, "kubewright"))
			require.Equal(t, before, u)
		})
	}
}

func TestSoleOwnershipIsNilWhenNothingIsShared(t *testing.T) {
	ours := entry(t, ourApply, ourFields)
	for name, entries := range map[string][]any{
		"other fields":   {ours, entry(t, helmUpdate, "{f:data: {.: {}, f:b: {}}}")},
		"subresource":    {ours, entry(t, helmScale, ourFields)},
		"no other entry": {ours},
		"never applied":  {entry(t, helmUpdate, ourFields)},
	} {
		require.Nil(t, SoleOwnership(managedBy(entries...), "kubewright"), name)
	}
}

func TestSoleOwnershipKeepsAnUnreadableEntry(t *testing.T) {
	ours := entry(t, ourApply, ourFields)
	unreadable := entry(t, helmUpdate, "{f:ports: {'k:{': {}}}")
	u := managedBy(ours, unreadable, entry(t, helmApply, ourFields))
	require.Equal(t, []any{ours, unreadable}, SoleOwnership(u, "kubewright"))
}

func TestTransfer(t *testing.T) {
	const theirs = `{f:data: {.: {}, f:a: {}}, f:ports: {'k:{"port":80}': {.: {}, f:port: {}}}, f:type: {}}`
	u := managedBy(entry(t, ourApply, "{f:selector: {}}"), entry(t, helmUpdate, theirs), entry(t, helmScale, theirs))
	before := u.DeepCopy()
	allButType := func(path fieldpath.Path) bool { return !path.Equals(fieldpath.MakePathOrDie("type")) }

	const ours = `{f:data: {f:a: {}}, f:ports: {'k:{"port":80}': {.: {}, f:port: {}}}, f:selector: {}}`
	want := []any{
		entry(t, helmUpdate, "{f:data: {}, f:type: {}}"),
		entry(t, helmScale, theirs),
		entry(t, ourApply+", apiVersion: v1, fieldsType: FieldsV1", ours),
	}
	require.Equal(t, want, Transfer(u, "kubewright", allButType))
	require.Nil(t, Transfer(u, "kubewright", func(fieldpath.Path) bool { return false }))
	require.Equal(t, before, u)
}
