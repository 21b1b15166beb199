package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/keepalived"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func withVirtualIP(address string) Settings {
	return Settings{IsControlPlane: true, Init: &Init{VirtualIP: address}}
}

func TestOnlyInitHoldsTheVirtualIPWithoutAnAPIServer(t *testing.T) {
	c := &fakeCluster{t: t}
	first := c.bareHost("first", 1)
	_, err := c.node(first, withVirtualIP(testVirtualIP)).Apply(t.Context(), Prior{})
	require.NoError(t, err)
	c.requireChanges("first: preflight", "first: set up keepalived", "first: init", "first: write marker")
	require.Contains(t, first.scripts["init"], "controlPlaneEndpoint: "+testVirtualIP)
	require.Contains(t, first.scripts["init"], "flock 8")

	second := c.bareHost("second", 2)
	_, err = c.node(second, asControlPlane, first).Apply(t.Context(), Prior{})
	require.NoError(t, err)
	c.requireChanges("first: create token", "first: upload certs", "second: preflight", "second: set up keepalived",
		"second: join", "first: revoke", "second: write marker")
	require.Equal(t, first.scripts["set up keepalived"], second.scripts["set up keepalived"])
	require.NotContains(t, second.scripts["join"], "flock 8")
}

func TestFormerControlPlaneLosesKeepalivedAsAWorker(t *testing.T) {
	c := &fakeCluster{t: t}
	cp := c.controlPlane("cp", 1)
	cp.serveVirtualIP()
	h := c.bareHost("h", 2)
	h.serveVirtualIP()
	_, err := c.node(h, asWorker, cp).Apply(t.Context(), Prior{})
	require.NoError(t, err)
	c.requireChanges("cp: create token", "h: preflight", "h: clean up", "h: join", "cp: revoke", "h: write marker")
	require.Contains(t, h.scripts["clean up"], keepalived.Remove)
}

func TestUnusableVirtualIPChangesNothing(t *testing.T) {
	asNodeIP := withVirtualIP(testVirtualIP)
	asNodeIP.IP = testVirtualIP
	for want, test := range map[string]struct {
		settings Settings
		command  string
		reply    sshtest.Reply
	}{
		"198.51.100.1 cannot be the virtual IP on h: it is in none": {settings: withVirtualIP("198.51.100.1")},

		"it is the host's own address": {settings: withVirtualIP("192.0.2.1")},
		"it is also the node_ip":       {settings: asNodeIP},
		"the machine 02:00:00:00:00:07 answers on it": {
			withVirtualIP(testVirtualIP), "check neighbor", sshtest.Reply{Output: "02:00:00:00:00:07"},
		},
		"a configuration that Kubewright did not write": {
			withVirtualIP(testVirtualIP), "check keepalived's owner", failure(""),
		},
		"h needs node_ip": {
			withVirtualIP("2001:db8::200"), "list addresses", sshtest.Reply{Output: "2: eth0 inet6 2001:db8::1/64"},
		},
	} {
		c := &fakeCluster{t: t}
		h := c.bareHost("h", 1)
		h.replies[test.command] = test.reply
		_, err := c.node(h, test.settings).Apply(t.Context(), Prior{})
		require.ErrorContains(t, err, want)
		c.requireChanges()
	}
}

func TestVirtualIPIsInTheCertificate(t *testing.T) {
	settings := withVirtualIP(testVirtualIP)
	require.NotContains(t, settings.initConfig("").String(), "certSANs") // kubeadm adds the endpoint.

	settings.Init.Endpoint = "api.test"
	require.Contains(t, settings.initConfig("").String(), "certSANs:\n  - "+testVirtualIP)
	settings.Config = Documents{ClusterKind: {"apiServer": fields{"certSANs": []any{"a.test"}}}}
	require.Contains(t, settings.initConfig("").String(), "certSANs:\n  - a.test\n  - "+testVirtualIP)
}

