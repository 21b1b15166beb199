package rollout

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
)

func TestWhatADrainDoesToAVM(t *testing.T) {
	const (
		migratable = `{nodeName: w, conditions: [{type: Ready}, {type: LiveMigratable, status: "True"}]}`
		pinned     = `{nodeName: w, conditions: [{type: Ready}, {type: LiveMigratable, status: "False"}]}`
		shutOff    = "vms/a (started then) is shut off by the drain of w"
		blocks     = "vms/a (started then) must migrate but cannot, so the drain of w fails unless it is stopped"
	)
	for _, test := range []struct{ strategy, status, want string }{
		{"null", migratable, shutOff},
		{"None", migratable, shutOff},
		{"None", "{nodeName: w}", shutOff},
		{"LiveMigrate", migratable, ""},
		{"LiveMigrate", pinned, blocks},
		{"LiveMigrateIfPossible", migratable, ""},
		{"LiveMigrateIfPossible", pinned, shutOff},
		{"External", pinned, ""},
		{"None", "{nodeName: w, phase: Succeeded}", ""},
		{"None", "{phase: Pending}", ""},
	} {
		spec := strings.Replace("{evictionStrategy: "+test.strategy+"}", "evictionStrategy: null", "", 1)
		text := "items: [{metadata: {namespace: vms, name: a, creationTimestamp: then}, spec: " + spec +
			", status: " + test.status + "}]"
		var list map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(text), &list))
		path := jsonpath.New("").AllowMissingKeys(true)
		require.NoError(t, path.Parse(vmTemplate))
		var output, got strings.Builder
		require.NoError(t, path.Execute(&output, list))
		for _, vm := range parseVMs(output.String()) {
			got.WriteString(vm.String())
		}
		assert.Equal(t, test.want, got.String(), text)
	}
}

func TestDisruptedVMs(t *testing.T) {
	own, other := VM{Name: "vms/own", Node: "self"}, VM{Name: "vms/other", Node: "other"}
	const (
		maxPods   = "{kind: KubeletConfiguration, maxPods: 9}"
		apiServer = "{kind: ClusterConfiguration, apiServer: {certSANs: [a]}}"
		ownFlags  = "{kind: JoinConfiguration, nodeRegistration: {kubeletExtraArgs: [{name: v, value: '2'}]}}"
	)
	for name, test := range map[string]struct {
		hasInit, isUpgrade, owesDrain bool
		config                        string
		want                          []VM
	}{
		"no change":                     {hasInit: true},
		"an upgrade":                    {hasInit: true, isUpgrade: true, want: []VM{own}},
		"all kubelets' settings":        {hasInit: true, config: maxPods, want: []VM{own, other}},
		"the same on a node that joins": {config: maxPods},
		"the API server's settings":     {hasInit: true, config: apiServer},
		"its own kubelet's flags":       {config: ownFlags, want: []VM{own}},
		"an interrupted worker":         {owesDrain: true, want: []VM{own}},
		"interrupted settings":          {hasInit: true, owesDrain: true, want: []VM{own, other}},
	} {
		var before kubeadm.Settings
		if test.hasInit {
			before.Init = &kubeadm.Init{}
		}
		after := before
		var err error
		after.Config, err = kubeadm.ParseConfig(test.config)
		require.NoError(t, err)
		outlook := Outlook{VMs: []VM{own, other}, OwesDrain: test.owesDrain}
		assert.Equal(t, test.want, outlook.Disrupted("self", test.isUpgrade, before, after), name)
	}
}

func TestUnplannedVMs(t *testing.T) {
	onA, onB := VM{Name: "vms/x", Node: "a"}, VM{Name: "vms/x", Node: "b"}
	blocker := VM{Name: "vms/x", Node: "a", BlocksDrain: true}
	for name, test := range map[string]struct {
		planned, live []VM
		drained       string
		want          []string
	}{
		"planned":                         {planned: []VM{onA}, live: []VM{onA}},
		"started since":                   {live: []VM{onA}, want: []string{"vms/x"}},
		"started on another node":         {live: []VM{onB}},
		"moved here by an earlier drain":  {planned: []VM{onB}, live: []VM{onA}, drained: "b"},
		"moved here by someone else":      {planned: []VM{onB}, live: []VM{onA}, want: []string{"vms/x"}},
		"protected by KubeVirt":           {live: []VM{blocker}},
		"no longer protected by KubeVirt": {planned: []VM{blocker}, live: []VM{onA}, want: []string{"vms/x"}},
	} {
		r := rollout{Change: Change{Outlook: Outlook{VMs: test.planned}}, cluster: &cluster{}}
		r.drained.Store(test.drained, true)
		assert.Equal(t, test.want, r.unplannedVMs("a", test.live), name)
	}
}
