package provider

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

// lifecycle is the plan, apply, refresh and destroy of every Kubernetes resource. It keeps
// Terraform's rules, and leaves the cluster to its driver.
type lifecycle[M model] struct {
	configured
	name     string
	schema   schema.Schema
	newModel func() M
	driver   driver[M]
}

// kubernetesResource is what the framework sees of a lifecycle.
type kubernetesResource interface {
	resource.ResourceWithConfigure
	resource.ResourceWithModifyPlan
	resource.ResourceWithImportState
	resource.ResourceWithIdentity
	list.ListResource
}

// model is a pointer to a struct that embeds sharedModel.
type model interface {
	shared() *sharedModel
	// location returns the arguments whose change replaces the resource, defaults filled in.
	location() map[string]types.String
	// identity returns the parts of its import ID: see identityParts.
	identity() map[string]types.String
}

// driver does the work for one family of resources: blueprints, typed resources or Helm releases.
type driver[M model] interface {
	// Plan sets the computed attributes of the planned model, but for id and drift.
	Plan(ctx context.Context, p planning[M]) error
	// Apply returns no outcome if there is no state to save. Otherwise it has set the type's own
	// computed attributes in the model that stateAfter names.
	Apply(ctx context.Context, timeout time.Duration, c change[M]) (*outcome, error)
	Refresh(ctx context.Context, r reach, state M, inventory engine.Inventory) (_ engine.Inventory, drift []string, _ error)
	// HandOver leaves the objects to the resource's replacement if its create did not finish, and reports whether it has.
	HandOver(ctx context.Context, r reach, state M, inventory engine.Inventory) (bool, error)
	Destroy(ctx context.Context, r reach, state M, inventory engine.Inventory) ([]engine.Warning, error)

	// Find reads what an import ID names, its cluster taken off, and writes nothing.
	Find(ctx context.Context, cluster *engine.Engine, name string) (engine.Inventory, arguments, error)
	// Recognize is given what Find returned, as a change. It may add to the arguments, and its outcome
	// has as applied the objects that they already describe. It has none if it cannot tell.
	Recognize(ctx context.Context, c change[M]) (*outcome, error)
	// List returns names for Find. Only blueprints are given a kind.
	List(ctx context.Context, cluster *engine.Engine, kind string, query kube.Query) ([]string, error)
}

// reach is what an operation can get at.
type reach struct {
	configured
	// cluster may be nil in a plan.
	cluster *engine.Engine
}

// change is one create or update, as it is planned or applied.
type change[M model] struct {
	reach
	// prior is nil for a create.
	config, planned, prior M
	inventory              engine.Inventory
	diags                  *diag.Diagnostics
}

func (c change[M]) isCreate() bool { return c.inventory.Owner == "" }

func (l *lifecycle[M]) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + l.name
	resp.ResourceBehavior.MutableIdentity = true // A blueprint's objects change, and a move does not know its cluster.
}

func (l *lifecycle[M]) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = l.schema
	resp.Schema.Attributes = sharedAttributes(ctx)
	maps.Copy(resp.Schema.Attributes, l.schema.Attributes)
}

func (l *lifecycle[M]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	l.configure(req.ProviderData)
}

func (l *lifecycle[M]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	if !report(&resp.Diagnostics, "Cannot refresh the objects", withGoneAdvice(l.refresh(ctx, state, resp.Private, &resp.Diagnostics))) {
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		setIdentity(ctx, resp.Identity, state, &resp.Diagnostics)
	}
}

// refresh never drops the resource from state: a missing object is drift, which the apply repairs.
func (l *lifecycle[M]) refresh(ctx context.Context, state M, private privateState, diags *diag.Diagnostics) error {
	shared := state.shared()
	inventory, err := shared.inventory(ctx, private)
	if err != nil {
		return err
	}
	cluster, err := l.clusters.engine(shared.Cluster)
	switch {
	case l.isAstray(inventory):
		return nil
	case errors.Is(err, errClusterGone):
		shared.Drift = tfvalue.FromStrings()
		return nil
	case errors.Is(err, errClusterUnknown):
		inventory.Unverified = true // It may turn out to be a new, empty cluster.
		return saveInventory(ctx, private, inventory)
	case err != nil:
		return err
	}
	if inventory.Move != nil {
		inventory.Move.Located = true
	}
	refreshed, drift, refreshErr := l.driver.Refresh(ctx, reach{l.configured, cluster}, state, inventory)
	if refreshErr != nil && !kube.IsRejection(refreshErr) { // Another cluster may well deny us, which is then not the news.
		return refreshErr
	}
	where, err := l.clusters.locate(ctx, shared.Cluster, inventory)
	if _, switched := errors.AsType[switchError](err); switched || refreshErr == nil {
		refreshErr = err
	}
	if refreshErr != nil {
		return refreshErr
	}
	if where.learn(&refreshed); where.warning != nil && inventory.Cluster != nil {
		drift = slices.Insert(drift, 0, otherClusterLine)
	}
	warn(diags, where.warnings())
	shared.Drift = tfvalue.FromStrings(drift...)
	if len(refreshed.Records) > len(inventory.Records) { // So that the plan shows what becomes of them.
		views := notApplied(refreshed)
		maps.Copy(views, tfvalue.StringMap(shared.Objects))
		shared.Objects = tfvalue.FromStringMap(views)
	}
	return saveInventory(ctx, private, refreshed)
}

// engineDriver is what the drivers share whose objects are in no history of Helm's.
type engineDriver[M model] struct{}

func (engineDriver[M]) HandOver(ctx context.Context, r reach, _ M, inventory engine.Inventory) (bool, error) {
	return r.cluster.HandOver(ctx, inventory)
}
