package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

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

// setUp runs kubeadm, and returns the node that it has made.
func (n Node) setUp(ctx context.Context, found Found, known Known, mark claim) (Found, error) {
	run := kubeadmRun{mark: mark, resumes: found.unfinished(), then: stateInstalled}
	if known.Owner != "" { // The resource stays in state whatever fails next.
		run.then = stateDone
	}
	var err error
	if n.Init != nil {
		err = n.init(ctx, found, known.Cluster, run)
	} else {
		err = n.join(ctx, found, run)
	}
	if err != nil {
		return found, err
	}
	return inspect(ctx, n.Host)
}

func (n Node) init(ctx context.Context, found Found, knownCluster string, run kubeadmRun) error {
	if err := n.checkKubeadm(found); err != nil {
		return err
	}
	config := n.initConfig(found.kubeadm)
	if minorOf(config.Version()) != minorOf(found.kubeadm) {
		return fmt.Errorf("config asks for Kubernetes %s, but %s has kubeadm %s", config.Version(), n.Host.Name, found.kubeadm)
	}
	if err := n.checkNoSurvivor(ctx, found, knownCluster); err != nil {
		return err
	}
	return n.runKubeadm(ctx, "init", config, run)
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

func (n Node) join(ctx context.Context, found Found, run kubeadmRun) error {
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
		endTurn, err := takeTurn(ctx, true)
		if err != nil {
			return err
		}
		defer endTurn()
		if !found.unfinished() {
			if err := n.clearPredecessor(ctx, found, leader); err != nil {
				return err
			}
		}
		run.prelude, err = n.detour(ctx, leader)
		if err != nil {
			return err
		}
	}
	invitation, err := n.invite(ctx, leader)
	defer n.revoke(ctx, invitation)
	if err != nil {
		return err
	}
	config := n.joinConfig(invitation)
	if found.isNode {
		config = config.skipping("kubelet-start") // It would find its own name taken.
	}
	run.secrets = []string{invitation.token, invitation.certificateKey}
	return n.runKubeadm(ctx, "join", config, run)
}

// kubeadmRun is how an init or a join is run.
type kubeadmRun struct {
	mark claim
	// resumes says that an earlier run was cut short.
	resumes bool
	// then is the mark's state once kubeadm has finished.
	then markState
	// prelude starts each script.
	prelude string
	secrets []string
}

// runKubeadm marks the host between the preflight checks and the first change. All later phases can
// be run again, so a marked host is resumed without those checks, which would object to our own work.
func (n Node) runKubeadm(ctx context.Context, verb string, config Documents, run kubeadmRun) error {
	kubeadm := func(title string, config Documents, script string) error {
		script = host.Prelude + lockNode + withScratch + withConfig(config) + run.prelude + script
		command := remote.Command{Title: title, Script: script, Sudo: true, Secrets: run.secrets, LogOutput: true}
		_, err := n.Host.Run(ctx, command)
		return err
	}
	if !run.resumes {
		err := kubeadm("the checks of kubeadm "+verb, config,
			`kubeadm config validate --config "$config"`+"\nkubeadm "+verb+` phase preflight --config "$config"`)
		if err != nil {
			return err
		}
	}
	command := "kubeadm " + verb + ` --config "$config"`
	if verb == "init" {
		command += " --skip-token-print"
	}
	script := run.mark.write(stateStarted) + command + "\n" + run.mark.write(run.then)
	if err := kubeadm("kubeadm "+verb, config.skipping("preflight"), script); err != nil {
		advice := "The next apply resumes it. To start afresh instead, run `kubeadm reset` there"
		if strings.Contains(err.Error(), "phase check-etcd") {
			advice = "If another control plane was lost, first take its member out with `etcdctl member remove`. " +
				advice
		}
		return fmt.Errorf("%w\n\n%s", err, advice)
	}
	return nil
}
