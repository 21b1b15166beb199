package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// An upgrade has three parts: the static pods of all control planes, their kubelets, and the workers. No kubelet is
// then ever newer than an API server.

func (r *rollout) checkUpgrade(status Status) error {
	if err := host.CheckUpgrade(r.Host.Name, r.self.KubeletVersion, r.Version); err != nil {
		return err
	}
	if err := status.CheckCanRun(r.Version, r.Before.Config, r.Config); err != nil {
		return err
	}
	return r.checkStaged(r.self)
}

func (r *rollout) checkStaged(m kubeadm.Member) error {
	if host.MatchesVersion(r.Version, m.KubeadmVersion) {
		return nil
	}
	return fmt.Errorf("%s has kubeadm %s, so it cannot be upgraded to %s. Set that version in its "+
		"kubewright_host_setup, and make the nodes depend on that resource", m.Host.Name, m.KubeadmVersion, r.Version)
}

func (r *rollout) upgrade(ctx context.Context) error {
	if !r.needsUpgrade(r.self) {
		return nil
	}
	if !r.self.IsControlPlane {
		if err := r.checkClusterIsUpgraded(ctx); err != nil {
			return err
		}
	}
	task := fmt.Sprint("control planes for ", r.Version, r.self.IsControlPlane) // See isBehind.
	err := r.once(task, func() error { return r.upgradeControlPlanes(ctx) })
	if err == nil && !r.self.IsControlPlane {
		err = r.once("kubelets "+r.Version, func() error { return r.upgradeKubeletsOfControlPlanes(ctx) })
	}
	if err != nil {
		return err
	}
	return r.upgradeKubelet(ctx, r.self.NodeName)
}

// checkClusterIsUpgraded keeps a worker from starting an upgrade that the plan may not show for any control plane.
func (r *rollout) checkClusterIsUpgraded(ctx context.Context) error {
	running, err := r.clusterVersion(ctx)
	if err == nil && minorOf(running) < minorOf(r.Version) {
		return fmt.Errorf("%s cannot be upgraded to %s before its control planes, which run %s. Set their version "+
			"too, and make this node depend on one of them", r.Host.Name, r.Version, running)
	}
	return err
}

// minorOf returns zero for a text that is not a version.
func minorOf(text string) uint {
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return 0
	}
	return parsed.Minor()
}

func (r *rollout) clusterVersion(ctx context.Context) (string, error) {
	live, err := r.readSettings(ctx)
	return strings.TrimPrefix(live.documents.Version(), "v"), err
}

// stagingTimeout allows for the setup of another host that Terraform is applying at the same time.
const stagingTimeout = time.Minute

