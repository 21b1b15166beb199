package typed_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestPlacementSelectsTheNodeByItsHostname(t *testing.T) {
	const node = "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a.test}}}"
	for name, c := range map[string]struct{ node, forbidden, want string }{
		"no node":        {want: "{zone: east}"},
		"labelled node":  {node: "a", want: "{zone: east, kubernetes.io/hostname: a.test}"},
		"missing node":   {node: "b", want: "{zone: east, kubernetes.io/hostname: b}"},
		"forbidden node": {node: "a", forbidden: "Node", want: "{zone: east, kubernetes.io/hostname: a}"},
	} {
		t.Run(name, func(t *testing.T) {
			server := typedtest.Server{Objects: []string{node}, Forbidden: c.forbidden}
			placement := typed.Placement{Node: c.node, NodeSelector: map[string]string{"zone": "east"}}
			hostname, err := placement.Hostname(t.Context(), server.Scope(t))
			require.NoError(t, err)
			typedtest.RequireFields(t, c.want, placement.Selector(hostname))
			require.Equal(t, placement, typed.PlacementOf(placement.Selector(""), nil))
		})
	}
}
