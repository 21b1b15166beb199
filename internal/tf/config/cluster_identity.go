package config

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// identify asks the cluster once in each command.
func (c *cluster) identify(ctx context.Context) (connection.Identity, error) {
	identity, err, _ := c.identifying.Do("", func() (any, error) {
		if !c.identified {
			system, err := c.engine.Client().Get(ctx, kube.Namespaces.At("", "kube-system"))
			if err != nil && !apierrors.IsForbidden(err) {
				return c.identity, fmt.Errorf("finding out which cluster this is: %w", err)
			}
			if system != nil {
				c.identity.UID = string(system.GetUID())
			}
			c.identified = true
		}
		return c.identity, nil
	})
	return identity.(connection.Identity), err
}

// ClusterMatch says whether the configured cluster is the cluster that a resource is on.
type ClusterMatch struct {
	current connection.Identity
	// Warning is nil if they are the same.
	Warning *engine.Warning
}

// Warnings returns the warning as a list, which is empty if the clusters are the same.
func (w ClusterMatch) Warnings() []engine.Warning {
	if w.Warning == nil {
		return nil
	}
	return []engine.Warning{*w.Warning}
}

// Locate compares the named cluster with the cluster in the inventory. It returns a ClusterSwitchError unless the
// resource is on the named cluster or is meant to move there.
func (c *Clusters) Locate(ctx context.Context, name types.String, inv inventory.Inventory) (w ClusterMatch, err error) {
	cluster, err := c.connected(name)
	if err != nil {
		return w, err
	}
	if w.current, err = cluster.identify(ctx); err != nil || inv.Owner == "" {
		return w, err
	}
	recorded := inv.Cluster
	var same, sure bool
	if recorded != nil {
		same, sure = w.current.IsSame(*recorded)
	}
	if !sure { // The objects' UIDs tell, even to credentials for one namespace.
		var known bool
		if same, known, err = cluster.engine.HasAnyOf(ctx, inv); err != nil {
			return w, err
		}
		same = same || (!known && recorded == nil)
	}
	switch {
	case same:
		return w, nil
	case recorded == nil:
		w.Warning = &engine.Warning{
			Summary: "None of the resource's objects is on this cluster",
			Detail: fmt.Sprintf("They were deleted, or %s is not the one that they were applied to. "+
				"In that case the first cluster is left as it is.", w.current),
		}
		return w, nil
	}
	// Settings that were unknown in the plan come from a cluster that the same run has built.
	if err := w.current.CheckChange(*recorded); err != nil && !inv.Unverified {
		return w, diagnostics.ClusterSwitchError{Err: err}
	}
	w.Warning = &engine.Warning{
		Summary: "This is another cluster",
		Detail: fmt.Sprintf("The resource was applied to %s. The settings now lead to another cluster, "+
			"on which the work goes on. The first is left as it is.", recorded),
	}
	return w, nil
}

// RecordIfMissing stores the cluster's identity during a refresh if state lacks it. Otherwise only an apply stores
// it, so that other credentials for the same cluster do not change state.
func (w ClusterMatch) RecordIfMissing(inv *inventory.Inventory) {
	isLacking := inv.Cluster == nil || (inv.Cluster.UID == "" && w.current.UID != "")
	if w.Warning == nil && isLacking && inv.Move == nil {
		inv.Cluster = &w.current
	}
}

// Record stores the cluster's identity after an apply. Only a successful apply moves the resource to another
// cluster.
func (w ClusterMatch) Record(inv *inventory.Inventory) {
	if w.Warning != nil && inv.Unfinished {
		return
	}
	if w.Warning == nil && w.current.UID == "" && inv.Cluster != nil {
		w.current.UID = inv.Cluster.UID
	}
	if inv.Move == nil {
		inv.Cluster = &w.current
	}
}
