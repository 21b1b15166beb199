package jiva

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
)

func deployment(name, label, tag string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, labels: {openebs.io/version: %s}},
		spec: {template: {spec: {containers: [{image: "openebs/jiva-operator:%s"}]}}}}`, name, label, tag)
}

func TestOperatorVersion(t *testing.T) {
	const ofVolume = "3.1.0, openebs.io/persistent-volume: jiva-operator"
	for name, c := range map[string]struct {
		deployment, pinned, want string
		live, warns              bool
	}{
		"pinned":            {deployment: deployment("jiva-operator", "3.1.0", "ci"), pinned: "3.3.0", want: "3.3.0"},
		"image tag":         {deployment: deployment("jiva-operator", "3.1.0", "3.2.0-rc"), live: true, want: "3.2.0"},
		"label":             {deployment: deployment("jiva-operator", "3.1.0", "ci"), want: "3.1.0"},
		"live volume":       {deployment: deployment("jiva-operator", "dev", "ci"), live: true, want: "3.4.0"},
		"another operator":  {deployment: deployment("ndm-operator", "3.1.0", "ci"), want: "3.6.0", warns: true},
		"a volume's target": {deployment: deployment("jiva-operator-ctrl", ofVolume, "ci"), want: "3.6.0", warns: true},
	} {
		t.Run(name, func(t *testing.T) {
			var live *unstructured.Unstructured
			if c.live {
				live = typedtest.Object(t, liveVolume("3.6.0", "3.4.0"))
			}
			scope := newServer(c.deployment).Scope(t)
			got, err := operatorVersion(t.Context(), scope, c.pinned, live)
			require.NoError(t, err)
			require.Equal(t, c.want, got)
			require.Equal(t, c.warns, len(scope.Warnings) > 0)
		})
	}
}

func TestVersionPatch(t *testing.T) {
	require.Nil(t, versionPatch(typedtest.Object(t, liveVolume()), "3.6.0"))
	typedtest.RequireFields(t, "{versionDetails: {desired: 3.7.0}}",
		versionPatch(typedtest.Object(t, liveVolume()), "3.7.0"))
	typedtest.RequireFields(t, "{versionDetails: {desired: 3.7.0, status: {current: 3.7.0, dependentsUpgraded: true}}}",
		versionPatch(typedtest.Object(t, liveVolume("phase: Ready,", "")), "3.7.0"))
}
