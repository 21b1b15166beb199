// Package backuptest builds the content of backups.
package backuptest

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/kubewright/terraform-provider-kubewright/internal/backup"
)

// Manifest returns a static pod that mounts the host's /srv/keys at /etc/keys, and /var/lib/etcd at the same path.
func Manifest(name string, flags ...string) []byte {
	command, _ := json.Marshal(append([]string{name}, flags...))
	return fmt.Appendf(nil, `spec:
  containers:
  - name: %s
    image: registry.test:5000/%[1]s:v1.34.3
    command: %s
    volumeMounts: [{name: keys, mountPath: /etc/keys}, {name: data, mountPath: /var/lib/etcd}]
  volumes: [{name: keys, hostPath: {path: /srv/keys}}, {name: data, hostPath: {path: /var/lib/etcd}}]
`, name, command)
}

// Files returns the required files of a new cluster.
func Files(t testing.TB) backup.Files {
	files := backup.Files{
		backup.APIServerManifest:         Manifest("kube-apiserver", "--service-cluster-ip-range=10.96.0.0/12"),
		backup.ControllerManagerManifest: Manifest("kube-controller-manager", "--cluster-cidr=10.244.0.0/16"),
		backup.EtcdManifest: Manifest("etcd",
			"--data-dir=/var/lib/etcd", "--advertise-client-urls=https://192.0.2.1:2379"),
	}
	for _, name := range []string{"pki/ca", "pki/etcd/ca", "pki/front-proxy-ca", "pki/sa"} {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		require.NoError(t, err)
		files[name+".key"], err = keyutil.MarshalPrivateKeyToPEM(key)
		require.NoError(t, err)
		if name == "pki/sa" {
			public, err := x509.MarshalPKIXPublicKey(key.Public())
			require.NoError(t, err)
			files[name+".pub"] = pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})
			continue
		}
		ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name}, key)
		require.NoError(t, err)
		files[name+".crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Raw})
	}
	return files
}

// Snapshot returns random data followed by its hash.
func Snapshot() []byte {
	database := make([]byte, 3*4096)
	_, _ = rand.Read(database)
	hash := sha256.Sum256(database)
	return append(database, hash[:]...)
}

// Response returns a snapshot as etcd's JSON API sends it.
func Response(snapshot []byte) string {
	var response strings.Builder
	remaining := len(snapshot) - sha256.Size
	for chunk := range slices.Chunk(snapshot, 4096) {
		remaining = max(0, remaining-len(chunk))
		blob, _ := json.Marshal(chunk)
		fmt.Fprintf(&response, `{"result":{"remaining_bytes":"%d","blob":%s}}`+"\n", remaining, blob)
	}
	return response.String()
}

// Source returns a backup of Kubernetes 1.34.3.
func Source(files backup.Files, snapshot []byte) backup.Source {
	return backup.Source{
		Metadata:     backup.Metadata{Created: time.Unix(1e9, 0).UTC(), KubernetesVersion: "1.34.3"},
		Files:        files,
		Snapshot:     bytes.NewReader(snapshot),
		SnapshotSize: int64(len(snapshot)),
	}
}

// Write saves a backup of the files, and returns its path and its snapshot's digest.
func Write(t testing.TB, files backup.Files) (path, digest string) {
	path = filepath.Join(t.TempDir(), "cluster.tar.gz")
	saved, err := backup.Write(path, Source(files, Snapshot()))
	require.NoError(t, err)
	return path, saved.SnapshotDigest
}
