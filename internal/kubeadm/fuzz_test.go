package kubeadm

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// A node is told by its certificates, whatever else its mark and its programs print.
func FuzzInspect(f *testing.F) {
	f.Add("owner=a\nstate=done", "Kubernetes v1.34.1", "node1")
	f.Add("client=junk\nauthority=\nmachine=other", "", "system:node:a=b")
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, mark, kubelet, name string) {
		if !utf8.ValidString(name) || strings.Contains(kubelet, "machine=") {
			return
		}
		template := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "system:node:" + name}}
		der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
		require.NoError(t, err)
		encoded := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
		found, err := parseFound("h", fmt.Sprintf("%s\nmachine=m\nkubelet=%s\nnode=true\nauthority=%s\nclient=%[3]s\n", mark, kubelet, encoded))
		require.NoError(t, err)
		require.True(t, found.isNode)
		require.Equal(t, Identity{Owner: found.Owner, Machine: "m", Cluster: fmt.Sprintf("sha256:%x", sha256.Sum256(public)), Name: name}, found.Identity)
	})
}
