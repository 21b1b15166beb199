package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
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
func Predict(ctx context.Context, cluster *engine.Engine, spec Spec, inv inventory.Inventory) (Forecast, error) {
	ctx = kube.WithPatience(ctx, kube.None)
	adopting := inv.Owner == "" && spec.Policy.IfExists == ownership.IfExistsAdopt
	takingOver := (adopting || inv.Predecessor != "") && cluster.IsReachable(ctx)
	var installed *operation
	var warnings []engine.Warning
	if takingOver { // A plan can do without this, and the apply reports a failure.
		installed, _ = look(ctx, cluster, spec.Release)
		warnings = installed.forgottenValues(spec.Values)
		if installed.Inventory = inv; inv.Move != nil && installed.include(ctx) == nil {
			inv = installed.Inventory
		}
	}
	forecast, err := predict(ctx, cluster, spec, inv)
	if err == nil && forecast.Plan != nil {
		warnings = append(warnings, cluster.CheckIgnores(ctx, forecast.Plan, spec.Ignore)...)
	}
	if err == nil && inv.Owner == "" && cluster.CanPreview(ctx) {
		var taken []engine.Warning
		taken, err = predictTakeover(ctx, cluster, spec.Release)
		warnings = append(warnings, taken...)
	}
	if takingOver && adopting {
		warnings = append(warnings, installed.forgottenObjects(ctx, forecast.Plan)...)
	}
	forecast.Exact = forecast.Exact && !inv.ClusterUnconfirmed() // Its state names no objects to compare with.
	forecast.Warnings = spec.hideSecretsIn(append(forecast.Warnings, warnings...))
	return forecast, spec.hideSecrets(err)
}

func predict(ctx context.Context, cluster *engine.Engine, spec Spec, inv inventory.Inventory) (forecast Forecast, err error) {
	traits, traitsErr := spec.traits()
	crds, crdsErr := spec.crds()
	if err := errors.Join(traitsErr, crdsErr); err != nil {
		return forecast, err
	}
	in, isUpgrade := imagined(imaginedMinor), inv.Owner != ""
	if traits.asksCluster && cluster.IsReachable(ctx) {
		if actual, err := surroundingsOf(ctx, cluster); err == nil {
			in = actual
		}
	}
	guessing := traits.asksCluster && in.lookup == nil
	rendered, err := spec.render(in, crds, isUpgrade)
	if err != nil && traits.asksCluster && mayDependOnCluster(err) {
		return Forecast{Warnings: []engine.Warning{{Summary: engine.WouldFailSummary, Detail: err.Error()}}}, nil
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
	if forecast.Plan, err = spec.plan(rendered.Manifest, crds, inv); err != nil {
		return forecast, err
	}
	forecast.Warnings, err = cluster.Preview(ctx, forecast.Plan)
	return forecast, err
}

// predictTakeover only warns of a release that another resource owns, as a replacement is planned like a create.
func predictTakeover(ctx context.Context, cluster *engine.Engine, r Release) ([]engine.Warning, error) {
	o, _ := look(ctx, cluster, r) // The apply reports a failure.
	owner := o.history.owner()
	if !o.history.exists() || !ownership.IsID(owner) {
		return nil, nil
	}
	if err := cluster.Siblings().PlanTakeover(owner, "the release "+r.String()); err != nil || o.history.isUnfinishedCreate() {
		return nil, err
	}
	return []engine.Warning{{Summary: engine.TakenSummary, Detail: fmt.Sprintf("The release %s has the id %s", r, owner)}}, nil
}

// CheckIgnores warns of paths that match nothing in the installed revision. The engine may be nil.
func CheckIgnores(ctx context.Context, cluster *engine.Engine, spec Spec, inv inventory.Inventory) []engine.Warning {
	if len(spec.Ignore) == 0 || !cluster.CanPreview(ctx) {
		return nil
	}
	// A plan can do without this, so it reports no failure.
	o, err := look(kube.WithPatience(ctx, kube.None), cluster, spec.Release)
	if err != nil || !o.history.exists() {
		return nil
	}
	installed, loadErr := o.store.load(o.history.latest())
	crds, crdsErr := spec.crds()
	if loadErr != nil || crdsErr != nil {
		return nil
	}
	plan, err := spec.partialPlan(installed.Manifest, crds, inv)
	if err != nil {
		return nil
	}
	return cluster.CheckIgnores(ctx, plan, spec.Ignore)
}

func mayDependOnCluster(err error) bool {
	if errors.Is(err, object.ErrLimit) {
		return false
	}
	return !strings.Contains(err.Error(), "values don't meet the specifications") && !strings.HasPrefix(err.Error(), "parse error")
}
