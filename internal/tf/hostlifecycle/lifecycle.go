// Package hostlifecycle implements plan, apply, refresh, import and destroy for resources that live on an SSH host.
//
// These resources record their progress on the host itself. A failed apply therefore saves nothing to state: the
// resource is never tainted, and the next apply resumes the work.
package hostlifecycle

import (
	"context"
	"errors"
	"time"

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

const (
	defaultTimeout = 30 * time.Minute
	// RefreshTimeout is the default time limit for reading from a host.
	RefreshTimeout = 2 * time.Minute
)

type hostResource[M Model[M]] struct {
	config.Data
	name     string
	schema   schema.Schema
	newModel func() M
}

// New returns a resource whose model is a T. The name is given without the provider's prefix, and the schema
// without the attributes of SharedModel.
func New[T any, M interface {
	*T
	Model[M]
}](name string, s schema.Schema) resource.Resource {
	return &hostResource[M]{name: name, schema: s, newModel: func() M { return new(T) }}
}

func (r *hostResource[M]) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.name
}

func (r *hostResource[M]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.Load(req.ProviderData)
}

// source is a configuration, a plan or a state.
type source interface {
	Get(ctx context.Context, target any) diag.Diagnostics
}

func (r *hostResource[M]) decode(ctx context.Context, from source, diags *diag.Diagnostics) M {
	model := r.newModel()
	diags.Append(from.Get(ctx, model)...)
	return model
}

// observedKey is the key in private state that holds SharedModel.Observed.
const observedKey = "observed"

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
}

func (r *hostResource[M]) decodePrior(
	ctx context.Context, from source, private privateState, diags *diag.Diagnostics,
) M {
	model := r.decode(ctx, from, diags)
	observed, keyDiags := private.GetKey(ctx, observedKey)
	diags.Append(keyDiags...)
	model.Shared().Observed = observed
	return model
}

// withScope calls an operation with a model's host and a timeout.
func (r *hostResource[M]) withScope(
	ctx context.Context, model M, timeout time.Duration, diags *diag.Diagnostics,
	operation func(context.Context, Scope) error,
) error {
	h, err := r.Hosts.Find(model.Shared().Host.ValueString())
	if err != nil {
		return err
	}
	scope := Scope{Host: h, Hosts: r.Hosts, Timeout: timeout, Untimed: ctx, Diagnostics: diags}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return operation(ctx, scope)
}

func (r *hostResource[M]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var noPrior M
	planned := r.decode(ctx, req.Plan, &resp.Diagnostics)
	timeout, diags := planned.Shared().Timeouts.Create(ctx, defaultTimeout)
	resp.Diagnostics.Append(diags...)
	r.apply(ctx, timeout, planned, noPrior, &resp.State, &resp.Diagnostics)
}

func (r *hostResource[M]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	planned := r.decode(ctx, req.Plan, &resp.Diagnostics)
	prior := r.decodePrior(ctx, req.State, req.Private, &resp.Diagnostics)
	timeout, diags := planned.Shared().Timeouts.Update(ctx, defaultTimeout)
	resp.Diagnostics.Append(diags...)
	r.apply(ctx, timeout, planned, prior, &resp.State, &resp.Diagnostics)
	if resp.Diagnostics.HasError() && r.schema.Attributes["on_destroy"] != nil {
		saveSaferOnDestroy(ctx, req.Plan, &resp.State, &resp.Diagnostics)
	}
}

// saveSaferOnDestroy saves a change away from on_destroy = "reset" even though the update failed. The user's next
// command may be a destroy, which reads on_destroy from state.
func saveSaferOnDestroy(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State, diags *diag.Diagnostics) {
	var onDestroy types.String
	diags.Append(plan.GetAttribute(ctx, path.Root("on_destroy"), &onDestroy)...)
	if onDestroy.ValueString() != "reset" {
		diags.Append(state.SetAttribute(ctx, path.Root("on_destroy"), onDestroy)...)
	}
}

func (r *hostResource[M]) apply(
	ctx context.Context, timeout time.Duration, planned, prior M, state *tfsdk.State, diags *diag.Diagnostics,
) {
	if diags.HasError() {
		return
	}
	err := r.withScope(ctx, planned, timeout, diags, func(ctx context.Context, scope Scope) error {
		return planned.Apply(ctx, scope, prior)
	})
	if diagnostics.Report(diags, "Cannot set up the host", err) {
		return
	}
	diags.Append(state.Set(ctx, planned)...)
}

// ImportState takes a key of the provider's hosts as the import ID.
func (r *hostResource[M]) ImportState(
	ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse,
) {
	_, err := r.Hosts.Find(req.ID)
	if diagnostics.Report(&resp.Diagnostics, "Cannot import the host", err) {
		return
	}
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("host"), req.ID)...)
}

// Read never removes the resource from state. An unreachable host is an error, unless it is marked as gone.
func (r *hostResource[M]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := r.decode(ctx, req.State, &resp.Diagnostics)
	timeout, diags := state.Shared().Timeouts.Read(ctx, RefreshTimeout)
	resp.Diagnostics.Append(diags...)
	if resp.Diagnostics.HasError() {
		return
	}
	var drift []string
	err := r.withScope(ctx, state, timeout, &resp.Diagnostics, func(ctx context.Context, scope Scope) (err error) {
		drift, err = state.Refresh(remote.WithShortConnectTimeout(ctx), scope)
		return err
	})
	switch {
	case errors.Is(err, remote.ErrUnknown):
		drift = []string{err.Error() + ". If it turns out to be a new machine, the apply sets it up again"}
	case err != nil && !errors.Is(err, remote.ErrGone):
		diagnostics.Report(&resp.Diagnostics, "Cannot refresh the host", diagnostics.WithGoneAdvice(err))
		return
	}
	state.Shared().Drift = attr.FromStrings(drift...)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, observedKey, state.Shared().Observed)...)
}

// Delete does not connect to a host that is marked as gone.
func (r *hostResource[M]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := r.decode(ctx, req.State, &resp.Diagnostics)
	timeout, diags := state.Shared().Timeouts.Delete(ctx, defaultTimeout)
	resp.Diagnostics.Append(diags...)
	if resp.Diagnostics.HasError() {
		return
	}
	err := r.withScope(ctx, state, timeout, &resp.Diagnostics, plannedDestroy(ctx, state, req, &resp.Diagnostics))
	if errors.Is(err, remote.ErrGone) {
		err = r.forget(ctx, state, timeout, &resp.Diagnostics)
	}
	diagnostics.Report(&resp.Diagnostics, "Cannot destroy the host resource", diagnostics.WithGoneAdvice(err))
}
