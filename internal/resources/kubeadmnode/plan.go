package kubeadmnode

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// Plan implements hostlifecycle.Model.
func (m *model) Plan(ctx context.Context, hosts config.Hosts, configured, prior *model) error {
	controlPlane := m.join(ctx).Host
	if controlPlane.Equal(m.Host) && !controlPlane.IsUnknown() {
		return diagnostics.InArgument("join", errors.New("control_plane_host is this node's own host. "+
			"Set it to an existing control plane, or use init to create a cluster"))
	}
	if err := hosts.CheckName("join", controlPlane); err != nil {
		return err
	}
	if prior == nil {
		return nil
	}
	m.planComputed(configured, prior)
	if prior.isLost() || prior.IsImported() {
		return nil // kubeadm will run again, or the apply will compare the arguments with the imported node.
	}
	return m.checkImmutable(ctx, prior)
}

// isLost reports whether the last refresh found that the host is no longer the node in state.
func (m *model) isLost() bool { return m.KubernetesVersion.IsNull() }

// planComputed keeps the computed attributes, unless there is drift: the apply may then set the node up again.
func (m *model) planComputed(configured, prior *model) {
	if prior.HasDrifted() {
		m.KubernetesVersion = types.StringUnknown()
		m.MachineID = types.StringUnknown()
		m.CACertHash = types.StringUnknown()
	} else {
		m.KubernetesVersion = prior.KubernetesVersion
		m.MachineID = prior.MachineID
		m.CACertHash = prior.CACertHash
	}
	if !configured.NodeName.IsNull() {
		return
	}
	m.NodeName = prior.NodeName
	if prior.HasDrifted() && prior.isLost() {
		m.NodeName = types.StringUnknown()
	}
}

const immutableAdvice = "To change the cluster, use kubeadm on the hosts, and then `terraform state rm` this " +
	`resource and import it. To rebuild the node instead, undo this change and destroy it with on_destroy = "reset"`

// checkImmutable rejects a change to any argument that kubeadm reads only once. It skips unknown values, which are
// checked when Terraform plans again during the apply.
func (m *model) checkImmutable(ctx context.Context, prior *model) error {
	known := model{
		Init:     attr.KnownOr(m.Init, prior.Init),
		Join:     attr.KnownOr(m.Join, prior.Join),
		NodeName: attr.KnownOr(m.NodeName, prior.NodeName),
		NodeIP:   attr.KnownOr(m.NodeIP, prior.NodeIP),
		Config:   attr.KnownOr(m.Config, prior.Config),
		Taints:   prior.Taints,
	}
	before, beforeErr := prior.settings(ctx)
	after, afterErr := known.settings(ctx)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	if before.Config.Version() != after.Config.Version() {
		return diagnostics.InArgument("config", errors.New("changing the Kubernetes version needs `kubeadm upgrade`, "+
			"which this resource does not run. "+immutableAdvice))
	}
	argument := changedArgument(before, after)
	if argument == "" {
		return nil
	}
	return diagnostics.InArgument(argument, fmt.Errorf("kubeadm reads this only when it sets up %s, "+
		"so the change would have no effect. %s", m.Host.ValueString(), immutableAdvice))
}

// changedArgument returns the name of the first immutable argument that differs, or "".
func changedArgument(before, after kubeadm.Settings) string {
	// Any control plane may switch between init and join. The apply checks init against the cluster.
	switchesInitAndJoin := (before.Init == nil) != (after.Init == nil) && before.IsControlPlane == after.IsControlPlane
	if before.Init != nil && after.Init != nil {
		before.Init.RestoreFrom = after.Init.RestoreFrom
	}
	switch {
	case !switchesInitAndJoin && !reflect.DeepEqual(before.Init, after.Init):
		return "init"
	case before.IsControlPlane != after.IsControlPlane:
		return "join"
	case before.Name != after.Name:
		return "node_name"
	case before.IP != after.IP:
		return "node_ip"
	case !reflect.DeepEqual(before.Config, after.Config):
		return "config"
	default:
		return ""
	}
}
