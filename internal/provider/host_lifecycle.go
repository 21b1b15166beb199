package provider

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

// hostLifecycle is the plan, apply, refresh and destroy of a resource that lives on a host. All that
// a later run needs is on the host, so a failed apply saves nothing: it is resumed, and never tainted.
type hostLifecycle[M onHost[M]] struct {
	configured
	name     string
	schema   schema.Schema
	newModel func() M
}

// onHost is a pointer to a struct that embeds hostModel. A prior is nil for a create.
type onHost[M any] interface {
	shared() *hostModel
	// plan is called on the planned model of a create or an update.
	plan(ctx context.Context, all hosts, config, prior M) error
	// planMove is called instead if the host changes, which replaces the resource.
	planMove(ctx context.Context, all hosts, prior M) error
	// apply sets the computed attributes that are unknown.
	apply(ctx context.Context, all hosts, h *remote.Host, prior M, diags *diag.Diagnostics) error
	refresh(ctx context.Context, all hosts, h *remote.Host, diags *diag.Diagnostics) (drift []string, _ error)
	destroy(ctx context.Context, all hosts, h *remote.Host, diags *diag.Diagnostics) error
}

type hostModel struct {
	Host     types.String   `tfsdk:"host"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	ID    types.String `tfsdk:"id"`
	Drift types.List   `tfsdk:"drift"`
}

func (m *hostModel) shared() *hostModel { return m }

func (m *hostModel) hasDrifted() bool { return len(m.Drift.Elements()) > 0 }

// isImported holds from an import until the next apply, which takes the host's marks over under a new id.
func (m *hostModel) isImported() bool { return m.ID.IsNull() }

const (
	hostTimeout        = 30 * time.Minute
	hostRefreshTimeout = 2 * time.Minute
)

func (l *hostLifecycle[M]) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + l.name
}

func (l *hostLifecycle[M]) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	const long = "A duration such as `90s` or `1h`. Defaults to `30m`."
	resp.Schema = l.schema
	resp.Schema.Attributes = map[string]schema.Attribute{
		"host": required(hostDescription + " Changing it replaces the resource."),
		"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
			Create: true, Read: true, Update: true, Delete: true,
			CreateDescription: long, UpdateDescription: long, DeleteDescription: long, ReadDescription: "For a refresh. Defaults to `2m`.",
		}),
		"id":    computed("A random id."),
		"drift": schema.ListAttribute{MarkdownDescription: "One line for each thing that a refresh found amiss. Always planned as empty.", Computed: true, ElementType: types.StringType},
	}
	maps.Copy(resp.Schema.Attributes, l.schema.Attributes)
}

func (l *hostLifecycle[M]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	l.configure(req.ProviderData)
}

func (l *hostLifecycle[M]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var prior M
	config, planned := l.newModel(), l.newModel()
	resp.Diagnostics.Append(req.Config.Get(ctx, config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, planned)...)
	if !req.State.Raw.IsNull() {
		prior = l.newModel()
		resp.Diagnostics.Append(req.State.Get(ctx, prior)...)
		// An unknown name must not cost a reset. If it turns out to be another, Terraform stops the apply.
		if name := config.shared().Host; !name.IsUnknown() && !name.Equal(prior.shared().Host) {
			resp.RequiresReplace.Append(path.Root("host"))
			report(&resp.Diagnostics, "Cannot change the host", planned.planMove(ctx, l.hosts, prior))
			return // Terraform plans a replacement in another call.
		}
		if req.Plan.Raw.Equal(req.State.Raw) && !prior.shared().hasDrifted() && !prior.shared().isImported() {
			return
		}
		planned.shared().ID = prior.shared().ID
		if prior.shared().isImported() {
			planned.shared().ID = types.StringUnknown()
		}
	}
	planned.shared().Drift = tfvalue.FromStrings()
	const summary = "Cannot plan the host"
	if !resp.Diagnostics.HasError() && !report(&resp.Diagnostics, summary, l.hosts.checkName("host", config.shared().Host)) &&
		!report(&resp.Diagnostics, summary, planned.plan(ctx, l.hosts, config, prior)) {
		resp.Diagnostics.Append(resp.Plan.Set(ctx, planned)...)
	}
}

func (l *hostLifecycle[M]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var none M
	planned := l.newModel()
	resp.Diagnostics.Append(req.Plan.Get(ctx, planned)...)
	l.apply(ctx, planned.shared().Timeouts.Create, planned, none, &resp.State, &resp.Diagnostics)
}

func (l *hostLifecycle[M]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	planned, prior := l.newModel(), l.newModel()
	resp.Diagnostics.Append(req.Plan.Get(ctx, planned)...)
	resp.Diagnostics.Append(req.State.Get(ctx, prior)...)
	l.apply(ctx, planned.shared().Timeouts.Update, planned, prior, &resp.State, &resp.Diagnostics)
	if resp.Diagnostics.HasError() && l.schema.Attributes["on_destroy"] != nil {
		holdBackReset(ctx, req.Plan, &resp.State, &resp.Diagnostics)
	}
}

// holdBackReset saves a change to keep although the update has failed: a destroy may come next.
func holdBackReset(ctx context.Context, plan tfsdk.Plan, saved *tfsdk.State, diags *diag.Diagnostics) {
	var planned types.String
	if diags.Append(plan.GetAttribute(ctx, path.Root("on_destroy"), &planned)...); planned.ValueString() != "reset" {
		diags.Append(saved.SetAttribute(ctx, path.Root("on_destroy"), planned)...)
	}
}

// timeoutOf is a method of timeouts.Value.
type timeoutOf func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)

// on does work on a model's host, within a timeout.
func (l *hostLifecycle[M]) on(ctx context.Context, m M, limit timeoutOf, fallback time.Duration, work func(context.Context, *remote.Host) error) error {
	h, err := l.hosts.find(m.shared().Host.ValueString())
	timeout, diags := limit(ctx, fallback)
	if err := errors.Join(err, asError(diags)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return work(ctx, h)
}

func (l *hostLifecycle[M]) apply(ctx context.Context, limit timeoutOf, planned, prior M, saved *tfsdk.State, diags *diag.Diagnostics) {
	if diags.HasError() {
		return
	}
	err := l.on(ctx, planned, limit, hostTimeout, func(ctx context.Context, h *remote.Host) error {
		return planned.apply(ctx, l.hosts, h, prior, diags)
	})
	if !report(diags, "Cannot set up the host", err) {
		diags.Append(saved.Set(ctx, planned)...)
	}
}

// ImportState takes a key of the provider's hosts.
func (l *hostLifecycle[M]) ImportState(
	ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse,
) {
	_, err := l.hosts.find(req.ID)
	if !report(&resp.Diagnostics, "Cannot import the host", err) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("host"), req.ID)...)
	}
}

// Read never drops the resource from state: a host that does not answer is an error.
func (l *hostLifecycle[M]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	var drift []string
	err := l.on(ctx, state, state.shared().Timeouts.Read, hostRefreshTimeout, func(ctx context.Context, h *remote.Host) (err error) {
		drift, err = state.refresh(remote.Briefly(ctx), l.hosts, h, &resp.Diagnostics)
		return err
	})
	if errors.Is(err, remote.ErrUnknown) {
		drift = []string{err.Error() + ". If it is a bare host by then, it is set up anew"}
	} else if !errors.Is(err, remote.ErrGone) && report(&resp.Diagnostics, "Cannot refresh the host", withGoneAdvice(err)) {
		return
	}
	state.shared().Drift = tfvalue.FromStrings(drift...)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

func (l *hostLifecycle[M]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	err := l.on(ctx, state, state.shared().Timeouts.Delete, hostTimeout, func(ctx context.Context, h *remote.Host) error {
		return state.destroy(ctx, l.hosts, h, &resp.Diagnostics)
	})
	if !errors.Is(err, remote.ErrGone) {
		report(&resp.Diagnostics, "Cannot let go of the host", withGoneAdvice(err))
	}
}
