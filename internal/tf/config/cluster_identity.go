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

// identify returns the cluster's identity. It asks the API server only once in each Terraform command.
func (c *cluster) identify(ctx context.Context) (connection.Identity, error) {
	identity, err, _ := c.identifying.Do("", func() (any, error) {
		if c.identified {
			return c.identity, nil
		}
		system, err := c.engine.Client().Get(ctx, kube.Namespaces.At("", "kube-system"))
		if err != nil && !apierrors.IsForbidden(err) {
			return c.identity, fmt.Errorf("identifying the cluster: %w", err)
		}
		if system != nil {
			c.identity.UID = string(system.GetUID())
		}
		c.identified = true
		return c.identity, nil
	})
	return identity.(connection.Identity), err
}

// ClusterMatch says whether the configured cluster is the cluster that a resource is on.
type ClusterMatch struct {
	current connection.Identity
	// Warning is nil if the resource is on the configured cluster.
	Warning *engine.Warning
}

// Warnings returns the warning as a list, which is empty if the clusters are the same.
func (m ClusterMatch) Warnings() []engine.Warning {
	if m.Warning == nil {
		return nil
	}
	return []engine.Warning{*m.Warning}
}

// Match compares the named cluster with the cluster in the inventory. It returns a ClusterSwitchError unless the
// resource is on the named cluster or is meant to move there.
func (c *Clusters) Match(ctx context.Context, name types.String, inv inventory.Inventory) (ClusterMatch, error) {
	cluster, err := c.connected(name)
	if err != nil {
		return ClusterMatch{}, err
	}
	var match ClusterMatch
	match.current, err = cluster.identify(ctx)
	if err != nil || inv.Owner == "" {
		return match, err
	}
	same, err := cluster.hasResource(ctx, match.current, inv)
	if err != nil || same {
		return match, err
	}
	match.Warning, err = checkOtherCluster(match.current, inv)
	return match, err
}

// hasResource reports whether the resource was applied to this cluster.
func (c *cluster) hasResource(ctx context.Context, current connection.Identity, inv inventory.Inventory) (bool, error) {
	if inv.Cluster != nil {
		same, certain := current.IsSame(*inv.Cluster)
		if certain {
			return same, nil
		}
	}
	// Comparing the objects' UIDs works even with credentials that are limited to one namespace.
	found, hasUIDs, err := c.engine.HasAnyOf(ctx, inv)
	nothingToCompare := !hasUIDs && inv.Cluster == nil
	return found || nothingToCompare, err
}

// checkOtherCluster is for a resource that is not on the current cluster. It returns an error if the change of
// cluster looks accidental, and otherwise a warning.
func checkOtherCluster(current connection.Identity, inv inventory.Inventory) (*engine.Warning, error) {
	if inv.Cluster == nil {
		return &engine.Warning{
			Summary: "None of the resource's objects is on this cluster",
			Detail: fmt.Sprintf("Either they were deleted, or they were not applied to %s. "+
				"Any objects on another cluster are left as they are.", current),
		}, nil
	}
	// If the settings were unknown during the plan, the same run has built the cluster, so the change is deliberate.
	err := current.CheckChange(*inv.Cluster)
	if err != nil && !inv.Unverified {
		return nil, diagnostics.ClusterSwitchError{Err: err}
	}
	return &engine.Warning{
		Summary: "This is another cluster",
		Detail: fmt.Sprintf("The resource was applied to %s. The provider's settings now select a second "+
			"cluster, which is used from now on. The first is left as it is.", inv.Cluster),
	}, nil
}

// RecordIfMissing stores the cluster's identity during a refresh if state has none. Only an apply replaces a stored
// identity, so that switching to other credentials for the same cluster does not change state.
func (m ClusterMatch) RecordIfMissing(inv *inventory.Inventory) {
	isMissing := inv.Cluster == nil || (inv.Cluster.UID == "" && m.current.UID != "")
	if m.Warning == nil && isMissing && inv.Move == nil {
		inv.Cluster = &m.current
	}
}

// Record stores the cluster's identity after an apply. Only a successful apply moves the resource to another
// cluster.
func (m ClusterMatch) Record(inv *inventory.Inventory) {
	if m.Warning != nil && inv.Unfinished {
		return
	}
	if m.Warning == nil && m.current.UID == "" && inv.Cluster != nil {
		m.current.UID = inv.Cluster.UID // These credentials cannot read the UID that earlier credentials could.
	}
	if inv.Move == nil {
		inv.Cluster = &m.current
	}
}
