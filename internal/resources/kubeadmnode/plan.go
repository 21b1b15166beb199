package kubeadmnode

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm/rollout"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

// Plan implements hostlifecycle.Model.
func (m *model) Plan(ctx context.Context, scope hostlifecycle.Scope, configured, prior *model) error {
	hosts := scope.Hosts
	controlPlane := m.join(ctx).Host
	if controlPlane.Equal(m.Host) && !controlPlane.IsUnknown() {
		return diagnostics.InArgument("join", errors.New("control_plane_host is this node's own host. "+
			"Set it to an existing control plane, or use init to create a cluster"))
	}
	if err := hosts.CheckName("join", controlPlane); err != nil {
		return err
	}
	if err := configured.checkRestore(ctx, hosts, prior); err != nil {
		return err
	}
	m.DisruptedVMs = attr.FromStrings()
	m.planRenewal(configured, prior)
	if err := m.planVersion(ctx, hosts, configured, prior); err != nil || prior == nil {
		return err
	}
	m.planComputed(configured, prior)
	if err := m.planDisruptedVMs(ctx, scope, prior); err != nil {
		return err
	}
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
	if !m.Version.Equal(prior.Version) {
		m.KubernetesVersion = types.StringUnknown()
	}
	m.CertificatesExpire = prior.CertificatesExpire
	if m.mayGetNewCertificates(prior) {
		m.CertificatesExpire = types.StringUnknown()
	}
	if !configured.NodeName.IsNull() {
		return
	}
	m.NodeName = prior.NodeName
	if prior.HasDrifted() && prior.isLost() {
		m.NodeName = types.StringUnknown()
	}
}

// settingsSince takes unknown values as unchanged. Terraform plans again during the apply, when they are known.
func (m *model) settingsSince(ctx context.Context, prior *model) (before, after kubeadm.Settings, _ error) {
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
	return before, after, errors.Join(beforeErr, afterErr)
}

// checkImmutable rejects a change that cannot be made to a running node.
func (m *model) checkImmutable(ctx context.Context, prior *model) error {
	before, after, err := m.settingsSince(ctx, prior)
	if err != nil {
		return err
	}
	if argument := changedArgument(before, after); argument != "" {
		return diagnostics.InArgument(argument, fmt.Errorf("kubeadm reads this only when it sets up %s, so the change "+
			`would have no effect. To rebuild the node, undo this change and destroy it with on_destroy = "reset"`,
			m.Host.ValueString()))
	}
	pinned := after.Config.Version()
	isUpgrade := m.Version.IsUnknown() || host.MatchesVersion(m.Version.ValueString(), pinned)
	if pinned != before.Config.Version() && pinned != "" && !isUpgrade {
		return diagnostics.InArgument("config", fmt.Errorf("kubernetesVersion is read only when the cluster is "+
			"created. To upgrade to %s, change the argument version", pinned))
	}
	before = comparableTo(after, before)
	withNewInit := before
	withNewInit.Init = after.Init
	// A virtual IP may need init and config to change together, so the whole change is checked. The error is at init if
	// that part fails by itself too.
	err = rollout.CheckSettings(before, after)
	if err != nil && rollout.CheckSettings(before, withNewInit) != nil {
		return diagnostics.InArgument("init", err)
	}
	return diagnostics.InArgument("config", err)
}

// comparableTo returns the prior settings, with the new init or join if a control plane switches between the two. The
// apply checks that init against the cluster.
func comparableTo(after, before kubeadm.Settings) kubeadm.Settings {
	if (before.Init == nil) != (after.Init == nil) {
		before.Init = after.Init
	}
	return before
}

// changedArgument returns the name of the first immutable argument that differs, or "".
func changedArgument(before, after kubeadm.Settings) string {
	switch {
	case before.IsControlPlane != after.IsControlPlane && (before.Init != nil || after.Init != nil):
		return "init"
	case before.IsControlPlane != after.IsControlPlane:
		return "join"
	case before.Name != after.Name:
		return "node_name"
	case before.IP != after.IP:
		return "node_ip"
	default:
		return ""
	}
}
