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

var ours = Identity{Owner: "ours", Machine: "m", Cluster: "c", Name: "n"}

// marked returns our node with another mark.
func marked(owner string, state markState) Found {
	found := Found{Identity: ours, isNode: true, state: state}
	found.Owner = owner
	return found
}

func TestDecide(t *testing.T) {
	update := Known{Identity: ours}
	imported := Known{Identity: marked("", "").Identity, Imported: true}
	stranger := Found{Identity: Identity{Owner: "theirs", Machine: "x", Cluster: "c", Name: "y"}, isNode: true}
	for name, test := range map[string]struct {
		found   Found
		known   Known
		want    action
		refusal string
	}{
		"create, bare":           {want: setUp},
		"create, cut short":      {found: marked("theirs", stateStarted), want: setUp},
		"create, failed later":   {found: marked("theirs", stateInstalled), want: accept},
		"create, kept":           {found: marked("theirs", stateKept), want: accept},
		"create, set up by hand": {found: marked("", ""), want: accept},
		"create, finished":       {found: marked("theirs", stateDone), refusal: "of another resource (id theirs)"},
		"create, unknown state":  {found: marked("theirs", "upgrading"), refusal: "of another resource"},
		"update":                 {found: marked("ours", stateDone), known: update, want: accept},
		"update, set up by hand": {found: marked("", ""), known: update, want: accept},
		"update, bare":           {known: update, want: setUp},
		"update, bare since":     {known: Known{Identity: ours, Intact: true}, refusal: "the plan did not know"},
		"update, taken":          {found: marked("theirs", stateDone), known: update, refusal: "has taken over"},
		"update, another node":   {found: stranger, known: update, refusal: "another machine"},
		"import":                 {found: marked("theirs", stateDone), known: imported, want: accept},
		"import, another node":   {found: stranger, known: imported, refusal: "another machine"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := decide("h", test.found, test.known)
			require.Equal(t, test.want, got)
			requireError(t, test.refusal, err)
		})
	}
}

// requireError wants none for an empty text.
func requireError(t *testing.T, text string, err error) {
	t.Helper()
	if text == "" {
		require.NoError(t, err)
	} else {
		require.ErrorContains(t, err, text)
	}
}

func TestMayReset(t *testing.T) {
	clone := marked("ours", stateDone)
	clone.Machine = "other"
	sibling := marked("theirs", stateDone)
	sibling.Name = "other"
	for name, test := range map[string]struct {
		found            Found
		warning, refusal string
	}{
		"ours":                 {found: marked("ours", stateDone)},
		"ours in part":         {found: Found{Identity: Identity{Owner: "ours", Machine: "m"}, state: stateStarted}},
		"taken":                {found: marked("theirs", stateDone), warning: "not a node that this resource set up"},
		"set up by hand":       {found: marked("", ""), warning: "not a node that this resource set up"},
		"reset by hand":        {found: Found{Identity: Identity{Machine: "m"}}, warning: "was no longer a node"},
		"another bare machine": {found: Found{Identity: Identity{Machine: "x"}}, warning: "another machine"},
		"a copy of its disk":   {found: clone, refusal: "another machine"},
		"from the same image":  {found: sibling, refusal: "another machine"},
	} {
		t.Run(name, func(t *testing.T) {
			ok, warning, err := mayReset("h", test.found, ours)
			require.Equal(t, test.warning+test.refusal == "", ok)
			require.Contains(t, warning, test.warning)
			requireError(t, test.refusal, err)
		})
	}
}

func TestMarkHasAPrecondition(t *testing.T) {
	for name, test := range map[string]struct {
		before  string
		claim   claim
		written bool
	}{
		"bare":               {"", claim{owner: "a"}, true},
		"own":                {"owner=a\nstate=done\n", claim{owner: "a"}, true},
		"resumed":            {"owner=b\nstate=started\n", claim{owner: "a", previous: "b"}, true},
		"imported":           {"owner=b\nstate=done\n", claim{owner: "a", previous: "b", imported: true}, true},
		"begun meanwhile":    {"owner=b\nstate=started\n", claim{owner: "a"}, false},
		"finished meanwhile": {"owner=b\nstate=done\n", claim{owner: "a", previous: "b"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "mark")
			if test.before != "" {
				require.NoError(t, os.WriteFile(path, []byte(test.before), 0o600))
			}
			script := strings.Replace(test.claim.write(stateDone), host.NodeMarkerPath, path, 1)
			output, err := exec.Command("sh", "-ec", script).CombinedOutput()
			after, _ := os.ReadFile(path)
			if test.written {
				require.NoError(t, err, string(output))
				require.Equal(t, "owner=a\nstate=done\n", string(after))
			} else {
				require.Contains(t, string(output), "has taken this node meanwhile")
				require.Equal(t, test.before, string(after))
			}
		})
	}
}

func TestHeartbeatExpires(t *testing.T) {
	for output, busy := range map[string]bool{"": false, "heartbeat=9": true, "heartbeat=10": false} {
		found, err := parseFound("h", output)
		require.NoError(t, err)
		require.Equal(t, busy, found.isBusy, output)
	}
}

func TestBelongsTo(t *testing.T) {
	bare := Found{addresses: []string{"192.0.2.1", "2001:db8::1"}}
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
		other := Found{Identity: ours, endpoint: test.otherEndpoint, addresses: []string{test.otherAddress}}
		require.Equal(t, test.want, bare.belongsTo(other, test.cluster, test.endpoint), name)
	}
}

func TestResetFailures(t *testing.T) {
	require.Equal(t, "  Failed to remove containers: busy\n", resetFailures("[reset] Stopping the kubelet service\n"+
		"W0101 cleanupnode.go:104] [reset] Failed to remove containers: busy\n[reset] Deleting files\n"))
}
