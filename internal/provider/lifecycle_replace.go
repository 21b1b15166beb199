package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// restricted is a model with more than its location that no update can change.
type restricted[M any] interface {
	// fixedSince is given a prior that may lack arguments if it was imported.
	fixedSince(ctx context.Context, prior M, imported bool) []fixedEdit
}

// guarded is a model that refuses some updates, although no replacement is called for.
type guarded[M any] interface {
	checkEdits(ctx context.Context, prior M) error
}

// disruptive is a model whose deletion does more than the plan shows.
type disruptive interface {
	deletionWarning() engine.Warning
	// guardReplacement refuses one that would cost other resources their data.
	guardReplacement(ctx context.Context, cluster *engine.Engine) error
}

// fixedEdit is a change that takes a replacement. One with a reason would lose data.
type fixedEdit struct{ argument, reason string }

// replacement returns the arguments that force one, or an error if it would lose data unasked.
func (p *planning[M]) replacement(ctx context.Context) (arguments path.Paths, err error) {
	before := p.prior.location()
	if p.inventory.IsUnlocated() {
		before["cluster"] = p.config.shared().Cluster
	}
	for name, value := range p.config.location() {
		if !value.Equal(before[name]) {
			arguments.Append(path.Root(name))
		}
	}
	if config, ok := any(p.config).(restricted[M]); ok && len(arguments) == 0 {
		for _, edit := range config.fixedSince(ctx, p.prior, p.inventory.IsImported()) {
			if arguments.Append(path.Root(edit.argument)); edit.reason != "" && !p.config.shared().AllowDataLoss.ValueBool() {
				return nil, typed.LosesData(edit.argument, "%s, so this takes a replacement, which starts empty", edit.reason)
			}
		}
	}
	if config, ok := any(p.config).(guarded[M]); ok && len(arguments) == 0 {
		return nil, config.checkEdits(ctx, p.prior)
	}
	cluster, clusterErr := p.clusters.engine(p.prior.shared().Cluster)
	if len(arguments) == 0 || errors.Is(clusterErr, errClusterGone) || p.prior.shared().keeps() || p.config.shared().AllowDataLoss.ValueBool() {
		return arguments, nil
	}
	if prior, ok := any(p.prior).(disruptive); ok && cluster != nil && cluster.Client().Reachable(ctx) {
		if err := prior.guardReplacement(ctx, cluster); err != nil {
			return nil, err
		}
	}
	return arguments, cluster.GuardMove(ctx, p.inventory)
}
