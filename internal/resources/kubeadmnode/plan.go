package kubeadmnode

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

func (m *model) Plan(ctx context.Context, all config.Hosts, cfg, prior *model) error {
	leader := m.join(ctx).Host
	if leader.Equal(m.Host) && !leader.IsUnknown() {
		return diagnostics.InArgument("join", errors.New("control_plane_host must be another host than this one"))
	}
	if err := all.CheckName("join", leader); err != nil || prior == nil {
		return err
	}
	m.KubernetesVersion, m.MachineID, m.CACertHash = prior.KubernetesVersion, prior.MachineID, prior.CACertHash
	if cfg.NodeName.IsNull() {
		m.NodeName = prior.NodeName
	}
	if prior.HasDrifted() { // It may be a bare host again.
		unknown := types.StringUnknown()
		m.KubernetesVersion, m.MachineID, m.CACertHash = unknown, unknown, unknown
		if cfg.NodeName.IsNull() && prior.KubernetesVersion.IsNull() {
			m.NodeName = unknown
		}
	}
	if prior.KubernetesVersion.IsNull() || prior.IsImported() {
		return nil
	}
	return m.checkUnchanged(ctx, prior)
}

// checkUnchanged leaves an unknown value to the plan that Terraform makes during the apply.
func (m *model) checkUnchanged(ctx context.Context, prior *model) error {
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
	const advice = "To change the cluster, use kubeadm on the hosts, " +
		"and then `terraform state rm` this resource and import it. " +
		`To rebuild the node instead, undo this edit and destroy it with on_destroy = "reset"`
	if before.Config.Version() != after.Config.Version() {
		return diagnostics.InArgument("config", errors.New("a changed version of Kubernetes takes `kubeadm upgrade`, "+
			"which this resource does not run. "+advice))
	}
	if (before.Init == nil) != (after.Init == nil) && before.IsControlPlane == after.IsControlPlane {
		before.Init = after.Init // Any control plane can have either. The apply checks init against the cluster.
	}
	for _, fixed := range []struct {
		argument      string
		before, after any
	}{
		{"init", before.Init, after.Init},
		{"join", before.IsControlPlane, after.IsControlPlane},
		{"node_name", before.Name, after.Name},
		{"node_ip", before.IP, after.IP},
		{"config", before.Config, after.Config},
	} {
		if !reflect.DeepEqual(fixed.before, fixed.after) {
			return diagnostics.InArgument(fixed.argument, fmt.Errorf("kubeadm reads this only when it sets up %s, "+
				"so the edit would have no effect. %s", m.Host.ValueString(), advice))
		}
	}
	return nil
}

// PlanHostChange must refuse now: the create on the new host no longer knows which cluster the old one had.
func (m *model) PlanHostChange(ctx context.Context, all config.Hosts, prior *model) error {
	h, _ := all.Find(m.Host.ValueString()) // The plan of the create reports a host that is not there.
	wasWorker := !prior.Join.IsNull() && !prior.join(ctx).ControlPlane.ValueBool()
	if h == nil || m.Init.IsNull() || wasWorker {
		return nil
	}
	except := []string{h.Name}
	if prior.OnDestroy.ValueString() == "reset" {
		except = append(except, prior.Host.ValueString())
	}
	ctx, cancel := context.WithTimeout(remote.Briefly(ctx), hostlifecycle.RefreshTimeout)
	defer cancel()
	return kubeadm.Node{Host: h, Others: hostsExcept(all, except...)}.CheckMove(ctx, prior.identity())
}
