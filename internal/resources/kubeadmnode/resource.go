// Package kubeadmnode implements the kubewright_kubeadm_node resource.
package kubeadmnode

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm/rollout"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

// New returns the resource.
func New() resource.Resource {
	return hostlifecycle.New[model]("kubeadm_node", resourceSchema())
}

// Apply implements hostlifecycle.Model.
func (m *model) Apply(ctx context.Context, scope hostlifecycle.Scope, prior *model) error {
	node, err := m.node(ctx, scope)
	if err != nil {
		return err
	}
	priorNode, err := readPrior(ctx, prior)
	if err != nil {
		return err
	}
	change, err := m.change(ctx, scope, node, prior)
	if err != nil {
		return err
	}
	if err := m.prepare(ctx, change, prior); err != nil {
		return err
	}
	facts, err := node.Apply(ctx, priorNode)
	if err != nil {
		return err
	}
	if facts.CACertHash != change.Identity.CACertHash { // A new cluster has had no other settings.
		change.Before = node.Settings
	}
	change.Identity = facts.Identity
	if err := rollout.Apply(scope.Untimed, change); err != nil {
		return err
	}
	setIfUnknown(&m.ID, facts.OwnerID)
	setIfUnknown(&m.NodeName, facts.NodeName)
	setIfUnknown(&m.MachineID, facts.MachineID)
	setIfUnknown(&m.CACertHash, facts.CACertHash)
	return m.setStatus(scope)
}

func readPrior(ctx context.Context, prior *model) (kubeadm.Prior, error) {
	if prior == nil {
		return kubeadm.Prior{}, nil
	}
	taints, err := attr.ReadTaints(ctx, prior.Taints)
	return kubeadm.Prior{
		Identity: prior.identity(),
		Taints:   taints,
		NoDrift:  !prior.HasDrifted(),
		Imported: prior.IsImported(),
	}, err
}

func setIfUnknown(attribute *types.String, value string) {
	if attribute.IsUnknown() {
		*attribute = types.StringValue(value)
	}
}

// Refresh implements hostlifecycle.Model. It sets kubernetes_version to null if the host is no longer this node.
func (m *model) Refresh(ctx context.Context, scope hostlifecycle.Scope) ([]string, error) {
	settings, err := m.settings(ctx)
	if err != nil {
		return nil, err
	}
	if m.IsImported() && m.MachineID.IsNull() {
		identity, err := kubeadm.Identify(ctx, scope.Host)
		if err != nil {
			return nil, err
		}
		m.MachineID = types.StringValue(identity.MachineID)
		m.CACertHash = types.StringValue(identity.CACertHash)
		m.NodeName = types.StringValue(identity.NodeName)
	}
	node := newNode(scope, settings)
	facts, drift, err := node.Drift(ctx, m.identity())
	if err != nil {
		return nil, err
	}
	m.KubernetesVersion = types.StringPointerValue(attr.NullIfZero(facts.KubeletVersion))
	if facts.NodeName == "" {
		return drift, nil
	}
	m.NodeName = types.StringValue(facts.NodeName)
	node.ControlPlane = scope.Host
	if !settings.IsControlPlane {
		node.ControlPlane, _ = scope.Hosts.Find(m.join(ctx).Host.ValueString()) // A refresh can do without it.
	}
	more, err := m.refreshStatus(ctx, node, facts)
	return append(drift, more...), err
}

// Destroy implements hostlifecycle.Model.
func (m *model) Destroy(ctx context.Context, scope hostlifecycle.Scope) error {
	if !m.resetsOnDestroy() {
		newNode(scope, kubeadm.Settings{}).Disown(ctx, m.identity())
		return nil
	}
	node, err := m.node(ctx, scope)
	if err != nil {
		return err
	}
	return node.Reset(ctx, m.identity())
}
