package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestDiffTaints(t *testing.T) {
	type taints = []corev1.Taint
	a := corev1.Taint{Key: "a", Value: "1", Effect: "NoSchedule"}
	edited := corev1.Taint{Key: "a", Value: "2", Effect: "NoSchedule"}
	foreign := corev1.Taint{Key: "foreign", Effect: "NoSchedule"}
	defaults := asControlPlane.defaultTaints()
	for name, test := range map[string]struct{ configured, prior, live, add, remove taints }{
		"never configured":    {live: taints{foreign}},
		"up to date":          {configured: taints{a}, live: taints{a, foreign}},
		"lost":                {configured: taints{a}, add: taints{a}},
		"new value":           {configured: taints{edited}, prior: taints{a}, live: taints{a}, add: taints{edited}},
		"none":                {configured: taints{}, live: defaults, remove: defaults},
		"back to the default": {prior: taints{a}, live: taints{a, foreign}, add: defaults, remove: taints{a}},
	} {
		live := &corev1.Node{Spec: corev1.NodeSpec{Taints: test.live}}
		add, remove := Settings{IsControlPlane: true, Taints: test.configured}.diffTaints(live, test.prior)
		require.Equal(t, test.add, add, name)
		require.Equal(t, test.remove, remove, name)
	}
}
