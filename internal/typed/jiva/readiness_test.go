package jiva

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
)

func TestReadinessRule(t *testing.T) {
	oneLost := liveVolume("{mode: RW}]", "{mode: WO}]")
	for name, c := range map[string]struct {
		live     string
		isUpdate bool
		// want is empty if the volume is ready.
		want string
	}{
		"healthy":            {live: liveVolume()},
		"ignored":            {live: liveVolume("phase: Ready,", ""), want: "it is not version 3.6.0"},
		"failed bootstrap":   {live: liveVolume("Ready, status: RW", "Failed"), want: "its phase is Failed"},
		"read-only":          {live: liveVolume("status: RW", "status: RO"), want: "its target's mode is RO"},
		"create is syncing":  {live: oneLost, want: "1 of 2 replicas are in sync"},
		"third replica":      {live: liveVolume("Count: 2", "Count: 3"), want: "2 of 2 replicas are in sync"},
		"replica lost since": {live: oneLost, isUpdate: true},
		"Ready is from before the scale-up": {
			live:     liveVolume("Factor: 2", "Factor: 1", "Count: 2", "Count: 1", ", {mode: RW}", ""),
			isUpdate: true,
			want:     "1 of 2 replicas are in sync",
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVolume()
			var prior inventory.Inventory
			if c.isUpdate {
				prior.Records = map[object.ID]inventory.Record{v.Main(): {}}
			}
			live := typedtest.Object(t, c.live)
			result := v.readinessRule(prior, live)(live)
			require.Equal(t, c.want == "", result == readiness.Done, result)
			require.NotEqual(t, readiness.Failed, result.State)
			require.Contains(t, result.Reason, c.want)
		})
	}
}

func TestExpanded(t *testing.T) {
	require.Equal(t, readiness.Done, newVolume().expanded(typedtest.Object(t, livePV("2Gi"))))
	require.Contains(t, newVolume().expanded(typedtest.Object(t, livePV("1Gi"))).Reason, "it still has 1Gi")
}

func TestUnstaged(t *testing.T) {
	staged := []string{"labels: {", "labels: {nodeID: a, ", "capacity:", "mountInfo: {stagingPath: /a}, capacity:"}
	require.Contains(t, unstaged(typedtest.Object(t, liveVolume(staged...))).Reason, "the node a has not unmounted it")

	released := liveVolume("capacity:", "mountInfo: {devicePath: /dev/sda, fsType: ext4}, capacity:")
	block := liveVolume(append(staged, "accessType: mount", "accessType: block")...)
	for _, live := range []string{liveVolume(), released, block} {
		require.Equal(t, readiness.Done, unstaged(typedtest.Object(t, live)), live)
	}
}

func TestObserve(t *testing.T) {
	scope := newServer(deployment("jiva-operator", "3.6.0", "3.6.0")).Scope(t)
	status, findings, err := newVolume().Observe(t.Context(), scope, typedtest.Object(t, liveVolume()))
	require.NoError(t, err)
	require.Empty(t, findings)
	want := Status{Version: "3.6.0", Phase: "Ready", TargetPortal: "[fd00::1]:3260", IQN: "iqn.db", ReadyReplicas: 2}
	require.Equal(t, want, status)

	for live, want := range map[string]string{
		liveVolume("3.6.0", "3.5.0"): "the operator 3.6.0 ignores it, because it names version 3.5.0",
		liveVolume("2Gi", "1Gi"):     "it has not grown from 1Gi yet",
	} {
		_, findings, err := newVolume().Observe(t.Context(), scope, typedtest.Object(t, live))
		require.NoError(t, err)
		require.Equal(t, []drift.Finding{{Object: newVolume().Main(), Problem: want}}, findings)
	}
}
