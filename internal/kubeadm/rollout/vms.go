package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// A drain shuts off a KubeVirt VM that does not migrate. So a refresh records those VMs, the plan names them, and the
// apply shuts off no others.

// VM is a KubeVirt instance that a drain would not migrate. Its JSON is a stored format.
type VM struct {
	// Name is namespace/name.
	Name string `json:"name"`
	Node string `json:"node"`
	// Started tells one instance from the next, so that Terraform shows the VM again in the plan of a later drain.
	Started string `json:"started"`
	// BlocksDrain is true if KubeVirt refuses the eviction, instead of shutting the VM off.
	BlocksDrain bool `json:"blocks_drain,omitempty"`
}

// String says what a drain does to the VM.
func (vm VM) String() string {
	if vm.BlocksDrain {
		return fmt.Sprintf("%s (started %s) must migrate but cannot, so the drain of %s fails unless it is stopped",
			vm.Name, vm.Started, vm.Node)
	}
	return fmt.Sprintf("%s (started %s) is shut off by the drain of %s", vm.Name, vm.Started, vm.Node)
}

const vmTemplate = `{range .items[*]}{.metadata.namespace}/{.metadata.name},{.status.nodeName},` +
	`{.metadata.creationTimestamp},{.status.phase},{.spec.evictionStrategy},` +
	`{.status.conditions[?(@.type=="LiveMigratable")].status}{"\n"}{end}`

// listVMsScript prints nothing without KubeVirt, nor for a cluster's only node, which is never drained.
var listVMsScript = remote.Script(`instances=virtualmachineinstances.kubevirt.io
crd=$(kubectl get customresourcedefinition $instances --ignore-not-found --output name)
[ -n "$crd" ] || exit 0
nodes=$(kubectl get nodes --output name)
[ "$(echo "$nodes" | wc -l)" -gt 1 ] || exit 0
kubectl get $instances --all-namespaces --output jsonpath=%s`, vmTemplate)

const listVMsTitle = "listing KubeVirt's VMs"

// parseVMs leaves out the VMs that migrate, and those whose eviction another controller handles.
func parseVMs(output string) (vms []VM) {
	for line := range strings.FieldsSeq(output) {
		fields := strings.Split(line, ",")
		if len(fields) != 6 {
			continue
		}
		vm := VM{Name: fields[0], Node: fields[1], Started: fields[2]}
		phase, strategy, isMigratable := fields[3], fields[4], fields[5] == "True"
		switch {
		case vm.Node == "", phase == "Succeeded", phase == "Failed", strategy == "External":
		case isMigratable && (strategy == "LiveMigrate" || strategy == "LiveMigrateIfPossible"):
		default:
			vm.BlocksDrain = strategy == "LiveMigrate"
			vms = append(vms, vm)
		}
	}
	return vms
}

// Outlook is what a refresh records about a node, for the plan of a drain. Its JSON is a stored format.
type Outlook struct {
	// VMs are those of the whole cluster. Any node's resource may drain another node, to finish an interrupted step or
	// to upgrade a control plane's kubelet first, and a VM that an earlier drain has shut off may start on this one.
	VMs []VM `json:"vms,omitempty"`
	// OwesDrain is true if an earlier apply has left a drain to do.
	OwesDrain bool `json:"owes_drain,omitempty"`
}

// Outlook asks the cluster once for all of its nodes. If the cluster does not answer, the outlook has no VMs, and so
// the apply shuts none off.
func (s Status) Outlook(ctx context.Context, n kubeadm.Node, facts kubeadm.Facts) Outlook {
	c := clusterOf(facts.CACertHash, n)
	c.listVMs.Do(func() {
		// Try the node's own control plane first, to avoid a search of all hosts.
		if n.ControlPlane != nil {
			output, err := kubeadm.Member{Host: n.ControlPlane}.RunAsAdmin(ctx, listVMsTitle, listVMsScript)
			c.vms = parseVMs(output)
			if err == nil {
				return
			}
		}
		output, _ := c.tryKubectl(ctx, listVMsTitle, listVMsScript)
		c.vms = parseVMs(output)
	})
	return Outlook{VMs: c.vms, OwesDrain: len(c.vms) > 0 && s.owesDrain(n.Settings, facts.NodeAnnotations)}
}

func (s Status) owesDrain(settings kubeadm.Settings, nodeAnnotations map[string]string) bool {
	return len(s.unfinishedWork(settings)) > 0 || step(nodeAnnotations[stepAnnotation]) == upgradingKubelet ||
		slices.Contains(parseComponents(nodeAnnotations[pendingAnnotation]), kubelet)
}

// Disrupted returns the VMs on the nodes that an update of one node's resource drains. The node with init drains all of
// them for a change of the kubelets' settings.
func (o Outlook) Disrupted(nodeName string, isUpgrade bool, before, after kubeadm.Settings) []VM {
	restartsKubelet := func(paths []string) bool {
		components, _ := componentsFor(paths) // The plan has refused any other change.
		return slices.Contains(components, kubelet)
	}
	inCluster := changedInDocuments(before.ClusterDocuments(), after.ClusterDocuments())
	switch {
	case after.Init != nil && (o.OwesDrain || restartsKubelet(inCluster)):
		return o.VMs
	case isUpgrade, o.OwesDrain, restartsKubelet(changedInNodeDocument(before, after)):
		return slices.DeleteFunc(slices.Clone(o.VMs), func(vm VM) bool { return vm.Node != nodeName })
	default:
		return nil
	}
}

// checkVMsArePlanned refuses a drain that would shut off a VM that the plan did not name.
func (r *rollout) checkVMsArePlanned(ctx context.Context, nodeName string) error {
	output, err := r.kubectl(ctx, listVMsTitle, listVMsScript)
	if err != nil {
		return err
	}
	if unplanned := r.unplannedVMs(nodeName, parseVMs(output)); len(unplanned) > 0 {
		return fmt.Errorf("its drain would shut off VMs that the plan did not name: %s. Plan again, and apply that "+
			"plan", strings.Join(unplanned, ", "))
	}
	r.drained.Store(nodeName, true)
	return nil
}

// unplannedVMs allows for a VM that an earlier drain has shut off, and that has started again on this node.
func (r *rollout) unplannedVMs(nodeName string, live []VM) (names []string) {
	for _, vm := range live {
		isPlanned := slices.ContainsFunc(r.Outlook.VMs, func(planned VM) bool {
			_, wasShutOff := r.drained.Load(planned.Node)
			return planned.Name == vm.Name && !planned.BlocksDrain && (planned.Node == nodeName || wasShutOff)
		})
		if vm.Node == nodeName && !vm.BlocksDrain && !isPlanned {
			names = append(names, vm.Name)
		}
	}
	return names
}
