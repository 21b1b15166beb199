package provider

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

// planning is one call of ModifyPlan. Planned values come from the configuration and the prior
// state alone, as Terraform plans again during apply and both plans must agree. What the cluster
// says goes into diagnostics only.
type planning struct {
	*lifecycle
	config, planned model
	// prior is nil for a create.
	prior       model
	configKnown bool
	private     privateState
	diags       *diag.Diagnostics
}

func (l *lifecycle) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	p := planning{
		lifecycle: l, config: l.newModel(), planned: l.newModel(),
		configKnown: req.Config.Raw.IsFullyKnown(), private: req.Private, diags: &resp.Diagnostics,
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, p.config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, p.planned)...)
	if !req.State.Raw.IsNull() {
		p.prior = l.newModel()
		resp.Diagnostics.Append(req.State.Get(ctx, p.prior)...)
	}
	if !resp.Diagnostics.HasError() && !report(&resp.Diagnostics, "Cannot plan the objects", p.run(ctx)) {
		resp.Diagnostics.Append(resp.Plan.Set(ctx, p.planned)...)
	}
}

func (p *planning) run(ctx context.Context) (err error) {
	config, planned := p.config.shared(), p.planned.shared()
	var inventory engine.Inventory
	if p.prior != nil {
		if inventory, err = p.prior.shared().inventory(ctx, p.private); err != nil {
			return err
		}
		if !config.Cluster.Equal(p.prior.shared().Cluster) {
			return p.guardMove(inventory) // Terraform plans the replacement in another call.
		}
		planned.ID = p.prior.shared().ID
	}
	cluster, clusterKnown, err := p.cluster()
	if err != nil {
		return err
	}
	// The framework has made the computed attributes unknown if any argument changed.
	argumentsChanged := planned.Objects.IsUnknown()
	planned.Objects, planned.Drift = types.MapUnknown(types.StringType), tfvalue.FromStrings()
	if !p.configKnown {
		return p.planned.planComputed(ctx, nil, nil)
	}

	plan, err := p.newPlan(ctx, p.config, inventory)
	if err != nil {
		return err
	}
	views, known := plan.Views()
	prior := p.prior
	if !clusterKnown || inventory.Unverified {
		known, prior = false, nil
	}
	if known {
		planned.Objects = tfvalue.FromStringMap(views)
		if prior != nil && !argumentsChanged && isSettled(prior, plan, views) {
			return nil
		}
	} else if p.config.hasOutsideSources() {
		p.listChanges(plan)
	}
	warnings, err := cluster.Preview(ctx, plan)
	warn(p.diags, warnings)
	return errors.Join(err, p.planned.planComputed(ctx, plan, prior))
}

func isSettled(prior model, plan *engine.Plan, views map[string]string) bool {
	shared := prior.shared()
	return len(shared.Drift.Elements()) == 0 && maps.Equal(views, tfvalue.StringMap(shared.Objects)) && prior.matchesSources(plan)
}

// cluster returns no engine if there is none to be had yet: a plan can do without.
func (p *planning) cluster() (cluster *engine.Engine, known bool, err error) {
	cluster, err = p.clusters.engine(p.config.shared().Cluster)
	if _, misnamed := errors.AsType[*engine.ArgumentError](err); misnamed {
		return nil, false, err
	}
	if errors.Is(err, connection.ErrEmpty) || errors.Is(err, errNoDefault) {
		p.diags.AddWarning("The apply will have no cluster", err.Error())
	}
	return cluster, !errors.Is(err, errClusterUnknown), nil
}

func (p *planning) guardMove(inventory engine.Inventory) error {
	_, err := p.clusters.engine(p.prior.shared().Cluster)
	if errors.Is(err, errClusterGone) || p.prior.shared().keeps() || p.config.shared().AllowDataLoss.ValueBool() {
		return nil
	}
	return inventory.GuardMove()
}

// listChanges names the changes that an unknown `objects` hides and the arguments do not show.
func (p *planning) listChanges(plan *engine.Plan) {
	added, changed, removed := plan.Changes()
	var lines []string
	for _, change := range []struct {
		verb string
		ids  []object.ID
	}{{"add", added}, {"change", changed}, {"remove", removed}} {
		for _, id := range change.ids {
			lines = append(lines, "  "+change.verb+" "+id.String())
		}
	}
	if len(lines) > 0 {
		p.diags.AddWarning("Planned objects",
			"`objects` is not known until the cluster is, or until it says which custom kinds have namespaces. The apply will:\n\n"+strings.Join(lines, "\n"))
	}
}
