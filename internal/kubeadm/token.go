package kubeadm

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// joinCredentials let one node join. They are revoked afterwards and never stored.
type joinCredentials struct {
	endpoint   string
	token      string
	caCertHash string
	// certificateKey decrypts the Secret kubeadm-certs. It is empty for a worker.
	certificateKey string
}

var joinCommandPattern = regexp.MustCompile(`kubeadm join (\S+) --token (\S+) --discovery-token-ca-cert-hash (\S+)`)

// createJoinCredentials creates a join token, and uploads the certificates if the node is a control plane. Even with an
// error, it returns the credentials created so far, so that the caller can revoke them.
func (n Node) createJoinCredentials(ctx context.Context, controlPlane Facts) (joinCredentials, error) {
	output, err := runAsAdmin(ctx, n.ControlPlane, "creating a join token",
		`kubeadm token create --kubeconfig "$admin" --ttl 15m --description Kubewright --print-join-command`)
	if err != nil {
		return joinCredentials{}, err
	}
	match := joinCommandPattern.FindStringSubmatch(output)
	if match == nil {
		return joinCredentials{}, fmt.Errorf("kubeadm on %s printed no join command. "+
			"Check that `kubeadm token create --print-join-command` works there", n.ControlPlane.Name)
	}
	credentials := joinCredentials{
		endpoint:   cmp.Or(controlPlane.clusterEndpoint, match[1]),
		token:      match[2],
		caCertHash: match[3],
	}
	if n.IsControlPlane {
		credentials.certificateKey, err = uploadCertificates(ctx, n.ControlPlane)
	}
	return credentials, err
}

// uploadCertificates stores the control plane's certificates in the cluster, encrypted with a new key. It returns
// the key if the upload may have happened.
func uploadCertificates(ctx context.Context, controlPlane *remote.Host) (key string, err error) {
	cluster, err := readClusterConfig(ctx, controlPlane)
	if err != nil {
		return "", err
	}
	if cluster.ControlPlaneEndpoint == "" {
		return "", errors.New("the cluster was created without control_plane_endpoint, so it can have only one " +
			"control plane. Join this node as a worker, or rebuild the cluster with an endpoint")
	}
	random := make([]byte, 32)
	_, _ = rand.Read(random) // It never fails.
	key = hex.EncodeToString(random)
	script := writeConfig(Documents{InitKind: {"certificateKey": key}}) +
		`{ echo ---; ` + printClusterConfig + `; } >>"$config"
kubeadm init phase upload-certs --upload-certs --skip-certificate-key-print --kubeconfig "$admin" --config "$config"`
	_, err = runAsAdmin(ctx, controlPlane, "uploading the cluster's certificates", script, key)
	return key, err
}

// revoke deletes the Secrets of the join token and of any uploaded certificates. A failure is only a warning, because
// those Secrets expire anyway.
func (n Node) revoke(ctx context.Context, credentials joinCredentials) {
	if credentials.token == "" {
		return
	}
	ctx, cancel := context.WithTimeout(remote.WithShortConnectTimeout(context.WithoutCancel(ctx)), 30*time.Second)
	defer cancel()
	tokenID, _, _ := strings.Cut(credentials.token, ".")
	secrets := remote.Quote("bootstrap-token-" + tokenID)
	if credentials.certificateKey != "" {
		// kubeadm makes kubeadm-certs expire by giving it an owner reference to a second token.
		secrets += " kubeadm-certs $(" + kubectl + "get secret kubeadm-certs --namespace kube-system " +
			"--output 'jsonpath={.metadata.ownerReferences[0].name}')"
	}
	_, err := runAsAdmin(ctx, n.ControlPlane, "revoking the join token",
		kubectl+"delete secret --namespace kube-system --ignore-not-found "+secrets)
	if err != nil {
		n.warn("The join token %s stays valid for up to 15 minutes, and any Secret kube-system/kubeadm-certs for "+
			"two hours. To revoke them now, use `kubeadm token delete`: %v", tokenID, err)
	}
}
