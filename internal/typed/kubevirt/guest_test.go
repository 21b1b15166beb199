package kubevirt

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestGuestReady(t *testing.T) {
	const (
		connected = "conditions: [{type: AgentConnected, status: 'True'}]"
		noAddress = "is connected, but reports no IP address"
		byAgent   = "infoSource: 'domain, guest-agent'"
	)
	with := func(device string) string {
		return "{spec: {networks: [{name: a}, {name: b}]}, status: {" + connected + ", interfaces: [{" + device + "}]}}"
	}
	for instance, want := range map[string]string{
		"status: {interfaces: [{name: a, ipAddresses: [10.0.0.1]}]}":              "has not connected",
		with("name: a, infoSource: domain, ipAddresses: [10.0.0.1]"):              noAddress,
		with("name: a, " + byAgent + ", ipAddresses: [169.254.0.1, 'fe80::1%4']"): noAddress,
		with("infoSource: guest-agent, ipAddresses: [172.17.0.1]"):                noAddress,
		with("name: b, " + byAgent + ", ipAddresses: ['fd00::1']"):                "",
		"status: {" + connected + "}":                                             "",
	} {
		reason := guestReady(kubetest.FromYAML(t, instance)).Reason
		require.Equal(t, want == "", reason == "", instance)
		require.Contains(t, reason, want, instance)
	}
}

func TestPlanWithoutAClusterSaysWhyAVMCannotMigrate(t *testing.T) {
	const allowsBridge = "spec: {template: {metadata: {annotations: " +
		"{kubevirt.io/allow-pod-bridge-network-live-migration: ''}}}}"
	shared := newDisk("shared", "1Gi", Origin{AccessModes: "ReadWriteMany,ReadWriteOnce"})
	local := newDisk("local", "1Gi", Origin{})
	bridged := []Network{{Name: "pod", Binding: "bridge"}}
	for name, test := range map[string]struct {
		change func(*VM)
		want   string
	}{
		"able":       {func(*VM) {}, ""},
		"local disk": {func(v *VM) { v.Disks = []Disk{local} }, "The disk local can be used on only one node"},
		"bridged":    {func(v *VM) { v.Networks = bridged }, "The interface pod is bridged to the pod network"},
		"pinned":     {func(v *VM) { v.Node = "a" }, "It may run on only one node"},
		"bridge allowed": {func(v *VM) {
			v.Networks = bridged
			v.Overrides = typedtest.Fields(t, allowsBridge)
		}, ""},
		"default Multus network": {func(v *VM) {
			v.Networks = bridged
			v.Overrides = typedtest.Fields(t,
				"spec: {template: {spec: {networks: [{name: pod, multus: {networkName: lan, default: true}}]}}}")
		}, ""},
		"if possible": {func(v *VM) {
			v.EvictionStrategy = "LiveMigrateIfPossible"
			v.Node = "a"
		}, "a drain of its node shuts the VM off"},
		"not asked to": {func(v *VM) {
			v.EvictionStrategy = ""
			v.Node = "a"
		}, ""},
	} {
		v := newVM(shared, Disk{Name: "a", ContainerDisk: "a"}, Disk{Name: "b", PVC: "b"}, Disk{Name: "c", CDROM: true})
		v.EvictionStrategy = "LiveMigrate"
		test.change(v)
		scope := &typed.Scope{}
		v.Advise(t.Context(), scope)
		require.Equal(t, test.want == "", len(scope.Warnings) == 0, name)
		require.Contains(t, fmt.Sprint(scope.Warnings), test.want, name)
	}
}

func TestPVCsShowWhetherUndeclaredModesAreShared(t *testing.T) {
	v := newVM(Disk{Name: "theirs", PVC: "a"}, newDisk("kept", "1Gi", Origin{}))
	obstacles := v.diskObstacles(map[string]string{"theirs": "ReadWriteOnce", "kept": "ReadWriteMany"})
	require.Len(t, obstacles, 1)
	require.Contains(t, obstacles[0], "The disk theirs can be used on only one node. Its claim_name")
}