func TestVirtualIPIsNotAnAddressOfItsHolder(t *testing.T) {
	facts, err := parseFacts("h", "addresses=192.0.2.1 192.0.2.200\nvirtual_ip=192.0.2.200\n")
	require.NoError(t, err)
	require.Equal(t, []string{"192.0.2.1"}, facts.addresses)
	require.True(t, facts.holdsVirtualIP)
}

func TestStoppedKeepalivedIsDriftAndIsRepaired(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.controlPlane("h", 1)
	h.fields["virtual_ip"] = testVirtualIP
	node := c.node(h, asControlPlane)
	_, drift, err := node.Drift(t.Context(), h.identity())
	require.NoError(t, err)
	require.Equal(t, []string{"keepalived service: it is stopped or disabled, or its configuration was changed"}, drift)

	_, err = node.Apply(t.Context(), Prior{Identity: h.identity()})
	require.NoError(t, err)
	c.requireChanges("h: set up keepalived")
	_, drift, err = node.Drift(t.Context(), h.identity())
	require.NoError(t, err)
	require.Empty(t, drift)
}

func TestTwoHoldersDrawAWarning(t *testing.T) {
	c := &fakeCluster{t: t}
	a := c.controlPlane("a", 1)
	b := c.controlPlane("b", 2)
	for _, h := range []*fakeHost{a, b} {
		h.serveVirtualIP()
		h.holdVirtualIP()
	}
	_, _, err := c.node(a, asControlPlane, b).Drift(t.Context(), a.identity())
	require.NoError(t, err)
	c.requireWarning("a and b both hold the virtual IP")
}

func TestEnsureVirtualIPChecksAllBeforeItChangesAny(t *testing.T) {
	c := &fakeCluster{t: t}
	a := c.controlPlane("a", 1)
	b := c.controlPlane("b", 2)
	node := c.node(a, withVirtualIP(testVirtualIP), b)
	both := []*remote.Host{a.Host, b.Host}
	b.replies["check keepalived's owner"] = failure("")
	require.ErrorContains(t, node.ensureVirtualIP(t.Context(), both), "keepalived on b has a configuration")
	c.requireChanges()

	delete(b.replies, "check keepalived's owner")
	b.hooks["set up keepalived"] = b.holdVirtualIP
	require.NoError(t, node.ensureVirtualIP(t.Context(), both))
	c.requireChanges("a: set up keepalived", "b: set up keepalived")

	a.replies["check neighbor"] = sshtest.Reply{Output: "the MAC address of b"}
	require.NoError(t, node.ensureVirtualIP(t.Context(), both))
	c.requireChanges()

	node.Settings = withVirtualIP("192.0.2.201")
	require.ErrorContains(t, node.ensureVirtualIP(t.Context(), both), "a serves the virtual IP "+testVirtualIP)
}

func TestOnlyAnUpdateMayAddAVirtualIP(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.controlPlane("h", 1)
	h.hooks["set up keepalived"] = h.holdVirtualIP
	node := c.node(h, withVirtualIP(testVirtualIP))
	imported := Prior{Identity: h.identity(), Imported: true}
	imported.OwnerID = ""
	_, err := node.Apply(t.Context(), imported)
	require.ErrorContains(t, err, `h is a node already, but its virtual_ip is ""`)
	c.requireChanges()

	require.NoError(t, node.checkMatches(t.Context(), Facts{isControlPlane: true}, Prior{Identity: h.identity()}))
}

func TestLeavingControlPlaneGivesUpTheVirtualIPFirst(t *testing.T) {
	c := &fakeCluster{t: t}
	first := c.controlPlane("first", 1)
	second := c.controlPlane("second", 2)
	second.serveVirtualIP()
	first.replies["list members"] = etcdMembers(1, 2)
	second.replies["list members"] = etcdMembers(1, 2)
	require.NoError(t, c.node(second, asControlPlane, first).Reset(t.Context(), second.identity()))
	c.requireChanges("first: drain", "second: stop keepalived", "first: remove member", "second: reset",
		"first: delete node")
	require.Contains(t, second.scripts["reset"], keepalived.Remove)
	require.Contains(t, second.scripts["reset"], "cni0 flannel.1")
}
