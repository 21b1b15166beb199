// Package kubeadmnode implements the kubewright_kubeadm_node resource.
package kubeadmnode

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

// New returns the resource.
func New() resource.Resource {
	return hostlifecycle.New[model]("kubeadm_node", resourceSchema())
}

func (m *model) Apply(
	ctx context.Context, all config.Hosts, h *remote.Host, prior *model, diags *diag.Diagnostics,
) error {
	node, err := m.node(ctx, all, h, diags)
	var known kubeadm.Known
	if prior != nil && err == nil {
		known = kubeadm.Known{Identity: prior.identity(), Intact: !prior.HasDrifted(), Imported: prior.IsImported()}
		known.Taints, err = attr.ReadTaints(ctx, prior.Taints)
	}
	if err != nil {
		return err
	}
	found, err := node.Apply(ctx, known)
	for attribute, value := range map[*types.String]string{
		&m.ID: found.Owner, &m.NodeName: found.Name, &m.KubernetesVersion: found.Version, &m.MachineID: found.Machine, &m.CACertHash: found.Cluster,
	} {
		attr.Observe(attr.Observer{}, attribute, types.StringValue(value))
	}
	return err
}

// Refresh makes the version null while the host is not that node.
func (m *model) Refresh(
	ctx context.Context, all config.Hosts, h *remote.Host, diags *diag.Diagnostics,
) (_ []string, err error) {
	node := nodeOn(all, h, diags)
	node.Settings, err = m.settings(ctx)
	if err != nil {
		return nil, err
	}
	if m.IsImported() && m.MachineID.IsNull() {
		identity, err := kubeadm.Identify(ctx, h)
		if err != nil {
			return nil, err
		}
		m.MachineID = types.StringValue(identity.Machine)
		m.CACertHash = types.StringValue(identity.Cluster)
		m.NodeName = types.StringValue(identity.Name)
	}
	found, drift, err := node.Drift(ctx, m.identity())
	if m.KubernetesVersion = types.StringPointerValue(attr.NullIfZero(found.Version)); found.Name != "" {
		m.NodeName = types.StringValue(found.Name)
	}
	return drift, err
}

func (m *model) Destroy(ctx context.Context, all config.Hosts, h *remote.Host, diags *diag.Diagnostics) error {
	if m.OnDestroy.ValueString() != "reset" {
		nodeOn(all, h, diags).Release(ctx, m.identity())
		return nil
	}
	node, err := m.node(ctx, all, h, diags)
	if err != nil {
		return err
	}
	return node.Reset(ctx, m.identity())
}
