package kubeadm

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// etcdMembership lets control planes join and leave one at a time, as etcd requires.
var etcdMembership = semaphore.NewWeighted(1)

func minorOf(text string) string {
	if parsed, err := version.ParseGeneric(text); err == nil {
		return fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor())
	}
	return text
}

func (n Node) checkKubeadm(found Found) error {
	switch parsed, err := version.ParseGeneric(found.kubeadm); {
	case err != nil:
		return fmt.Errorf("%s has no kubeadm. Take host from a kubewright_host_setup with kubernetes, so that that comes first", n.Host.Name)
	case parsed.LessThan(version.MajorMinor(1, 31)):
		return fmt.Errorf("%s has kubeadm %s, but 1.31 or later is needed", n.Host.Name, found.kubeadm)
	default:
		return nil
	}
}

func (n Node) init(ctx context.Context, found Found, owner string) error {
	if err := n.checkKubeadm(found); err != nil {
		return err
	}
	config := n.initConfig(found.kubeadm)
	if minorOf(config.Version()) != minorOf(found.kubeadm) {
		return fmt.Errorf("config asks for Kubernetes %s, but %s has kubeadm %s", config.Version(), n.Host.Name, found.kubeadm)
	}
	return n.runKubeadm(ctx, "init", found, owner, config)
}

func (n Node) checkJoin(found, leader Found) error {
	switch {
	case minorOf(found.kubeadm) != minorOf(leader.kubeadm):
		return fmt.Errorf("%s has kubeadm %s, so it cannot join %s, which has %s. Nothing was changed", n.Host.Name, found.kubeadm, n.ControlPlane.Name, leader.kubeadm)
	case found.isNode && found.Cluster != leader.Cluster:
		return fmt.Errorf("%s has begun to join another cluster than that of %s: run `kubeadm reset` there", n.Host.Name, n.ControlPlane.Name)
	default:
		return nil
	}
}

func (n Node) join(ctx context.Context, found Found, owner string) error {
	if n.ControlPlane == nil {
		return errors.New("control_plane_host is marked as gone: name another control plane")
	}
	leader, err := inspectControlPlane(ctx, n.ControlPlane)
	if err := errors.Join(err, n.checkKubeadm(found)); err != nil {
		return err
	}
	if err := n.checkJoin(found, leader); err != nil {
		return err
	}
	if n.IsControlPlane {
		if err := etcdMembership.Acquire(ctx, 1); err != nil {
			return fmt.Errorf("waiting for another control plane to join: %w", err)
		}
		defer etcdMembership.Release(1)
	}
	invitation, err := n.invite(ctx)
	defer n.revoke(ctx, invitation)
	if err != nil {
		return err
	}
	config := n.joinConfig(invitation)
	if found.isNode {
		config = config.skipping("kubelet-start") // It would find its own name taken.
	}
	return n.runKubeadm(ctx, "join", found, owner, config, invitation.token, invitation.certificateKey)
}

// withConfig starts a script with a file in memory that only root can read, named by $config.
func withConfig(config Documents) string {
	return remote.Script(`config=$(mktemp -p /run)
trap 'rm -f "$config"' EXIT
printf %%s %s >"$config"
`, config.String())
}

// runKubeadm marks the host between the preflight checks and the first change. All later phases can
// be run again, so a marked host is resumed without those checks, which would object to our own work.
func (n Node) runKubeadm(ctx context.Context, verb string, found Found, owner string, config Documents, secrets ...string) error {
	kubeadm := func(title string, config Documents, script string) error {
		_, err := n.Host.Run(ctx, remote.Command{Title: title, Script: host.Prelude + withConfig(config) + script, Sudo: true, Secrets: secrets, Narrate: true})
		return err
	}
	if !found.unfinished {
		err := kubeadm("the checks of kubeadm "+verb, config, `kubeadm config validate --config "$config"`+"\nkubeadm "+verb+` phase preflight --config "$config"`)
		if err != nil {
			return err
		}
	}
	command := "flock /run/kubewright-kubeadm kubeadm " + verb + ` --config "$config"` // An earlier one may still run.
	if verb == "init" {
		command += " --skip-token-print"
	}
	if err := kubeadm("kubeadm "+verb, config.skipping("preflight"), writeMark(owner, "started")+command+"\n"+writeMark(owner, "done")); err != nil {
		advice := "The next apply resumes it. To start afresh instead, run `kubeadm reset` there"
		if strings.Contains(err.Error(), "phase check-etcd") {
			advice = "If a control plane was lost or rebuilt, first take its old member out with `etcdctl member remove`. " + advice
		}
		return fmt.Errorf("%w\n\n%s", err, advice)
	}
	return nil
}

// invitation lets one node join. It is never stored.
type invitation struct{ endpoint, token, cluster, certificateKey string }

var joinCommand = regexp.MustCompile(`kubeadm join (\S+) --token (\S+) --discovery-token-ca-cert-hash (\S+)`)

func (n Node) invite(ctx context.Context) (i invitation, err error) {
	output, err := run(ctx, n.ControlPlane, "making a join token", "kubeadm token create --ttl 15m --description Kubewright --print-join-command")
	match := joinCommand.FindStringSubmatch(output)
	if match == nil {
		return i, errors.Join(fmt.Errorf("%s gave no join command", n.ControlPlane.Name), err)
	}
	if i = (invitation{endpoint: match[1], token: match[2], cluster: match[3]}); !n.IsControlPlane {
		return i, nil
	}
	if cluster, err := readCluster(ctx, n.ControlPlane); err != nil {
		return i, err
	} else if cluster.ControlPlaneEndpoint == "" {
		return i, errors.New("the cluster was made without control_plane_endpoint, so it can have only one control plane")
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	i.certificateKey = hex.EncodeToString(key)
	_, err = run(ctx, n.ControlPlane, "sharing the cluster's certificates", withConfig(Documents{initKind: {"certificateKey": i.certificateKey}})+
		`{ echo ---; `+printCluster+`; } >>"$config"
kubeadm init phase upload-certs --upload-certs --skip-certificate-key-print --config "$config"`, i.certificateKey)
	return i, err
}

// revoke may fail, as all that it deletes expires anyway.
func (n Node) revoke(ctx context.Context, i invitation) {
	ctx, cancel := context.WithTimeout(remote.Briefly(context.WithoutCancel(ctx)), 30*time.Second)
	defer cancel()
	id, _, _ := strings.Cut(i.token, ".")
	secrets := remote.Words("bootstrap-token-" + id)
	if i.certificateKey != "" { // A token of its own makes that one expire.
		secrets += " kubeadm-certs $(" + kubectl + "get secret kubeadm-certs --namespace kube-system --output 'jsonpath={.metadata.ownerReferences[0].name}')"
	}
	_, _ = run(ctx, n.ControlPlane, "revoking the join token", kubectl+"delete secret --namespace kube-system --ignore-not-found "+secrets)
}
