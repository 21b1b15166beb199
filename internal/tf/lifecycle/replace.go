package lifecycle

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// WithRequiresReplace is a model with immutable arguments other than those in its Location.
type WithRequiresReplace[M any] interface {
	// RequiresReplace is given a prior that may lack arguments if it was imported.
	RequiresReplace(ctx context.Context, prior M, imported bool) []Replacement
}

// WithValidateUpdate is a model that rejects some in-place updates.
type WithValidateUpdate[M any] interface {
	ValidateUpdate(ctx context.Context, prior M) error
}

// WithDeletionWarning is a model whose deletion has effects that the plan does not show.
type WithDeletionWarning interface {
	DeletionWarning() engine.Warning
	// ValidateReplacement rejects a replacement that would destroy the data of other resources.
	ValidateReplacement(ctx context.Context, cluster *engine.Engine) error
}

// Replacement is a changed argument that forces replacement. If Reason is set, the replacement would lose data for
// that reason.
type Replacement struct{ Argument, Reason string }

// replacement returns the arguments that force one, or an error if it would lose data unasked.
func (p *PlanRequest[M]) replacement(ctx context.Context) (arguments path.Paths, err error) {
	before := p.Prior.Location()
	if p.Inventory.ClusterUnconfirmed() {
		before["cluster"] = p.Config.Shared().Cluster
	}
	for name, value := range p.Config.Location() {
		if !value.Equal(before[name]) {
			arguments.Append(path.Root(name))
		}
	}
	if cfg, ok := any(p.Config).(WithRequiresReplace[M]); ok && len(arguments) == 0 {
		for _, edit := range cfg.RequiresReplace(ctx, p.Prior, p.Inventory.IsImported()) {
			if arguments.Append(path.Root(edit.Argument)); edit.Reason != "" && !p.Config.Shared().AllowDataLoss.ValueBool() {
				return nil, typed.LosesData(edit.Argument, "%s, so this takes a replacement, which starts empty", edit.Reason)
			}
		}
	}
	if cfg, ok := any(p.Config).(WithValidateUpdate[M]); ok && len(arguments) == 0 {
		return nil, cfg.ValidateUpdate(ctx, p.Prior)
	}
	cluster, clusterErr := p.Clusters.Engine(p.Prior.Shared().Cluster)
	if len(arguments) == 0 || errors.Is(clusterErr, config.ErrClusterGone) || p.Prior.Shared().keeps() || p.Config.Shared().AllowDataLoss.ValueBool() {
		return arguments, nil
	}
	if prior, ok := any(p.Prior).(WithDeletionWarning); ok && cluster != nil && cluster.Client().Reachable(ctx) {
		if err := prior.ValidateReplacement(ctx, cluster); err != nil {
			return nil, err
		}
	}
	return arguments, cluster.CheckReplace(ctx, p.Inventory)
}
