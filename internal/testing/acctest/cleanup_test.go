package acctest

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDirectlyDeletable(t *testing.T) {
	resource := func(kind, objects string) stateResource {
		instance := `{"attributes": {"objects": ` + objects + `}}`
		return stateResource{Type: "kubewright_" + kind, Instances: []json.RawMessage{[]byte(instance)}}
	}
	blueprint := resource("blueprint_resource", `{"ConfigMap/kw1/c": "1", "Namespace/kw1-own": "1"}`)
	tests := map[string]struct {
		resources []stateResource
		want      []string
		wantOK    bool
	}{
		"empty state": {wantOK: true},
		"only the test's objects": {
			resources: []stateResource{blueprint, resource("helm_release", `{"Secret/kw1/s": "1"}`)},
			want:      []string{"ConfigMap/kw1/c", "Namespace/kw1-own", "Secret/kw1/s"},
			wantOK:    true,
		},
		"a shared object": {
			resources: []stateResource{blueprint, resource("blueprint_resource", `{"Node/node1": "1"}`)},
		},
		"objects not recorded": {resources: []stateResource{resource("helm_release", "null")}},
		"a typed resource":     {resources: []stateResource{resource("node_pool", `{"NodePool/kw1": "1"}`)}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			objects, ok := directlyDeletable(test.resources, "kw1")
			require.Equal(t, test.wantOK, ok)
			require.ElementsMatch(t, test.want, objects)
		})
	}
}
