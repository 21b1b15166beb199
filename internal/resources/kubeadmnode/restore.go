package kubeadmnode

import (
	"cmp"
	"context"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

// checkRestore rejects a restore_from that the apply would need and could not use. It leaves whatever is still unknown
// to the apply.
func (m *model) checkRestore(ctx context.Context, hosts config.Hosts, prior *model) error {
	var priorCACertHash string
	if prior != nil {
		if !prior.isLost() || !prior.HasDrifted() {
			return nil
		}
		priorCACertHash = prior.CACertHash.ValueString()
	}
	h, hostErr := hosts.Find(m.Host.ValueString())
	settings, settingsErr := m.settings(ctx)
	if hostErr != nil || settingsErr != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, hostlifecycle.RefreshTimeout)
	defer cancel()
	node := kubeadm.Node{Host: h, Others: usableHostsExcept(hosts, h.Name), Settings: settings}
	version := cmp.Or(m.Version.ValueString(), settings.Config.Version())
	return diagnostics.InArgument("init", node.CheckRestore(ctx, priorCACertHash, version))
}
