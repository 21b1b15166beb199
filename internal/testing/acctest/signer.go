package acctest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/provenance"
	helmregistry "helm.sh/helm/v3/pkg/registry"
)

// Signer is a publisher with a throw-away PGP key.
type Signer struct {
	*openpgp.Entity
	t testing.TB
}

// NewSigner generates a key.
func NewSigner(t testing.TB) Signer {
	t.Helper()
	config := &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}
	entity, err := openpgp.NewEntity("Publisher", "", "publisher@example.test", config)
	require.NoError(t, err)
	return Signer{Entity: entity, t: t}
}

// Keyring writes the public key to a file as `gpg --export` does, and returns its path.
func (s Signer) Keyring() string {
	s.t.Helper()
	var key bytes.Buffer
	require.NoError(s.t, s.Serialize(&key))
	path := filepath.Join(s.t.TempDir(), "pubring.gpg")
	require.NoError(s.t, os.WriteFile(path, key.Bytes(), 0o600))
	return path
}

// Sign returns the chart's provenance file, as `helm package --sign` writes it.
func (s Signer) Sign(chart Chart) []byte {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), chart.FileName())
	require.NoError(s.t, os.WriteFile(path, chart.Archive(s.t), 0o600))
	signed, err := (&provenance.Signatory{Entity: s.Entity}).ClearSign(path)
	require.NoError(s.t, err)
	return []byte(signed)
}

// FileName returns the name that `helm package` gives the chart's archive.
func (c Chart) FileName() string { return c.Name + "-" + c.Version + ".tgz" }

// PublishSigned is like Publish, and adds a provenance file. It returns the digest of the OCI manifest.
func (s *ChartServer) PublishSigned(chart Chart, provenance []byte) string {
	s.t.Helper()
	s.Publish(chart)
	client := s.registryClient()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.archives["/archives/"+chart.FileName()+".prov"] = provenance
	reference := fmt.Sprintf("%s/%s:%s", strings.TrimPrefix(s.OCI, "oci://"), chart.Name, chart.Version)
	pushed, err := client.Push(chart.Archive(s.t), reference, helmregistry.PushOptProvData(provenance))
	require.NoError(s.t, err)
	return pushed.Manifest.Digest
}
