package lifecycle

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const planSummary = "Cannot plan the objects"

// PlanRequest is one call of ModifyPlan. Planned values come only from the configuration and the prior state,
// because Terraform plans again during apply and both plans must agree. Answers from the cluster go only into
// diagnostics.
type PlanRequest[M Model] struct {
	Change[M]
	ConfigKnown, ArgumentsChanged bool
	// ClusterKnown is false while the cluster may yet turn out to be a new, empty one.
	ClusterKnown bool
}

// ModifyPlan implements resource.ResourceWithModifyPlan.
func (l *Resource[M]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		l.planDestroy(ctx, req, resp)
		return
	}
	l.plan(ctx, req, resp)
	if !req.State.Raw.IsNull() {
		resp.Diagnostics = diagnostics.WithDestroyAdvice(resp.Diagnostics)
	}
}

func (l *Resource[M]) plan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := PlanRequest[M]{
		Change:      Change[M]{Clients: Clients{Data: l.Data}, Config: l.newModel(), Planned: l.newModel(), Diags: &resp.Diagnostics},
		ConfigKnown: req.Config.Raw.IsFullyKnown(),
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, p.Config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, p.Planned)...)
	if !req.State.Raw.IsNull() {
		p.Prior = l.newModel()
		resp.Diagnostics.Append(req.State.Get(ctx, p.Prior)...)
		var err error
		if p.Inventory, err = p.Prior.Shared().inventory(ctx, req.Private); diagnostics.Report(p.Diags, planSummary, err) {
			return
		}
		if resp.RequiresReplace, err = p.replacement(ctx); diagnostics.Report(p.Diags, planSummary, err) || len(resp.RequiresReplace) > 0 {
			if prior, ok := any(p.Prior).(WithDeletionWarning); ok && len(resp.RequiresReplace) > 0 {
				diagnostics.Warn(p.Diags, []engine.Warning{prior.DeletionWarning()})
			}
			return // Terraform plans a replacement in another call, and drops the warnings of that.
		}
		p.Planned.Shared().ID = p.Prior.Shared().ID
	}
	if p.Diags.HasError() || diagnostics.Report(p.Diags, planSummary, p.findCluster()) {
		return
	}
	// The framework has made the computed attributes unknown if any argument changed.
	planned := p.Planned.Shared()
	p.ArgumentsChanged = planned.Objects.IsUnknown()
	planned.Objects, planned.Drift = types.MapUnknown(types.StringType), attr.FromStrings()
	if diagnostics.Report(p.Diags, planSummary, l.driver.Plan(ctx, p)) {
		return
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, p.Planned)...)
	if p.IsCreate() {
		diagnostics.Report(p.Diags, planSummary, saveSuccessor(ctx, resp.Private, p.Planned))
	}
}

// CheckIgnores warns about paths in ignore_fields that match nothing.
func (p *PlanRequest[M]) CheckIgnores(ctx context.Context, plan *engine.Plan) {
	ignores, _ := p.Config.Shared().Ignores(ctx) // They were read for the plan.
	diagnostics.Warn(p.Diags, p.Cluster.CheckIgnores(ctx, plan, ignores))
}

// WithHost is a model that needs a host as well as a cluster.
type WithHost interface{ HostName() types.String }

// findCluster leaves the engine nil if there is none to be had yet: a plan can do without.
func (p *PlanRequest[M]) findCluster() (err error) {
	if cfg, ok := any(p.Config).(WithHost); ok {
		if err := p.Hosts.CheckName("host", cfg.HostName()); err != nil {
			return err
		}
	}
	p.Cluster, err = p.Clusters.Engine(p.Config.Shared().Cluster)
	if _, misnamed := errors.AsType[*engine.ArgumentError](err); misnamed {
		return err
	}
	if errors.Is(err, connection.ErrEmpty) || errors.Is(err, config.ErrNoDefaultCluster) {
		p.Diags.AddWarning("The apply will have no cluster", err.Error())
	}
	p.ClusterKnown = !errors.Is(err, config.ErrClusterUnknown) && !p.Inventory.Unverified
	return nil
}

// IsUnchanged reports whether the arguments and the cluster are unchanged, so that only a change in the sources
// would need an update.
func (p *PlanRequest[M]) IsUnchanged() bool {
	return !p.ArgumentsChanged && p.ClusterKnown && len(p.Prior.Shared().Drift.Elements()) == 0
}

// ListChanges adds a warning that lists the changed objects. It is for plans in which `objects` is unknown.
func (p *PlanRequest[M]) ListChanges(plan *engine.Plan, preamble string) {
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
		p.Diags.AddWarning("Planned objects", preamble+"\n\n"+strings.Join(lines, "\n"))
	}
}

// HasDrifted reports whether the apply may have to repair an object. If state shows drift but the inventory
// does not say where, that is true of every object.
func (p *PlanRequest[M]) HasDrifted(id object.ID) bool {
	if p.IsCreate() || len(p.Prior.Shared().Drift.Elements()) == 0 {
		return false
	}
	return p.Inventory.Unfinished || len(p.Inventory.Drifted) == 0 || slices.Contains(p.Inventory.Drifted, id)
}