// upgradeControlPlanes upgrades the static pods that are older than the version. It checks all hosts first.
func (r *rollout) upgradeControlPlanes(ctx context.Context) error {
	nodes, err := r.listNodes(ctx)
	if err != nil {
		return err
	}
	var lagging []string
	for _, n := range nodes {
		if !n.isControlPlane {
			continue
		}
		// A control plane that joins gets the cluster's static pods, whatever its kubelet is.
		known, _ := r.find(ctx, n.name)
		if !r.isBehind(n.kubeletVersion) && !r.isBehind(cmp.Or(known.APIServerVersion, r.Version)) {
			continue
		}
		err := poll(ctx, stagingTimeout, func() error {
			m, err := r.member(ctx, n.name)
			if err != nil {
				return finalError{err}
			}
			return r.checkStaged(m)
		})
		if err != nil {
			return err
		}
		lagging = append(lagging, n.name)
	}
	for _, name := range lagging {
		if err := r.upgradeControlPlane(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// isBehind reports whether a control plane's version must be upgraded before this node's kubelet. A worker may have a
// newer patch version than the control planes.
func (r *rollout) isBehind(running string) bool {
	if !r.self.IsControlPlane {
		return minorOf(running) < minorOf(r.Version)
	}
	return !host.MatchesVersion(r.Version, running) && host.CheckUpgrade("", running, r.Version) == nil
}

func (r *rollout) upgradeKubeletsOfControlPlanes(ctx context.Context) error {
	nodes, err := r.listNodes(ctx)
	for _, n := range nodes {
		if err == nil && n.isControlPlane && minorOf(n.kubeletVersion) < minorOf(r.Version) {
			err = r.upgradeKubelet(ctx, n.name)
		}
	}
	return err
}

// upgradeControlPlane brings a node's static pods to the version of its kubeadm. The node is not drained for that,
// since kubeadm's preflight check runs a Job.
func (r *rollout) upgradeControlPlane(ctx context.Context, name string) error {
	prepare := func(ctx context.Context, m kubeadm.Member, n node) (*work, error) {
		if m.APIServerVersion == m.KubeadmVersion && n.step != upgradingControlPlane {
			return nil, nil
		}
		live, err := r.readSettings(ctx)
		arguments := []string{"node"}
		if live.documents.Version() != "v"+m.KubeadmVersion {
			arguments = []string{"apply", "v" + m.KubeadmVersion, "--yes"}
		}
		arguments = append(arguments, r.ignoreChecks(live.documents)...)
		return &work{run: func(ctx context.Context) error {
			if err := r.runUpgrade(ctx, m, arguments...); err != nil {
				return err
			}
			return waitForControlPlane(ctx, m)
		}}, err
	}
	return r.update(ctx, name, update{upgradingControlPlane, prepare})
}

// ignoreChecks returns flags for the preflight checks that the node was set up without. kubeadm checks CoreDNS even if
// it does not manage it.
func (r *rollout) ignoreChecks(live kubeadm.Documents) (flags []string) {
	ignored, _ := object.Field(r.NodeDocument(), "nodeRegistration", "ignorePreflightErrors").([]any)
	if object.Field(live[kubeadm.ClusterKind], "dns", "disabled") == true && !slices.Contains(ignored, "all") {
		ignored = append(ignored, "CoreDNSUnsupportedPlugins", "CoreDNSMigration")
	}
	for _, check := range ignored {
		flags = append(flags, fmt.Sprint("--ignore-preflight-errors=", check))
	}
	return flags
}

// upgradeKubelet brings a node's kubelet to the version of its kubeadm.
func (r *rollout) upgradeKubelet(ctx context.Context, name string) error {
	prepare := func(ctx context.Context, m kubeadm.Member, n node) (*work, error) {
		if m.KubeletVersion == m.KubeadmVersion && n.step != upgradingKubelet {
			return nil, nil
		}
		live, err := r.readSettings(ctx)
		running := live.documents.Version()
		arguments := []string{"node", "phase", "kubelet-config"}
		if !m.IsControlPlane { // A control plane has had the other phases, which drop flags that a new kubelet refuses.
			arguments = append([]string{"node"}, r.ignoreChecks(live.documents)...)
		}
		if err == nil && minorOf(m.KubeadmVersion) > minorOf(running) {
			err = fmt.Errorf("%s has kubeadm %s, and its kubelet must not be newer than the cluster's %s. Finish the "+
				"upgrade to that version first", m.Host.Name, m.KubeadmVersion, running)
		}
		return &work{drains: true, run: func(ctx context.Context) error {
			if err := r.runUpgrade(ctx, m, arguments...); err != nil {
				return err
			}
			if err := host.UpgradeKubelet(ctx, m.Host, m.KubeadmVersion); err != nil {
				return err
			}
			m.KubeletVersion = m.KubeadmVersion
			if err := r.restartKubelet(ctx, m); err != nil || !m.IsControlPlane {
				return err
			}
			return waitForControlPlane(ctx, m) // A kubelet of another minor version may restart the static pods.
		}}, err
	}
	return r.update(ctx, name, update{upgradingKubelet, prepare})
}

// runUpgrade holds kubeadm's output back. If the connection is lost, a write to it would kill kubeadm half way.
func (r *rollout) runUpgrade(ctx context.Context, m kubeadm.Member, arguments ...string) error {
	patches, err := r.findPatches(ctx, m)
	if err != nil {
		return err
	}
	if patches != "" {
		arguments = append(slices.Clone(arguments), "--patches", patches)
	}
	script := "output=$(kubeadm upgrade " + remote.Quote(arguments...) + ` 2>&1) || { echo "$output"; exit 1; }`
	if _, err := m.Run(ctx, "kubeadm upgrade "+arguments[0], script); err != nil {
		return err
	}
	return keepRevertible(ctx, m)
}

// waitForControlPlane waits until a control plane's API server and etcd are healthy, so that the next one may go down.
func waitForControlPlane(ctx context.Context, m kubeadm.Member) error {
	return poll(ctx, componentTimeout, func() error {
		_, err := m.RunAsAdmin(ctx, "checking the API server", "kubectl get --raw /readyz")
		if err != nil || !m.HasEtcd {
			return err
		}
		return checkEtcd(ctx, m)
	})
}
