package kubeadm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/keepalived"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// install runs `kubeadm init` or `kubeadm join`, and returns the facts of the new node.
func (n Node) install(ctx context.Context, facts Facts, prior Prior, marker markerWriter) (Facts, error) {
	run := kubeadmRun{host: n.Host, marker: marker, resume: facts.isPartial(), finalState: stateInstalled}
	if prior.OwnerID != "" {
		run.finalState = stateDone // During an update, the resource stays in state even if a later step fails.
	}
	if facts.virtualIP != "" && facts.isBare() {
		run.cleanup = keepalived.Remove
	}
	if prior.NodeName != "" && facts.isBare() {
		run.cleanup += removePodNetwork
	}
	var err error
	if n.Init != nil {
		err = n.init(ctx, facts, prior.Identity, run)
	} else {
		err = n.join(ctx, facts, prior.Identity, run)
	}
	if err != nil {
		return facts, err
	}
	facts, err = inspect(ctx, n.Host)
	if err == nil && facts.isInCluster(prior.CACertHash) && facts.NodeName != prior.NodeName {
		n.warnOfRemains(prior.Identity, n.removeIfDead(ctx, prior.Identity)) // The host has another name now.
	}
	return facts, err
}

// init creates a cluster, unless the host's cluster still has a control plane. The host then joins it again.
func (n Node) init(ctx context.Context, facts Facts, former Identity, run kubeadmRun) error {
	if err := n.checkKubeadmVersion(facts); err != nil {
		return err
	}
	survivor, err := n.awaitSurvivor(ctx, facts, former.CACertHash)
	if err != nil {
		return err
	}
	if survivor != nil {
		return n.rejoin(ctx, facts, former, survivor, run)
	}
	config := n.initConfig(facts.kubeadmVersion)
	if minorOf(config.Version()) != minorOf(facts.kubeadmVersion) {
		return fmt.Errorf("config asks for Kubernetes %s, but %s has kubeadm %s. Use the same minor version for both",
			config.Version(), n.Host.Name, facts.kubeadmVersion)
	}
	if err := n.checkEndpointIsSilent(ctx, facts); err != nil {
		return err
	}
	run.virtualIP, err = n.planVirtualIP(ctx, facts, n.virtualIP())
	if err == nil && run.virtualIP.isSet() {
		err = run.virtualIP.checkUnused(ctx)
	}
	if err != nil {
		return err
	}
	restore, err := n.prepareRestore(ctx, facts, config)
	if err != nil {
		return err
	}
	if restore != nil {
		return restore.execute(ctx, run)
	}
	return run.execute(ctx, "init", config)
}

func (n Node) join(ctx context.Context, facts Facts, former Identity, run kubeadmRun) error {
	controlPlane, err := n.checkCanJoin(ctx, facts)
	if err != nil {
		return err
	}
	if n.IsControlPlane {
		run.virtualIP, err = n.planVirtualIP(ctx, facts, controlPlane.virtualIP)
		if err != nil {
			return err
		}
		unlock, err := lockMembership(ctx, true)
		if err != nil {
			return err
		}
		defer unlock()
		run.prelude, err = n.prepareControlPlaneJoin(ctx, facts, controlPlane, former)
		if err != nil {
			return err
		}
	}
	credentials, err := n.createJoinCredentials(ctx, controlPlane)
	defer n.revoke(ctx, credentials) // Even after an error, the token may exist.
	if err != nil {
		return err
	}
	config := n.joinConfig(credentials)
	if facts.hasKubeletConf {
		config = config.skipPhase("kubelet-start") // That phase would reject the Node from the interrupted run.
	}
	run.secrets = []string{credentials.token, credentials.certificateKey}
	return run.execute(ctx, "join", config)
}

