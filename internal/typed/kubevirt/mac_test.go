package kubevirt

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

const (
	macA = "02:00:00:00:00:0a"
	macB = "02:00:00:00:00:0b"
	// The formats take the fields of the interface "default", and the VM's metadata or the instance's status.
	vmFormat = `{metadata: {%[2]s}, spec: {template: {metadata: {labels: {kubewright.io/vm: vm}},
  spec: {networks: [{name: default, pod: {}}], domain: {devices: {interfaces: [{name: default, %[1]s}]}}}}}}`
	withoutMAC = "masquerade: {}"
	withMACA   = withoutMAC + ", macAddress: '" + macA + "'"
	recordsB   = `annotations: {kubewright.io/mac-addresses: '{"default": "` + macB + `"}'}`
	runsWithA  = "status: {phase: Running, interfaces: [{name: default, mac: '" + macA + "'}]}"
)

func liveOf(t *testing.T, device, metadata, instance string) liveVM {
	t.Helper()
	live := liveVM{vm: kubetest.FromYAML(t, fmt.Sprintf(vmFormat, device, metadata)), isApplied: true}
	if instance != "" {
		live.instance = kubetest.FromYAML(t, instance)
	}
	return live
}

// clusterWith returns a scope for a cluster in which the VM's Namespace has this UID.
func clusterWith(t *testing.T, uid string) *typed.Scope {
	t.Helper()
	server := &typedtest.Server{
		CustomKinds: []schema.GroupVersionKind{dataVolumeKind},
		Objects:     []string{"{apiVersion: v1, kind: Namespace, metadata: {name: ns, uid: " + uid + "}}"},
	}
	scope := server.Scope(t)
	scope.Planning = false
	return scope
}

func chooseMACs(t *testing.T, v *VM, scope *typed.Scope, live liveVM) macaddress.Set {
	t.Helper()
	declared, err := v.declared()
	require.NoError(t, err)
	chosen, err := v.chooseMACs(t.Context(), scope, declared, live)
	require.NoError(t, err)
	return chosen
}

func TestChooseMACs(t *testing.T) {
	derived := macaddress.Derive("one", "vm", "default")
	imported := liveOf(t, withMACA, recordsB, "")
	imported.isApplied = false
	for name, test := range map[string]struct {
		live     liveVM
		networks []Network
		stopped  bool
		want     string
	}{
		"new":                      {want: derived},
		"new and stopped":          {stopped: true, want: derived},
		"declared":                 {networks: []Network{{Name: "default", MAC: macA}}},
		"bridged to the pod":       {networks: []Network{{Name: "default", Binding: "bridge"}}},
		"on a LAN":                 {networks: []Network{{Name: "default", Multus: "a"}}, want: derived},
		"the instance's":           {live: liveOf(t, withoutMAC, "", runsWithA), want: macA},
		"the instance's, stopping": {live: liveOf(t, withoutMAC, "", runsWithA), stopped: true, want: macA},
		"no longer declared":       {live: liveOf(t, withMACA, "", ""), want: macA},
		"edited by hand":           {live: liveOf(t, withMACA, recordsB, runsWithA), want: macB},
		"copied annotation":        {live: imported, want: macA},
		"not reported yet":         {live: liveOf(t, withoutMAC, "", "status: {phase: Scheduled}")},
		"lost, stays stopped":      {live: liveOf(t, withoutMAC, "", ""), stopped: true},
		"lost, starts":             {live: liveOf(t, withoutMAC, "", ""), want: derived},
		"moved to another interface": {
			live:     liveOf(t, withMACA, "", ""),
			networks: []Network{{Name: "default"}, {Name: "lan", Multus: "a", MAC: "02-00-00-00-00-0A"}},
			want:     derived,
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVM(newDisk("root", "1Gi", Origin{}))
			v.Networks = test.networks
			v.Running = !test.stopped
			require.Equal(t, test.want, chooseMACs(t, v, clusterWith(t, "one"), test.live)["default"])
		})
	}
}

func TestNamesakesInTwoClustersHaveDifferentMACs(t *testing.T) {
	v := newVM()
	v.Networks = []Network{{Name: "a", Multus: "lan"}, {Name: "b", Multus: "lan"}}
	one := chooseMACs(t, v, clusterWith(t, "one"), liveVM{})
	require.Regexp(t, `^02(:[0-9a-f]{2}){5}$`, one["a"])
	require.NotEqual(t, one["a"], one["b"])
	require.Equal(t, one, chooseMACs(t, v, clusterWith(t, "one"), liveVM{}))
	require.NotEqual(t, one["a"], chooseMACs(t, v, clusterWith(t, "two"), liveVM{})["a"])

	denied := (&typedtest.Server{Forbidden: "Namespace"}).Scope(t)
	require.NotEqual(t, chooseMACs(t, v, denied, liveVM{})["a"], chooseMACs(t, v, denied, liveVM{})["a"])
}

