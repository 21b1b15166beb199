package kubeadmnode

import (
	"context"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

// PlanHostChange implements hostlifecycle.Model. It rejects a new host for a node with init while the node's cluster is
// running. This check cannot wait for the apply, because the create on the new host does not know that cluster.
func (m *model) PlanHostChange(ctx context.Context, hosts config.Hosts, prior *model) error {
	h, _ := hosts.Find(m.Host.ValueString()) // The plan of the create reports a missing host.
	wasWorker := !prior.Join.IsNull() && !prior.join(ctx).ControlPlane.ValueBool()
	if h == nil || m.Init.IsNull() || wasWorker {
		return nil
	}
	excluded := []string{h.Name}
	if prior.resetsOnDestroy() {
		excluded = append(excluded, prior.Host.ValueString())
	}
	ctx, cancel := context.WithTimeout(remote.WithShortConnectTimeout(ctx), hostlifecycle.RefreshTimeout)
	defer cancel()
	node := kubeadm.Node{Host: h, Others: usableHostsExcept(hosts, excluded...)}
	return node.CheckMove(ctx, prior.identity())
}
