// Package hostlifecycle implements plan, apply, refresh, import and destroy for resources that live on an SSH host.
package hostlifecycle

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
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// hostResource is the plan, apply, refresh and destroy of a resource that lives on a host. All that
// a later run needs is on the host, so a failed apply saves nothing: it is resumed, and never tainted.
type hostResource[M Model[M]] struct {
	config.Data
	name     string
	schema   schema.Schema
	newModel func() M
}

// New returns a resource whose model is a T. The name lacks the provider's prefix, and the schema lacks the shared
// attributes.
func New[T any, M interface {
	*T
	Model[M]
}](name string, s schema.Schema) resource.Resource {
	return &hostResource[M]{name: name, schema: s, newModel: func() M { return new(T) }}
}

const (
	defaultTimeout = 30 * time.Minute
	// RefreshTimeout is the default limit for reading from a host.
	RefreshTimeout = 2 * time.Minute
)

func (l *hostResource[M]) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + l.name
}

func (l *hostResource[M]) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	const long = "A duration such as `90s` or `1h`. Defaults to `30m`."
	resp.Schema = l.schema
	resp.Schema.Attributes = map[string]schema.Attribute{
		"host": attr.RequiredString(attr.HostDescription + " Changing it replaces the resource."),
		"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
			Create: true, Read: true, Update: true, Delete: true,
			CreateDescription: long, UpdateDescription: long, DeleteDescription: long, ReadDescription: "For a refresh. Defaults to `2m`.",
		}),
		"id":    attr.ComputedString("A random id."),
		"drift": schema.ListAttribute{MarkdownDescription: "One line for each thing that a refresh found amiss. Always planned as empty.", Computed: true, ElementType: types.StringType},
	}
	maps.Copy(resp.Schema.Attributes, l.schema.Attributes)
}

func (l *hostResource[M]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	l.Load(req.ProviderData)
}

func (l *hostResource[M]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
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
		if name := config.Shared().Host; !name.IsUnknown() && !name.Equal(prior.Shared().Host) {
			resp.RequiresReplace.Append(path.Root("host"))
			diagnostics.Report(&resp.Diagnostics, "Cannot change the host", planned.PlanHostChange(ctx, l.Hosts, prior))
			return // Terraform plans a replacement in another call.
		}
		if req.Plan.Raw.Equal(req.State.Raw) && !prior.Shared().HasDrifted() && !prior.Shared().IsImported() {
			return
		}
		planned.Shared().ID = prior.Shared().ID
		if prior.Shared().IsImported() {
			planned.Shared().ID = types.StringUnknown()
		}
	}
	planned.Shared().Drift = attr.FromStrings()
	const summary = "Cannot plan the host"
	if !resp.Diagnostics.HasError() && !diagnostics.Report(&resp.Diagnostics, summary, l.Hosts.CheckName("host", config.Shared().Host)) &&
		!diagnostics.Report(&resp.Diagnostics, summary, planned.Plan(ctx, l.Hosts, config, prior)) {
		resp.Diagnostics.Append(resp.Plan.Set(ctx, planned)...)
	}
}

func (l *hostResource[M]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var none M
	planned := l.newModel()
	resp.Diagnostics.Append(req.Plan.Get(ctx, planned)...)
	l.apply(ctx, planned.Shared().Timeouts.Create, planned, none, &resp.State, &resp.Diagnostics)
}

func (l *hostResource[M]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	planned, prior := l.newModel(), l.newModel()
	resp.Diagnostics.Append(req.Plan.Get(ctx, planned)...)
	resp.Diagnostics.Append(req.State.Get(ctx, prior)...)
	l.apply(ctx, planned.Shared().Timeouts.Update, planned, prior, &resp.State, &resp.Diagnostics)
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
func (l *hostResource[M]) on(ctx context.Context, m M, limit timeoutOf, fallback time.Duration, work func(context.Context, *remote.Host) error) error {
	h, err := l.Hosts.Find(m.Shared().Host.ValueString())
	timeout, diags := limit(ctx, fallback)
	if err := errors.Join(err, diagnostics.AsError(diags)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return work(ctx, h)
}

func (l *hostResource[M]) apply(ctx context.Context, limit timeoutOf, planned, prior M, saved *tfsdk.State, diags *diag.Diagnostics) {
	if diags.HasError() {
		return
	}
	err := l.on(ctx, planned, limit, defaultTimeout, func(ctx context.Context, h *remote.Host) error {
		return planned.Apply(ctx, l.Hosts, h, prior, diags)
	})
	if !diagnostics.Report(diags, "Cannot set up the host", err) {
		diags.Append(saved.Set(ctx, planned)...)
	}
}

// ImportState takes a key of the provider's hosts.
func (l *hostResource[M]) ImportState(
	ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse,
) {
	_, err := l.Hosts.Find(req.ID)
	if !diagnostics.Report(&resp.Diagnostics, "Cannot import the host", err) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("host"), req.ID)...)
	}
}

// Read never drops the resource from state: a host that does not answer is an error.
func (l *hostResource[M]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	var drift []string
	err := l.on(ctx, state, state.Shared().Timeouts.Read, RefreshTimeout, func(ctx context.Context, h *remote.Host) (err error) {
		drift, err = state.Refresh(remote.Briefly(ctx), l.Hosts, h, &resp.Diagnostics)
		return err
	})
	if errors.Is(err, remote.ErrUnknown) {
		drift = []string{err.Error() + ". If it is a bare host by then, it is set up anew"}
	} else if !errors.Is(err, remote.ErrGone) && diagnostics.Report(&resp.Diagnostics, "Cannot refresh the host", diagnostics.WithGoneAdvice(err)) {
		return
	}
	state.Shared().Drift = attr.FromStrings(drift...)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

func (l *hostResource[M]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	err := l.on(ctx, state, state.Shared().Timeouts.Delete, defaultTimeout, func(ctx context.Context, h *remote.Host) error {
		return state.Destroy(ctx, l.Hosts, h, &resp.Diagnostics)
	})
	if !errors.Is(err, remote.ErrGone) {
		diagnostics.Report(&resp.Diagnostics, "Cannot let go of the host", diagnostics.WithGoneAdvice(err))
	}
}
