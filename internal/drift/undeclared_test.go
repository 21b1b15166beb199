package drift

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
)

func TestUndeclared(t *testing.T) {
	const (
		env       = "{env: [{name: A, value: a}]}"
		wholeItem = `{f:env: {'k:{"name":"A"}': {.: {}, f:name: {}, f:value: {}}}}`
		itemName  = `{f:env: {'k:{"name":"A"}': {.: {}, f:name: {}}}}`
		itemValue = `{f:env: {'k:{"name":"A"}': {f:value: {}}}}`
	)
	edited := func(fields string) string { return updated("kubectl-edit", fields) }
	for name, test := range map[string]struct {
		live    string
		entries []string
		want    string
	}{
		"by a person":     {"{a: 1}", []string{edited("{f:a: {}}")}, ".a"},
		"by a controller": {"{a: 1}", []string{updated("operator", "{f:a: {}}")}, ""},
		"by both":         {"{a: 1}", []string{edited("{f:a: {}}"), updated("operator", "{f:a: {}}")}, ""},
		"in a subresource": {
			"{a: 1}", []string{"{manager: kubectl, operation: Update, subresource: status, fieldsV1: {f:a: {}}}"}, "",
		},
		"a whole item":            {env, []string{edited(wholeItem)}, `.env[?(@.name=="A")]`},
		"a field of our item":     {env, []string{applied(itemName), edited(itemValue)}, `.env[?(@.name=="A")].value`},
		"an item that is shared":  {env, []string{edited(itemName), updated("operator", itemValue)}, ""},
		"next to a webhook's key": {"{m: {a: 1, b: 1}}", []string{edited("{f:m: {.: {}, f:a: {}}}")}, ".m.a"},
		"replicas":                {"{spec: {replicas: 2}}", []string{edited("{f:spec: {f:replicas: {}}}")}, ""},
		"a restart": {
			"{spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: a}}}}}",
			[]string{edited("{f:spec: {f:template: {f:metadata: " +
				"{f:annotations: {.: {}, f:kubectl.kubernetes.io/restartedAt: {}}}}}}")},
			"",
		},
	} {
		live := newObject(t, test.live, test.entries...)
		var paths []string
		for _, change := range tracker.Undeclared(nil, live) {
			paths = append(paths, change.Path.String())
			assert.Equal(t, []string{"kubectl-edit"}, change.Managers, name)
		}
		assert.Equal(t, test.want, strings.Join(paths, " "), name)
		assert.Equal(t, test.want == "", tracker.ReclaimUndeclared(nil, live) == nil, name)
	}
}

func TestEditedFieldIsNotUndeclared(t *testing.T) {
	baseline := tracker.Record(newObject(t, "{a: 1}", applied("{f:a: {}}")))
	live := newObject(t, "{a: 2, b: 2}", updated("kubectl-edit", "{f:a: {}, f:b: {}}"))
	live.Object["metadata"] = map[string]any{"managedFields": tracker.ReclaimUndeclared(baseline, live)}
	reclaimed := tracker.Paths(live, managedfields.ApplyEntry(live, tracker.Manager).Fields())
	require.Len(t, reclaimed, 1)
	require.Equal(t, ".b", reclaimed[0].String())
}
