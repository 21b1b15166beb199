package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// WithRequiresReplace is a model with immutable arguments other than those in its Location.
type WithRequiresReplace[M any] interface {
	// RequiresReplace returns the changed arguments. If imported is true, the prior model may lack arguments.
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

// requiresReplace returns the changed arguments that force a replacement. It fails if the replacement would lose data
// without allow_data_loss, or if the change can be neither a replacement nor an update.
func (c Change[M]) requiresReplace(ctx context.Context) (path.Paths, error) {
	arguments := c.changedLocation()
	if len(arguments) > 0 && c.Inventory.Move != nil {
		return nil, c.refuseReplacingMove(arguments)
	}
	if len(arguments) > 0 {
		return arguments, c.checkReplacement(ctx)
	}
	arguments, err := c.changedImmutables(ctx)
	if err != nil {
		return nil, err
	}
	if len(arguments) > 0 {
		return arguments, c.checkReplacement(ctx)
	}
	if m, ok := any(c.Config).(WithValidateUpdate[M]); ok {
		return nil, m.ValidateUpdate(ctx, c.Prior)
	}
	return nil, nil
}

func (c Change[M]) changedLocation() (arguments path.Paths) {
	before := c.Prior.Location()
	if c.Inventory.ClusterUnconfirmed() {
		before["cluster"] = c.Config.Shared().Cluster // Moved state does not name its cluster.
	}
	for name, value := range c.Config.Location() {
		if !value.Equal(before[name]) {
			arguments.Append(path.Root(name))
		}
	}
	return arguments
}

// refuseReplacingMove is for a moved resource whose location has changed. That is a mistake, such as a namespace that
// the other provider took from the environment.
func (c Change[M]) refuseReplacingMove(arguments path.Paths) error {
	var errs []error
	for _, argument := range arguments {
		name := argument.String()
		err := fmt.Errorf("it was %s in the other provider, and a move never replaces a resource. "+
			"Set it to that value, and change it only after the move has been applied", c.Prior.Location()[name])
		errs = append(errs, diagnostics.InArgument(name, err))
	}
	return errors.Join(errs...)
}

func (c Change[M]) changedImmutables(ctx context.Context) (arguments path.Paths, _ error) {
	m, ok := any(c.Config).(WithRequiresReplace[M])
	if !ok {
		return nil, nil
	}
	for _, change := range m.RequiresReplace(ctx, c.Prior, c.Inventory.IsImported()) {
		if c.Config.Shared().failsOnImmutable() {
			return nil, typed.InvalidArgument(change.Argument, `changing it would replace the resource, and `+
				`on_immutable is "fail". Keep its value, or set on_immutable = "recreate" for this apply`)
		}
		if change.Reason != "" && !c.Config.Shared().AllowDataLoss.ValueBool() {
			return nil, typed.LosesData(change.Argument,
				"%s, so the resource must be replaced, and the replacement starts empty", change.Reason)
		}
		arguments.Append(path.Root(change.Argument))
	}
	return arguments, nil
}

// checkReplacement fails if deleting the prior resource would lose data, unless the user has allowed that.
func (c Change[M]) checkReplacement(ctx context.Context) error {
	if c.Prior.Shared().keeps() || c.Config.Shared().AllowDataLoss.ValueBool() {
		return nil
	}
	cluster, err := c.Clusters.Engine(c.Prior.Shared().Cluster)
	if errors.Is(err, config.ErrClusterGone) {
		return nil
	}
	prior, ok := any(c.Prior).(WithDeletionWarning)
	if ok && cluster.IsReachable(ctx) {
		if err := prior.ValidateReplacement(ctx, cluster); err != nil {
			return err
		}
	}
	return cluster.CheckReplace(ctx, c.Inventory)
}

func warnAboutDeletion(diags *diag.Diagnostics, deleted Model) {
	if m, ok := deleted.(WithDeletionWarning); ok {
		diagnostics.Warn(diags, []engine.Warning{m.DeletionWarning()})
	}
}
