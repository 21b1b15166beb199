package lifecycle

import (
	"context"
	"errors"
	"slices"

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
	// ConfigKnown is true if no argument contains an unknown value.
	ConfigKnown bool
	// ArgumentsChanged is true for a create, and if any argument differs from the prior state.
	ArgumentsChanged bool
	// ClusterKnown is false if the cluster's settings are unknown, or if the last refresh found them unknown or
	// found the control planes wiped. The cluster may then turn out to be new and empty.
	ClusterKnown bool
}

// ModifyPlan implements resource.ResourceWithModifyPlan.
func (r *Resource[M]) ModifyPlan(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	diags := &resp.Diagnostics
	switch {
	case req.Plan.Raw.IsNull():
		diagnostics.Report(diags, planSummary, r.planDestroy(ctx, req, diags))
	case req.State.Raw.IsNull():
		diagnostics.Report(diags, planSummary, r.planCreate(ctx, req, resp))
	default:
		diagnostics.Report(diags, planSummary, r.planUpdate(ctx, req, resp))
		resp.Diagnostics = diagnostics.WithDestroyAdvice(resp.Diagnostics)
	}
}

func (r *Resource[M]) planCreate(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) error {
	c := r.readChange(ctx, req.Config, req.Plan, &resp.Diagnostics)
	if c.Diags.HasError() {
		return nil
	}
	if err := r.planObjects(ctx, c, req.Config.Raw.IsFullyKnown()); err != nil {
		return err
	}
	c.Diags.Append(resp.Plan.Set(ctx, c.Planned)...)
	return saveSuccessor(ctx, resp.Private, c.Planned)
}

func (r *Resource[M]) planUpdate(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) error {
	c := r.readChange(ctx, req.Config, req.Plan, &resp.Diagnostics)
	err := r.readPrior(ctx, &c, req.State, req.Private)
	if err != nil || c.Diags.HasError() {
		return err
	}
	resp.RequiresReplace, err = c.requiresReplace(ctx)
	if len(resp.RequiresReplace) > 0 {
		// Terraform plans the replacement in a second call, and drops that call's warnings.
		warnAboutDeletion(c.Diags, c.Prior)
		return err
	}
	if err != nil {
		return err
	}
	c.Planned.Shared().ID = c.Prior.Shared().ID
	if err := r.planObjects(ctx, c, req.Config.Raw.IsFullyKnown()); err != nil {
		return err
	}
	c.Diags.Append(resp.Plan.Set(ctx, c.Planned)...)
	return nil
}

// planObjects sets the computed attributes of the planned model.
func (r *Resource[M]) planObjects(ctx context.Context, c Change[M], configKnown bool) error {
	planned := c.Planned.Shared()
	p := PlanRequest[M]{
		Change:      c,
		ConfigKnown: configKnown,
		// The framework has set the computed attributes to unknown if any argument changed.
		ArgumentsChanged: planned.Objects.IsUnknown(),
	}
	if err := p.findCluster(); err != nil {
		return err
	}
	planned.Objects = types.MapUnknown(types.StringType)
	planned.Drift = attr.FromStrings()
	planned.Changes = p.changesBefore()
	if !configKnown || (!p.ClusterKnown && !p.IsCreate()) {
		planned.Changes = p.unknownChanges()
	}
	if p.startsRemovingUndeclared() {
		ignores, _ := p.Config.Shared().Ignores(ctx) // The driver reports any error.
		diagnostics.Warn(p.Diags, p.Cluster.PreviewUndeclared(ctx, p.Inventory, ignores))
	}
	return r.driver.Plan(ctx, p)
}

// WithHost is a model that needs a host as well as a cluster.
type WithHost interface{ HostName() types.String }

// findCluster sets Cluster and ClusterKnown. It fails only if the configuration names a cluster or a host that the
// provider block lacks. In other cases Cluster may stay nil, because a plan works without a cluster.
func (p *PlanRequest[M]) findCluster() (err error) {
	if m, ok := any(p.Config).(WithHost); ok {
		if err := p.Hosts.CheckName("host", m.HostName()); err != nil {
			return err
		}
	}
	p.Cluster, err = p.Clusters.Engine(p.Config.Shared().Cluster)
	if _, ok := errors.AsType[*engine.ArgumentError](err); ok {
		return err
	}
	if errors.Is(err, connection.ErrEmpty) || errors.Is(err, config.ErrNoDefaultCluster) {
		p.Diags.AddWarning("The apply will have no cluster", err.Error())
	}
	p.ClusterKnown = !errors.Is(err, config.ErrClusterUnknown) && !p.Inventory.Unverified
	return nil
}

// CheckObjects warns about paths in ignore_fields that match nothing, and about objects that an earlier version of the
// provider left different from their manifests.
func (p *PlanRequest[M]) CheckObjects(ctx context.Context, plan *engine.Plan) {
	ignores, _ := p.Config.Shared().Ignores(ctx) // Building the plan has reported any error.
	diagnostics.Warn(p.Diags, p.Cluster.CheckIgnores(ctx, plan, ignores))
	diagnostics.Warn(p.Diags, p.Cluster.CheckOutdated(ctx, plan))
}

// IsUnchanged reports whether the arguments and the cluster are unchanged and there is no drift. Only a change in the
// sources, such as files or a chart, would then need an update.
func (p *PlanRequest[M]) IsUnchanged() bool {
	return !p.ArgumentsChanged && p.ClusterKnown && len(p.Prior.Shared().Drift.Elements()) == 0
}

// HasDrifted reports whether the apply may have to repair an object. If state shows drift but the inventory does not
// list the drifted objects, it returns true for every object.
func (p *PlanRequest[M]) HasDrifted(id object.ID) bool {
	if p.IsCreate() || len(p.Prior.Shared().Drift.Elements()) == 0 {
		return false
	}
	return p.Inventory.Unfinished || len(p.Inventory.Drifted) == 0 || slices.Contains(p.Inventory.Drifted, id)
}
