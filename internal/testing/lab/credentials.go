package lab

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"golang.org/x/crypto/ssh"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// writeCredentials writes the serving certificate, the administrator's token and kubeconfig, and a
// CA whose key signs both client certificates and service account tokens.
func (c *Cluster) writeCredentials(address, port string) error {
	serverCert, serverKey, err := NewCertificate(address, "10.96.0.1", "kubernetes.default.svc")
	if err != nil {
		return err
	}
	caCert, caKey, err := NewCertificate("kubewright-lab")
	if err != nil {
		return err
	}
	token := rand.Text()
	kubeconfig, err := clientcmd.Write(api.Config{
		Clusters: map[string]*api.Cluster{
			"lab": {Server: "https://" + net.JoinHostPort(address, port), CertificateAuthorityData: serverCert},
		},
		AuthInfos:      map[string]*api.AuthInfo{"admin": {Token: token}},
		Contexts:       map[string]*api.Context{"lab": {Cluster: "lab", AuthInfo: "admin"}},
		CurrentContext: "lab",
	})
	if err != nil {
		return err
	}
	return c.writeFiles(map[string]string{
		"server.crt": string(serverCert),
		"server.key": string(serverKey),
		"ca.crt":     string(caCert),
		"ca.key":     string(caKey),
		"tokens.csv": token + ",admin,1,system:masters\n",
		"kubeconfig": string(kubeconfig),
	})
}

// NewCertificate returns a self-signed certificate for the given DNS names and IP addresses, and its
// key. The certificate is its own CA. It uses ECDSA, because generating an RSA key is slow.
func NewCertificate(name string, otherNames ...string) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	for _, name := range append([]string{name}, otherNames...) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}), keyPEM, err
}

// NewSSHKey returns a new SSH private key in PEM format, and its public key as an authorized_keys line.
func NewSSHKey() (private, public string) {
	// None of these calls fails for a freshly generated key.
	_, key, _ := ed25519.GenerateKey(nil)
	block, _ := ssh.MarshalPrivateKey(key, "")
	signer, _ := ssh.NewSignerFromKey(key)
	return string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
}
