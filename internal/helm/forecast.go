package helm

import (
	"context"
	"errors"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Forecast is what an install or an upgrade is expected to do.
type Forecast struct {
	// Plan is nil if the chart cannot be rendered yet.
	Plan *engine.Plan
	// Exact says that the apply will render the very same objects. It never depends on the cluster.
	Exact    bool
	Warnings []engine.Warning
}

// The chart is rendered for the first Kubernetes version, and checked against the second.
const imaginedMinor, otherMinor = "34", "33"

// Predict renders the chart, with the cluster's help if it needs that and the cluster answers.
// The engine may be nil. A failure that the same apply might yet put right is only a warning.
func Predict(ctx context.Context, cluster *engine.Engine, spec Spec, inventory engine.Inventory) (Forecast, error) {
	ctx = kube.WithPatience(ctx, kube.None)
	adopting := inventory.Owner == "" && spec.Policy.IfExists == engine.Adopt
	takingOver := (adopting || inventory.Predecessor != "") && cluster != nil && cluster.Client().Reachable(ctx)
	var installed *operation
	var forgotten []engine.Warning
	if takingOver { // A plan can do without this, and the apply reports a failure.
		installed, _ = look(ctx, cluster, spec.Release)
		forgotten = installed.forgottenValues(spec.Values)
		if installed.Inventory = inventory; inventory.Move != nil && installed.include(ctx) == nil {
			inventory = installed.Inventory
		}
	}
	forecast, err := predict(ctx, cluster, spec, inventory)
	if takingOver && adopting {
		forgotten = append(forgotten, installed.forgottenObjects(ctx, forecast.Plan)...)
	}
	forecast.Exact = forecast.Exact && !inventory.IsUnlocated() // Its state names no objects to compare with.
	forecast.Warnings = spec.hideSecretsIn(append(forecast.Warnings, forgotten...))
	return forecast, spec.hideSecrets(err)
}

func predict(ctx context.Context, cluster *engine.Engine, spec Spec, inventory engine.Inventory) (forecast Forecast, err error) {
	traits, traitsErr := spec.traits()
	crds, crdsErr := spec.crds()
	if err := errors.Join(traitsErr, crdsErr); err != nil {
		return forecast, err
	}
	in, isUpgrade := imagined(imaginedMinor), inventory.Owner != ""
	if traits.asksCluster && cluster != nil && cluster.Client().Reachable(ctx) {
		if actual, err := surroundingsOf(ctx, cluster); err == nil {
			in = actual
		}
	}
	guessing := traits.asksCluster && in.lookup == nil
	rendered, err := spec.render(in, crds, isUpgrade)
	if err != nil && traits.asksCluster && mayDependOnCluster(err) {
		return Forecast{Warnings: []engine.Warning{{Summary: engine.RefusalSummary, Detail: err.Error()}}}, nil
	} else if err != nil {
		return forecast, err
	}
	if !traits.asksCluster && !traits.varies {
		other, err := spec.render(imagined(otherMinor), crds, !isUpgrade)
		forecast.Exact = err == nil && other.Manifest == rendered.Manifest
	}

	// The apply checks these again, with the cluster's real answers.
	if traits.asksCluster {
		spec.Ignore = engine.Optional(spec.Ignore)
	}
	spec.Policy.AllowDataLoss = spec.Policy.AllowDataLoss || guessing
	if forecast.Plan, err = spec.plan(rendered.Manifest, crds, inventory, false); err != nil {
		return forecast, err
	}
	forecast.Warnings, err = cluster.Preview(ctx, forecast.Plan)
	return forecast, err
}

func mayDependOnCluster(err error) bool {
	if errors.Is(err, object.ErrLimit) {
		return false
	}
	return !strings.Contains(err.Error(), "values don't meet the specifications") && !strings.HasPrefix(err.Error(), "parse error")
}