// checkCanJoin returns the facts of the control plane through which the host will join.
func (n Node) checkCanJoin(ctx context.Context, facts Facts) (Facts, error) {
	if n.ControlPlane == nil {
		return Facts{}, errors.New("control_plane_host is marked as gone. Set it to another control plane")
	}
	controlPlane, inspectErr := inspectControlPlane(ctx, n.ControlPlane)
	if err := errors.Join(inspectErr, n.checkKubeadmVersion(facts)); err != nil {
		return Facts{}, err
	}
	// The control plane's kubeadm does not show the running version, because an upgrade installs kubeadm first.
	running := cmp.Or(controlPlane.apiServerVersion, controlPlane.KubeletVersion)
	if minorOf(facts.kubeadmVersion) != minorOf(running) {
		return Facts{}, fmt.Errorf("%s has kubeadm %s, so it cannot join %s, which runs %s. Nothing was changed. "+
			"Join it with the cluster's minor version, and upgrade in another apply",
			n.Host.Name, facts.kubeadmVersion, n.ControlPlane.Name, running)
	}
	if facts.hasKubeletConf && facts.CACertHash != controlPlane.CACertHash {
		return Facts{}, fmt.Errorf("%s has partly joined a different cluster than %s. Run `kubeadm reset` on %[1]s",
			n.Host.Name, n.ControlPlane.Name)
	}
	return controlPlane, nil
}

func (n Node) checkKubeadmVersion(facts Facts) error {
	installed, err := version.ParseGeneric(facts.kubeadmVersion)
	if err != nil {
		return fmt.Errorf("%s has no kubeadm. Prepare it with a kubewright_host_setup that has kubernetes, and set "+
			"host to that resource's host attribute, so that Terraform applies it first", n.Host.Name)
	}
	if installed.LessThan(version.MajorMinor(1, 31)) {
		return fmt.Errorf("%s has kubeadm %s, but 1.31 or later is needed. Install a newer version",
			n.Host.Name, facts.kubeadmVersion)
	}
	return nil
}

// minorOf returns the major and minor parts of a version, or the text itself if it is not a version.
func minorOf(text string) string {
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return text
	}
	return fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor())
}

// kubeadmRun is one run of `kubeadm init` or `kubeadm join`.
type kubeadmRun struct {
	host   *remote.Host
	marker markerWriter
	// resume is true if an earlier run was interrupted.
	resume bool
	// finalState is written to the marker once kubeadm has succeeded.
	finalState markerState
	// prelude is added to the start of each script.
	prelude string
	// cleanup is a script that removes what a `kubeadm reset` by hand has left.
	cleanup string
	// virtualIP is set up before kubeadm runs, so that no control plane is ever without it.
	virtualIP virtualIP
	secrets   []string
}

// execute writes the marker after the preflight checks and before the first change. All later phases can be repeated,
// so a resumed run skips only the preflight checks, which would reject the files from the interrupted run.
func (r kubeadmRun) execute(ctx context.Context, subcommand string, config Documents) error {
	kubeadm := "kubeadm " + subcommand
	if err := r.preflight(ctx, subcommand, config); err != nil {
		return err
	}
	if err := r.prepareHost(ctx); err != nil {
		return err
	}
	command := kubeadm + ` --config "$config"`
	if subcommand == "init" {
		command += " --skip-token-print"
	}
	script := r.marker.script(stateStarted) + command + "\n" + r.marker.script(r.finalState)
	if subcommand == "init" && r.virtualIP.isSet() {
		script = r.virtualIP.Bootstrap() + script
	}
	err := r.runScript(ctx, kubeadm, config.skipPhase("preflight"), script)
	if err == nil {
		return nil
	}
	advice := "The next apply resumes it. To start over instead, run `kubeadm reset` there"
	if strings.Contains(err.Error(), "phase check-etcd") {
		advice = "First start any control plane that is down, or remove it if it is lost. " + advice
	}
	return fmt.Errorf("%w\n\n%s", err, advice)
}

func (r kubeadmRun) prepareHost(ctx context.Context) error {
	if r.cleanup != "" {
		if _, err := runAsRoot(ctx, r.host, "cleaning up after the former node", r.cleanup); err != nil {
			return err
		}
	}
	return r.virtualIP.setUp(ctx)
}

func (r kubeadmRun) preflight(ctx context.Context, subcommand string, config Documents) error {
	if r.resume {
		return nil
	}
	kubeadm := "kubeadm " + subcommand
	script := `kubeadm config validate --config "$config"` + "\n" + kubeadm + ` phase preflight --config "$config"`
	return r.runScript(ctx, "the preflight checks of "+kubeadm, config, script)
}

func (r kubeadmRun) runScript(ctx context.Context, title string, config Documents, script string) error {
	_, err := r.host.Run(ctx, remote.Command{
		Title:     title,
		Script:    host.Prelude + lockNode + withScratchDir + writeConfig(config) + r.prelude + script,
		Sudo:      true,
		Secrets:   r.secrets,
		LogOutput: true,
	})
	return err
}
