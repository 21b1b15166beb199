package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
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

// whereabouts is how the cluster that the settings lead to compares with the one that a resource is on.
type whereabouts struct {
	current connection.Identity
	// warning is nil if they are the same.
	warning *engine.Warning
}

func (w whereabouts) warnings() []engine.Warning {
	if w.warning == nil {
		return nil
	}
	return []engine.Warning{*w.warning}
}

// switchError refuses a cluster that was not meant.
type switchError struct{ error }

const otherClusterLine = "the cluster is not the one of the last apply"

// locate returns a switchError unless the resource is on the named cluster, or is meant to move there.
func (c *clusters) locate(ctx context.Context, name types.String, inventory engine.Inventory) (w whereabouts, err error) {
	cluster, err := c.connected(name)
	if err != nil {
		return w, err
	}
	if w.current, err = cluster.identify(ctx); err != nil || inventory.Owner == "" {
		return w, err
	}
	recorded := inventory.Cluster
	var same, sure bool
	if recorded != nil {
		same, sure = w.current.IsSame(*recorded)
	}
	if !sure { // The objects' UIDs tell, even to credentials for one namespace.
		var known bool
		if same, known, err = cluster.engine.IsOn(ctx, inventory); err != nil {
			return w, err
		}
		same = same || (!known && recorded == nil)
	}
	switch {
	case same:
		return w, nil
	case recorded == nil:
		w.warning = &engine.Warning{
			Summary: "None of the resource's objects is on this cluster",
			Detail: fmt.Sprintf("They were deleted, or %s is not the one that they were applied to. "+
				"In that case the first cluster is left as it is.", w.current),
		}
		return w, nil
	}
	// Settings that were unknown in the plan come from a cluster that the same run has built.
	if err := w.current.CheckChange(*recorded); err != nil && !inventory.Unverified {
		return w, switchError{err}
	}
	w.warning = &engine.Warning{
		Summary: "This is another cluster",
		Detail: fmt.Sprintf("The resource was applied to %s. The settings now lead to another cluster, "+
			"on which the work goes on. The first is left as it is.", recorded),
	}
	return w, nil
}

// learn records the cluster in a refresh if state lacks it. Otherwise only an apply does, so that
// other credentials for the same cluster change nothing in state.
func (w whereabouts) learn(inventory *engine.Inventory) {
	isLacking := inventory.Cluster == nil || (inventory.Cluster.UID == "" && w.current.UID != "")
	if w.warning == nil && isLacking && inventory.Move == nil {
		inventory.Cluster = &w.current
	}
}

// record is for an apply. Only one that succeeds moves the resource to another cluster.
func (w whereabouts) record(inventory *engine.Inventory) {
	if w.warning != nil && inventory.Unfinished {
		return
	}
	if w.warning == nil && w.current.UID == "" && inventory.Cluster != nil {
		w.current.UID = inventory.Cluster.UID
	}
	if inventory.Move == nil {
		inventory.Cluster = &w.current
	}
}
