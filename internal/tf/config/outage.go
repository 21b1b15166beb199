package config

import (
	"context"
	"errors"
	"net/url"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
)

// Outage says that a cluster is down for a reason that an apply of its nodes can mend. A refresh must not fail then,
// or that apply could never start.
type Outage struct {
	// Wiped means that no host has the cluster. It may come back empty, or as it was in a backup.
	Wiped bool
	// Warnings is empty for all callers but the first, so that the user reads it once.
	Warnings []engine.Warning
}

// Outage returns nil unless the named cluster has an outage. It asks once in each Terraform command, with no retries.
func (c *Clusters) Outage(ctx context.Context, name types.String) *Outage {
	cluster, err := c.connected(name)
	if err != nil || cluster.settings.Tunnel == nil {
		return nil
	}
	var warnings []engine.Warning
	cluster.checkingOutage.Do(func() {
		_, err := cluster.identify(kube.WithRetryPolicy(ctx, kube.NoRetry))
		request, ok := errors.AsType[*url.Error](err)
		if ok && (errors.Is(err, kubeadm.ErrNoCluster) || errors.Is(err, kubeadm.ErrAdminExpired)) {
			cluster.outage = request.Err
			warnings = []engine.Warning{cluster.outageWarning()}
		}
	})
	if cluster.outage == nil {
		return nil
	}
	return &Outage{Wiped: errors.Is(cluster.outage, kubeadm.ErrNoCluster), Warnings: warnings}
}

func (c *cluster) outageWarning() engine.Warning {
	effect := "Its resources stay in state as they are, and the plan shows no drift for them."
	if errors.Is(c.outage, kubeadm.ErrNoCluster) {
		effect = "Its resources stay in state. Each shows an update, which writes its objects again if the " +
			"cluster comes back without them."
	}
	return engine.Warning{
		Summary: "The cluster is down, so its resources were not refreshed",
		Detail:  effect + "\n\n" + c.title + ": " + c.outage.Error() + ".",
	}
}
