package kubeadm

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
)

var ours = Identity{OwnerID: "ours", MachineID: "m", CACertHash: "c", NodeName: "n"}

// nodeWith returns our node with another marker.
func nodeWith(owner string, state markerState) Facts {
	facts := Facts{Identity: ours, hasKubeletConf: true, state: state}
	facts.OwnerID = owner
	return facts
}

func TestDecide(t *testing.T) {
	update := Prior{Identity: ours}
	imported := Prior{Identity: nodeWith("", "").Identity, Imported: true}
	stranger := nodeWith("theirs", stateDone)
	stranger.MachineID = "x"
	stranger.NodeName = "y"
	for name, test := range map[string]struct {
		facts   Facts
		prior   Prior
		want    action
		wantErr string
	}{
		"create, bare":         {want: install},
		"create, interrupted":  {facts: nodeWith("theirs", stateStarted), want: install},
		"create, failed later": {facts: nodeWith("theirs", stateInstalled), want: adopt},
		"create, kept":         {facts: nodeWith("theirs", stateKept), want: adopt},
		"create, no marker":    {facts: nodeWith("", ""), want: adopt},
		"create, finished":     {facts: nodeWith("theirs", stateDone), wantErr: "of another resource (id theirs)"},
		"create, future state": {facts: nodeWith("theirs", "upgrading"), wantErr: "of another resource"},
		"update":               {facts: nodeWith("ours", stateDone), prior: update, want: adopt},
		"update, no marker":    {facts: nodeWith("", ""), prior: update, want: adopt},
		"update, bare":         {prior: update, want: install},
		"update, bare since":   {prior: Prior{Identity: ours, NoDrift: true}, wantErr: "the plan did not show"},
		"update, taken":        {facts: nodeWith("theirs", stateDone), prior: update, wantErr: "has taken over"},
		"update, another node": {facts: stranger, prior: update, wantErr: "another machine"},
		"import":               {facts: nodeWith("theirs", stateDone), prior: imported, want: adopt},
		"import, another node": {facts: stranger, prior: imported, wantErr: "another machine"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := decide("h", test.facts, test.prior)
			require.Equal(t, test.want, got)
			requireError(t, test.wantErr, err)
		})
	}
}

func TestMayReset(t *testing.T) {
	clone := nodeWith("ours", stateDone)
	clone.MachineID = "other"
	sibling := nodeWith("theirs", stateDone)
	sibling.NodeName = "other"
	for name, test := range map[string]struct {
		facts            Facts
		warning, wantErr string
	}{
		"ours":                {facts: nodeWith("ours", stateDone)},
		"ours, partial":       {facts: Facts{Identity: Identity{OwnerID: "ours", MachineID: "m"}, state: stateStarted}},
		"taken":               {facts: nodeWith("theirs", stateDone), warning: "that this resource set up"},
		"no marker":           {facts: nodeWith("", ""), warning: "that this resource set up"},
		"reset by hand":       {facts: Facts{Identity: Identity{MachineID: "m"}}, warning: "was no longer a node"},
		"a bare machine":      {facts: Facts{Identity: Identity{MachineID: "x"}}, warning: "not the machine"},
		"a copy of its disk":  {facts: clone, wantErr: "not the machine"},
		"from the same image": {facts: sibling, wantErr: "not the machine"},
	} {
		t.Run(name, func(t *testing.T) {
			ok, warning, err := mayReset("h", test.facts, ours)
			require.Equal(t, test.warning+test.wantErr == "", ok)
			require.Contains(t, warning, test.warning)
			requireError(t, test.wantErr, err)
		})
	}
}

func TestMarkerHasAPrecondition(t *testing.T) {
	importer := markerWriter{owner: "a", previousOwner: "b", imported: true}
	for name, test := range map[string]struct {
		before  string
		writer  markerWriter
		written bool
	}{
		"bare":           {"", markerWriter{owner: "a"}, true},
		"own":            {"owner=a\nstate=done\n", markerWriter{owner: "a"}, true},
		"resumed":        {"owner=b\nstate=started\n", markerWriter{owner: "a", previousOwner: "b"}, true},
		"imported":       {"owner=b\nstate=done\n", importer, true},
		"started since":  {"owner=b\nstate=started\n", markerWriter{owner: "a"}, false},
		"finished since": {"owner=b\nstate=done\n", markerWriter{owner: "a", previousOwner: "b"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "marker")
			if test.before != "" {
				require.NoError(t, os.WriteFile(path, []byte(test.before), 0o600))
			}
			script := strings.Replace(test.writer.script(stateDone), host.NodeMarkerPath, path, 1)
			output, err := exec.Command("sh", "-ec", script).CombinedOutput()
			after, _ := os.ReadFile(path)
			if test.written {
				require.NoError(t, err, string(output))
				require.Equal(t, "owner=a\nstate=done\n", string(after))
			} else {
				require.Contains(t, string(output), "took this node during the apply")
				require.Equal(t, test.before, string(after))
			}
		})
	}
}

func TestBelongsWith(t *testing.T) {
	bare := Facts{addresses: []string{"192.0.2.1", "2001:db8::1"}}
	for name, test := range map[string]struct {
		cluster, endpoint, otherEndpoint, otherAddress string
		want                                           bool
	}{
		"by state":                {cluster: "c", otherEndpoint: "lb.test:6443", want: true},
		"by the endpoint":         {endpoint: "LB.test", otherEndpoint: "lb.test:6443", want: true},
		"by the host's address":   {endpoint: "new.test", otherEndpoint: "192.0.2.1:6443", want: true},
		"by its IPv6 address":     {otherEndpoint: "[2001:db8::1]:6443", want: true},
		"another port":            {endpoint: "lb.test:7443", otherEndpoint: "lb.test:6443"},
		"another cluster":         {cluster: "d", endpoint: "192.0.2.1", otherEndpoint: "192.0.2.2:6443"},
		"same address, elsewhere": {endpoint: "192.0.2.1", otherEndpoint: "192.0.2.1:6443", otherAddress: "192.0.2.1"},
		"no endpoints":            {},
	} {
		other := Facts{Identity: ours, clusterEndpoint: test.otherEndpoint, addresses: []string{test.otherAddress}}
		require.Equal(t, test.want, bare.belongsWith(other, test.cluster, test.endpoint), name)
	}
}
