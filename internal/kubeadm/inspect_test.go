package kubeadm

import (
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// A node's identity comes from its certificates, whatever its marker and its programs print.
func FuzzInspect(f *testing.F) {
	const format = "%s\nmachine=m\nkubelet=%s\nkubelet_conf=true\nca=%s\nkubelet_client=%s\n"
	f.Add("owner=a\nstate=done", "Kubernetes v1.34.1", "node1")
	f.Add("kubelet_client=junk\nca=\nmachine=other", "", "system:node:a=b")
	ca := certificate("cluster")
	publicKey, err := x509.MarshalPKIXPublicKey(firstCertificate(ca).PublicKey)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, marker, kubelet, name string) {
		if !utf8.ValidString(name) || strings.Contains(kubelet, "machine=") {
			return
		}
		facts, err := parseFacts("h", fmt.Sprintf(format, marker, kubelet, ca, certificate("system:node:"+name)))
		require.NoError(t, err)
		require.True(t, facts.hasKubeletConf)
		require.Equal(t, Identity{
			OwnerID:    facts.OwnerID,
			MachineID:  "m",
			CACertHash: fmt.Sprintf("sha256:%x", sha256.Sum256(publicKey)),
			NodeName:   name,
		}, facts.Identity)
	})
}

func TestHeartbeatExpires(t *testing.T) {
	for output, want := range map[string]bool{"": false, "heartbeat_age=9": true, "heartbeat_age=10": false} {
		facts, err := parseFacts("h", output)
		require.NoError(t, err)
		require.Equal(t, want, facts.hasHeartbeat, output)
	}
}

func TestIdentify(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.worker("h", 1)
	want := h.identity()
	want.OwnerID = ""
	identity, err := Identify(t.Context(), h.Host)
	require.NoError(t, err)
	require.Equal(t, want, identity)

	_, err = Identify(t.Context(), c.bareHost("bare", 2).Host)
	require.ErrorContains(t, err, "nothing to import")

	h.fields["kubelet_client"] = ""
	_, err = Identify(t.Context(), h.Host)
	require.ErrorContains(t, err, "its kubelet has no client certificate")
}

func TestInspectATestHost(t *testing.T) {
	machine := acctest.NewHost(t, nil)
	h := sshtest.Connect("h", machine.Host)
	_, err := Node{Host: h, Settings: withInit}.Apply(t.Context(), Prior{})
	require.ErrorContains(t, err, "h has no kubeadm")

	facts, err := inspect(t.Context(), h)
	require.NoError(t, err)
	require.True(t, facts.isBare())
	require.False(t, facts.hasHeartbeat)
	require.Equal(t, []string{machine.Address}, facts.addresses)

	defer startHeartbeat(t.Context(), h)()
	facts, err = inspect(t.Context(), h)
	require.NoError(t, err)
	require.True(t, facts.hasHeartbeat)
}