func TestInterfacesInOverridesGetMACs(t *testing.T) {
	v := newVM()
	v.Overrides = kubetest.FromYAML(t, fmt.Sprintf(vmFormat, withoutMAC+", model: e1000e", "")).Object
	facts := Facts{macs: chooseMACs(t, v, clusterWith(t, "one"), liveOf(t, withoutMAC, "", runsWithA))}
	vm := build(t, v, facts)["VirtualMachine/vm"]
	requireYAML(t, "[{name: default, model: e1000e, "+withMACA+"}]", macaddress.Interfaces(vm))
}

func TestImportOmitsOnlyAssignedMACs(t *testing.T) {
	v := newVM()
	v.Networks = []Network{{Name: "a"}, {Name: "b", Multus: "b", MAC: macB}}
	vm := build(t, v, Facts{macs: macaddress.Set{"a": macA}})["VirtualMachine/vm"]
	require.Equal(t, v.Networks, parseVM(v.Meta, vm).Networks)
}

func TestKeepMACsPatch(t *testing.T) {
	const owned = "labels: {kubewright.io/owner: a}"
	for name, test := range map[string]struct {
		live liveVM
		want string
	}{
		"running":         {liveOf(t, withoutMAC, owned, runsWithA), macA},
		"template reset":  {liveOf(t, withoutMAC, owned+", "+recordsB, runsWithA), macB},
		"already fixed":   {liveOf(t, withMACA, owned, runsWithA), ""},
		"stopped":         {liveOf(t, withoutMAC, owned, ""), ""},
		"bridged":         {liveOf(t, "bridge: {}", owned, runsWithA), ""},
		"somebody else's": {liveOf(t, withoutMAC, "", runsWithA), ""},
	} {
		patch := KeepMACsPatch(test.live.vm, test.live.instance)
		require.Equal(t, test.want == "", patch == nil, name)
		object.Merge(test.live.vm.Object, typed.ToFields(patch))
		if patch != nil {
			require.Equal(t, macaddress.Set{"default": test.want}, macaddress.InTemplate(test.live.vm), name)
			require.Equal(t, macaddress.Set{"default": test.want}, macaddress.Recorded(test.live.vm), name)
		}
	}
}

func TestOnlyMACsWereFixed(t *testing.T) {
	started := templateSpec(liveOf(t, withoutMAC, "", "").vm)
	for name, test := range map[string]struct {
		device string
		more   typed.Fields
		want   bool
	}{
		"the instance's address": {want: true},
		"another address":        {device: withoutMAC + ", macAddress: '" + macB + "'"},
		"a model too":            {device: withMACA + ", model: e1000"},
		"another field too":      {more: typed.Fields{"hostname": "a"}},
		"a selector too":         {more: typed.Fields{"nodeSelector": typed.Fields{"a": "b"}}},
	} {
		live := liveOf(t, cmp.Or(test.device, withMACA), "", runsWithA)
		object.Merge(templateSpec(live.vm), test.more)
		require.Equal(t, test.want, onlyMACsWereFixed(live.vm, live.instance, started), name)
		require.False(t, onlyMACsWereFixed(live.vm, live.instance, nil), name)
	}
}

func TestDefaultNetworkData(t *testing.T) {
	bridged := Network{Name: "default", Binding: "bridge"}
	for name, test := range map[string]struct {
		networks      []Network
		own           string
		live          liveVM
		want, warning string
	}{
		"masquerade":     {},
		"bridged":        {networks: []Network{bridged}, want: fmt.Sprintf(networkDataByName, "e*")},
		"the user's own": {networks: []Network{bridged}, own: "version: 2"},
		"bridged second": {networks: []Network{{Name: "a", Multus: "a"}, bridged}},
		"bridged first": {
			networks: []Network{bridged, {Name: "a", Multus: "a"}},
			want:     fmt.Sprintf(networkDataByName, "enp1s0"),
		},
		"has booted": {
			networks: []Network{bridged},
			live:     liveOf(t, "bridge: {}", "", ""),
			warning:  "may lose its network at a restart",
		},
	} {
		v := newVM(newDisk("root", "1Gi", Origin{}))
		v.Networks = test.networks
		v.CloudInit = &CloudInit{NetworkData: test.own}
		scope := &typed.Scope{}
		data := v.defaultNetworkData(scope, build(t, v, Facts{})["VirtualMachine/vm"], test.live.vm)
		require.Equal(t, test.want, data, name)
		require.Equal(t, test.warning != "", len(scope.Warnings) > 0, name)
		require.Contains(t, fmt.Sprint(scope.Warnings), test.warning, name)
	}
}
