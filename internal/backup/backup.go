// Package backup writes, verifies and reads the backup of a cluster: a .tar.gz with a snapshot of etcd, and the files
// without which that snapshot is useless. No error of this package quotes the content of a key or of the snapshot.
package backup

import (
	"crypto"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// format is the number of the archive's layout. A file may be added without a new number if a restore can do without.
const format = 1

// The names of the files in an archive. Those under pki and manifests are the same under /etc/kubernetes.
const (
	metadataFile = "backup.json"
	snapshotFile = "snapshot.db"

	APIServerManifest         = "manifests/kube-apiserver.yaml"
	ControllerManagerManifest = "manifests/kube-controller-manager.yaml"
	EtcdManifest              = "manifests/etcd.yaml"
	// EncryptionConfig is present if the API server encrypts resources at rest.
	EncryptionConfig = "encryption-config.yaml"
	// ClusterConfig is kubeadm's ClusterConfiguration. It is only for people to read, and is absent if the API server
	// was down.
	ClusterConfig = "cluster-configuration.yaml"
)

var (
	// KeyFiles are the files that all control planes share. kubeadm issues every other certificate from them.
	KeyFiles = []string{
		"pki/ca.crt", "pki/ca.key",
		"pki/etcd/ca.crt", "pki/etcd/ca.key",
		"pki/front-proxy-ca.crt", "pki/front-proxy-ca.key",
		"pki/sa.pub", "pki/sa.key",
	}
	// ManifestFiles record the cluster's configuration as it runs.
	ManifestFiles = []string{APIServerManifest, ControllerManagerManifest, EtcdManifest}

	requiredFiles = slices.Concat(KeyFiles, ManifestFiles)
	knownFiles    = slices.Concat(requiredFiles, []string{metadataFile, EncryptionConfig, ClusterConfig})
)

// Metadata describes a backup.
type Metadata struct {
	Created time.Time `json:"created"`
	// KubernetesVersion is the version of the API server, such as 1.34.3.
	KubernetesVersion string `json:"kubernetesVersion"`
}

type storedMetadata struct {
	Format int `json:"format"`
	Metadata
}

// Files holds the small files of a backup by name.
type Files map[string][]byte

// Backup is an archive that has been verified.
type Backup struct {
	Metadata
	Files Files
	// SnapshotDigest is the SHA-256 that etcd appended to the snapshot, in hexadecimal.
	SnapshotDigest string
	// Size is the size of the archive in bytes.
	Size int64

	path string
}

// CACertHash identifies the cluster, in the format of kubeadm's --discovery-token-ca-cert-hash. It is empty if there is
// no valid CA.
func (f Files) CACertHash() string {
	certificates, err := cert.ParseCertsPEM(f["pki/ca.crt"])
	if err != nil {
		return ""
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(certificates[0].RawSubjectPublicKeyInfo))
}

func (m Metadata) verify() error {
	if _, err := version.ParseGeneric(m.KubernetesVersion); err != nil {
		return fmt.Errorf("its %s has no valid kubernetesVersion", metadataFile)
	}
	return nil
}

func (f Files) verify() error {
	for _, name := range requiredFiles {
		if len(f[name]) == 0 {
			return fmt.Errorf("it has no %s", name)
		}
	}
	for _, ca := range []string{"pki/ca", "pki/etcd/ca", "pki/front-proxy-ca"} {
		if _, err := tls.X509KeyPair(f[ca+".crt"], f[ca+".key"]); err != nil {
			return fmt.Errorf("%s.key is not the key of %[1]s.crt", ca)
		}
	}
	if !isKeyPair(f["pki/sa.key"], f["pki/sa.pub"]) {
		return errors.New("pki/sa.key is not the key of pki/sa.pub")
	}
	return nil
}

// isKeyPair allows for several public keys, as during a rotation.
func isKeyPair(privatePEM, publicPEM []byte) bool {
	private, _ := keyutil.ParsePrivateKeyPEM(privatePEM)
	signer, ok := private.(crypto.Signer)
	if !ok {
		return false
	}
	wanted, ok := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	public, _ := keyutil.ParsePublicKeysPEM(publicPEM)
	return ok && slices.ContainsFunc(public, func(key any) bool { return wanted.Equal(key) })
}
