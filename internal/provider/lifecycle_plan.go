package provider

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

const planSummary = "Cannot plan the objects"

// planning is one call of ModifyPlan. Planned values come from the configuration and the prior
// state alone, as Terraform plans again during apply and both plans must agree. What the cluster
// says goes into diagnostics only.
type planning[M model] struct {
	change[M]
	configKnown, argumentsChanged bool
	// clusterKnown is false while the cluster may yet turn out to be a new, empty one.
	clusterKnown bool
}

func (l *lifecycle[M]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		l.planDestroy(ctx, req, resp)
		return
	}
	l.plan(ctx, req, resp)
	if !req.State.Raw.IsNull() {
		resp.Diagnostics = withDestroyAdvice(resp.Diagnostics)
	}
}

func (l *lifecycle[M]) plan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := planning[M]{
		change:      change[M]{reach: reach{configured: l.configured}, config: l.newModel(), planned: l.newModel(), diags: &resp.Diagnostics},
		configKnown: req.Config.Raw.IsFullyKnown(),
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, p.config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, p.planned)...)
	if !req.State.Raw.IsNull() {
		p.prior = l.newModel()
		resp.Diagnostics.Append(req.State.Get(ctx, p.prior)...)
		var err error
		if p.inventory, err = p.prior.shared().inventory(ctx, req.Private); report(p.diags, planSummary, err) {
			return
		}
		if resp.RequiresReplace, err = p.replacement(ctx); report(p.diags, planSummary, err) || len(resp.RequiresReplace) > 0 {
			if prior, ok := any(p.prior).(disruptive); ok && len(resp.RequiresReplace) > 0 {
				warn(p.diags, []engine.Warning{prior.deletionWarning()})
			}
			return // Terraform plans a replacement in another call, and drops the warnings of that.
		}
		p.planned.shared().ID = p.prior.shared().ID
	}
	if p.diags.HasError() || report(p.diags, planSummary, p.findCluster()) {
		return
	}
	// The framework has made the computed attributes unknown if any argument changed.
	planned := p.planned.shared()
	p.argumentsChanged = planned.Objects.IsUnknown()
	planned.Objects, planned.Drift = types.MapUnknown(types.StringType), tfvalue.FromStrings()
	if report(p.diags, planSummary, l.driver.Plan(ctx, p)) {
		return
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, p.planned)...)
	if p.isCreate() {
		report(p.diags, planSummary, saveSuccessor(ctx, resp.Private, p.planned))
	}
}

// checkIgnores warns of the paths in ignore_fields that match nothing.
func (p *planning[M]) checkIgnores(ctx context.Context, plan *engine.Plan) {
	ignores, _ := p.config.shared().ignores(ctx) // They were read for the plan.
	warn(p.diags, p.cluster.CheckIgnores(ctx, plan, ignores))
}

// hosted is a model that needs a host as well as a cluster.
type hosted interface{ hostName() types.String }

// findCluster leaves the engine nil if there is none to be had yet: a plan can do without.
func (p *planning[M]) findCluster() (err error) {
	if config, ok := any(p.config).(hosted); ok {
		if err := p.hosts.checkName("host", config.hostName()); err != nil {
			return err
		}
	}
	p.cluster, err = p.clusters.engine(p.config.shared().Cluster)
	if _, misnamed := errors.AsType[*engine.ArgumentError](err); misnamed {
		return err
	}
	if errors.Is(err, connection.ErrEmpty) || errors.Is(err, errNoDefault) {
		p.diags.AddWarning("The apply will have no cluster", err.Error())
	}
	p.clusterKnown = !errors.Is(err, errClusterUnknown) && !p.inventory.Unverified
	return nil
}

// isQuiet reports whether only a change in the sources would call for an update.
func (p *planning[M]) isQuiet() bool {
	return !p.argumentsChanged && p.clusterKnown && len(p.prior.shared().Drift.Elements()) == 0
}

// listChanges names the changes that an unknown `objects` hides and the arguments do not show.
func (p *planning[M]) listChanges(plan *engine.Plan, preamble string) {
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
		p.diags.AddWarning("Planned objects", preamble+"\n\n"+strings.Join(lines, "\n"))
	}
}
