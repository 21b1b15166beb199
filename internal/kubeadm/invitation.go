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

// invitation lets one node join. It is never stored.
type invitation struct{ endpoint, token, cluster, certificateKey string }

var joinCommand = regexp.MustCompile(`kubeadm join (\S+) --token (\S+) --discovery-token-ca-cert-hash (\S+)`)

func (n Node) invite(ctx context.Context, leader Found) (i invitation, err error) {
	output, err := administer(ctx, n.ControlPlane, "making a join token",
		`kubeadm token create --kubeconfig "$admin" --ttl 15m --description Kubewright --print-join-command`)
	match := joinCommand.FindStringSubmatch(output)
	if match == nil {
		return i, errors.Join(fmt.Errorf("%s gave no join command", n.ControlPlane.Name), err)
	}
	i = invitation{endpoint: cmp.Or(leader.endpoint, match[1]), token: match[2], cluster: match[3]}
	if !n.IsControlPlane {
		return i, nil
	}
	if cluster, err := readCluster(ctx, n.ControlPlane); err != nil {
		return i, err
	} else if cluster.ControlPlaneEndpoint == "" {
		return i, errors.New("the cluster was made without control_plane_endpoint, " +
			"so it can have only one control plane")
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	i.certificateKey = hex.EncodeToString(key)
	config := Documents{initKind: {"certificateKey": i.certificateKey}}
	_, err = administer(ctx, n.ControlPlane, "sharing the cluster's certificates", withConfig(config)+
		`{ echo ---; `+printCluster+`; } >>"$config"
kubeadm init phase upload-certs --upload-certs --skip-certificate-key-print --kubeconfig "$admin" --config "$config"`,
		i.certificateKey)
	return i, err
}

// revoke only warns of a failure, as all that it deletes expires anyway.
func (n Node) revoke(ctx context.Context, i invitation) {
	if i.token == "" {
		return
	}
	ctx, cancel := context.WithTimeout(remote.Briefly(context.WithoutCancel(ctx)), 30*time.Second)
	defer cancel()
	id, _, _ := strings.Cut(i.token, ".")
	secrets := remote.Quote("bootstrap-token-" + id)
	if i.certificateKey != "" { // A token of its own makes that one expire.
		secrets += " kubeadm-certs $(" + kubectl + "get secret kubeadm-certs --namespace kube-system " +
			"--output 'jsonpath={.metadata.ownerReferences[0].name}')"
	}
	_, err := administer(ctx, n.ControlPlane, "revoking the join token",
		kubectl+"delete secret --namespace kube-system --ignore-not-found "+secrets)
	if err != nil {
		n.warn("The join token %s lasts up to 15 minutes more, and any Secret kube-system/kubeadm-certs two hours. "+
			"To end them now, use `kubeadm token delete`: %v", id, err)
	}
}
