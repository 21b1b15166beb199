package openyurt

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestValidateAutonomy(t *testing.T) {
	for _, text := range []string{"24h", "1h30m", "1s", "0s", "0"} {
		require.NoError(t, ValidateAutonomy(text), text)
		require.NoError(t, ValidateAutonomy(text+"0s"), "bindPods needs this spelling")
	}
	for _, text := range []string{"", "1d", "3600", "true", "24 h", "-1h", "500ms"} {
		require.ErrorContains(t, ValidateAutonomy(text), "it must be a duration", text)
	}
}

func TestAutonomyMustNotContradictOtherArguments(t *testing.T) {
	pool := edgePool("east")
	pool.NodeAttributes.Annotations = map[string]string{autonomyAnnotation: "1h"}
	require.NoError(t, pool.Validate(&typed.Scope{}))
	pool.Autonomy = "1h"
	require.ErrorContains(t, pool.Validate(&typed.Scope{}), "autonomy: node_annotations sets")

	cloud := &Pool{Type: CloudPool, Autonomy: "1h"}
	require.ErrorContains(t, cloud.Validate(&typed.Scope{}), "a Cloud pool has none")
}

func TestOnlyAUsableAutonomyIsImportedAsTheArgument(t *testing.T) {
	for spec, want := range map[string]string{
		"{type: Edge, annotations: {" + autonomyAnnotation + ": 24h}}":  "24h",
		"{type: Edge, annotations: {" + autonomyAnnotation + ": 1d}}":   "",
		"{type: Cloud, annotations: {" + autonomyAnnotation + ": 24h}}": "",
	} {
		live := parseObject("spec: " + spec)
		pool := poolFrom(typed.Meta{Name: "east"}, live)
		require.Equal(t, want, pool.Autonomy)
		require.NoError(t, pool.Validate(&typed.Scope{}))
		require.Equal(t, attributesOf(live), pool.attributes())
	}
}

func TestCheckAutonomy(t *testing.T) {
	without := func(controller string) []managerContainer {
		return []managerContainer{{Args: []string{"--controllers=-" + controller + ",*"}}}
	}
	for name, tc := range map[string]struct {
		version  poolAPIVersion
		managers []managerContainer
		node     string
		labels   bool
		want     string
	}{
		"yurt-app-manager":     {version: poolV1alpha1, want: "needs OpenYurt 1.6"},
		"1.5":                  {version: poolV1beta1, managers: []managerContainer{{Image: "a:v1.5.1"}}, want: "1.6"},
		"1.6":                  {version: poolV1beta1, want: "are not: n1. Set edge_worker_label"},
		"1.6 with the label":   {version: poolV1beta1, labels: true},
		"1.6 with a worker":    {version: poolV1beta1, node: "edge"},
		"unknown manager":      {version: poolV1beta2},
		"conversion is on":     {version: poolV1beta2, managers: without("nodelifecycle")},
		"conversion is off":    {version: poolV1beta2, managers: without("yurtnodeconversion"), want: "convert_nodes"},
		"converted by yurtadm": {version: poolV1beta2, managers: without("yurtnodeconversion"), node: "edge"},
		"pod binding is off":   {version: poolV1beta2, managers: without("podbinding"), want: "podbinding"},
	} {
		t.Run(name, func(t *testing.T) {
			pool := edgePool("east", "n1")
			pool.LabelEdgeWorkers = tc.labels
			changes := membershipDiff{joining: nodeList{nodeThatIs(tc.node)}}
			requireError(t, tc.want, pool.checkAutonomy(tc.version, tc.managers, changes))
		})
	}
}

func TestLacksAutonomy(t *testing.T) {
	const (
		unreachable = "{key: node.kubernetes.io/unreachable, effect: NoExecute"
		fiveMinutes = "spec: {tolerations: [" + unreachable + ", tolerationSeconds: 300}]}"
	)
	for _, tc := range []struct {
		pod      string
		autonomy time.Duration
		want     bool
	}{
		{fiveMinutes, time.Hour, true},
		{fiveMinutes, 0, true},
		{fiveMinutes, 5 * time.Minute, false},
		{"spec: {tolerations: [" + unreachable + "}]}", time.Hour, false},
		{"spec: {tolerations: [{operator: Exists}]}", 0, false},
		{fiveMinutes + ", metadata: {ownerReferences: [{kind: DaemonSet}]}", 0, false},
		{fiveMinutes + ", metadata: {annotations: {kubernetes.io/config.mirror: a}}", 0, false},
	} {
		require.Equal(t, tc.want, lacksAutonomy(parseObject("{"+tc.pod+"}"), tc.autonomy), tc)
	}
}
