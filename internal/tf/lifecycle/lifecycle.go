// Package lifecycle implements Terraform's resource protocol for every Kubernetes resource: plan, apply, refresh,
// destroy, import, list and move. Each resource supplies a Model and a Driver.
package lifecycle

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

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const otherClusterLine = "the cluster is not the one of the last apply"

// Resource implements plan, apply, refresh and destroy for a Kubernetes resource. It enforces Terraform's rules and
// leaves all work on the cluster to its Driver.
type Resource[M Model] struct {
	config.Data
	name     string
	schema   schema.Schema
	newModel func() M
	driver   Driver[M]
}

// New returns a resource whose model is a T. The name lacks the provider's prefix, and the schema lacks the shared
// attributes.
func New[T any, M interface {
	*T
	Model
}](name string, s schema.Schema, d Driver[M]) *Resource[M] {
	return &Resource[M]{name: name, schema: s, newModel: func() M { return new(T) }, driver: d}
}

// ListableResource is a resource that also supports import and `terraform query`.
type ListableResource interface {
	resource.ResourceWithConfigure
	resource.ResourceWithModifyPlan
	resource.ResourceWithImportState
	resource.ResourceWithIdentity
	list.ListResource
}

// Model is a pointer to a struct that embeds SharedModel.
type Model interface {
	Shared() *SharedModel
	// Location returns the arguments whose change replaces the resource, with defaults filled in.
	Location() map[string]types.String
	// Identity returns the parts of its import ID: see identityParts.
	Identity() map[string]types.String
}

// Driver does the work on the cluster for one family of resources: blueprints, typed resources or Helm releases.
type Driver[M Model] interface {
	// Plan sets the computed attributes of the planned model, but for id and drift.
	Plan(ctx context.Context, p PlanRequest[M]) error
	// Apply returns no outcome if there is no state to save. Otherwise it has set the type's own
	// computed attributes in the model that StateAfter names.
	Apply(ctx context.Context, timeout time.Duration, c Change[M]) (*Outcome, error)
	Refresh(ctx context.Context, r Clients, state M, inv inventory.Inventory) (inventory.Inventory, []drift.Finding, error)
	// HandOver leaves the objects to the resource's replacement if its create did not finish, and reports whether it has.
	HandOver(ctx context.Context, r Clients, state M, inv inventory.Inventory) (bool, error)
	Destroy(ctx context.Context, r Clients, state M, inv inventory.Inventory) ([]engine.Warning, error)

	// Find reads what an import ID names, its cluster taken off, and writes nothing.
	Find(ctx context.Context, cluster *engine.Engine, name string) (inventory.Inventory, attr.Arguments, error)
	// MatchImported is given what Find returned, as a change. It may add to the arguments, and its outcome
	// has as applied the objects that they already describe. It has none if it cannot tell.
	MatchImported(ctx context.Context, c Change[M]) (*Outcome, error)
	// List returns names for Find. Only blueprints are given a kind.
	List(ctx context.Context, cluster *engine.Engine, kind string, query kube.Query) ([]string, error)
}

// Clients gives an operation access to the provider's configuration and the resource's cluster.
type Clients struct {
	config.Data
	// Cluster may be nil in a plan.
	Cluster *engine.Engine
}

// Change is one create or update that is being planned or applied.
type Change[M Model] struct {
	Clients
	// Prior is nil for a create.
	Config, Planned, Prior M
	Inventory              inventory.Inventory
	Diags                  *diag.Diagnostics
}

// IsCreate reports whether the resource has no prior state.
func (c Change[M]) IsCreate() bool { return c.Inventory.Owner == "" }

// Metadata implements resource.Resource.
func (l *Resource[M]) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + l.name
	resp.ResourceBehavior.MutableIdentity = true // A blueprint's objects change, and a move does not know its cluster.
}

// Schema implements resource.Resource.
func (l *Resource[M]) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = l.schema
	resp.Schema.Attributes = sharedAttributes(ctx)
	maps.Copy(resp.Schema.Attributes, l.schema.Attributes)
}

// Configure implements resource.ResourceWithConfigure.
func (l *Resource[M]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	l.Load(req.ProviderData)
}

// Read implements resource.Resource.
func (l *Resource[M]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	if !diagnostics.Report(&resp.Diagnostics, "Cannot refresh the objects", diagnostics.WithGoneAdvice(l.refresh(ctx, state, resp.Private, &resp.Diagnostics))) {
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		setIdentity(ctx, resp.Identity, state, &resp.Diagnostics)
	}
}

// refresh never drops the resource from state: a missing object is drift, which the apply repairs.
func (l *Resource[M]) refresh(ctx context.Context, state M, private privateState, diags *diag.Diagnostics) error {
	shared := state.Shared()
	inv, err := shared.inventory(ctx, private)
	if err != nil {
		return err
	}
	cluster, err := l.Clusters.Engine(shared.Cluster)
	switch {
	case l.clusterUnconfirmed(inv):
		return nil
	case errors.Is(err, config.ErrClusterGone):
		shared.Drift = attr.FromStrings()
		return nil
	case errors.Is(err, config.ErrClusterUnknown):
		inv.Unverified = true // It may turn out to be a new, empty cluster.
		return saveInventory(ctx, private, inv)
	case err != nil:
		return err
	}
	if inv.Move != nil {
		inv.Move.ClusterConfirmed = true
	}
	refreshed, findings, refreshErr := l.driver.Refresh(ctx, Clients{l.Data, cluster}, state, inv)
	if refreshErr != nil && !kube.IsRejection(refreshErr) { // Another cluster may well deny us, which is then not the news.
		return refreshErr
	}
	where, err := l.Clusters.Locate(ctx, shared.Cluster, inv)
	if _, switched := errors.AsType[diagnostics.ClusterSwitchError](err); switched || refreshErr == nil {
		refreshErr = err
	}
	if refreshErr != nil {
		return refreshErr
	}
	if where.RecordIfMissing(&refreshed); where.Warning != nil && inv.Cluster != nil {
		findings = slices.Insert(findings, 0, drift.Finding{Problem: otherClusterLine})
	}
	diagnostics.Warn(diags, where.Warnings())
	shared.Drift = driftAttribute(findings)
	refreshed.Drifted = driftedObjects(findings)
	if len(refreshed.Records) > len(inv.Records) { // So that the plan shows what becomes of them.
		summaries := engine.NotAppliedSummaries(refreshed)
		maps.Copy(summaries, attr.StringMap(shared.Objects))
		shared.Objects = attr.FromStringMap(summaries)
	}
	return saveInventory(ctx, private, refreshed)
}

// EngineDriver implements the Driver methods that are the same for all resources except Helm releases.
type EngineDriver[M Model] struct{}

// HandOver implements Driver.
func (EngineDriver[M]) HandOver(ctx context.Context, r Clients, _ M, inv inventory.Inventory) (bool, error) {
	return r.Cluster.HandOver(ctx, inv)
}

func driftAttribute(findings []drift.Finding) types.List {
	lines := make([]string, len(findings))
	for i, finding := range findings {
		lines[i] = finding.String()
	}
	return attr.FromStrings(lines...)
}

func driftedObjects(findings []drift.Finding) (ids []object.ID) {
	for _, finding := range findings {
		if finding.Object != (object.ID{}) {
			ids = append(ids, finding.Object)
		}
	}
	return slices.Compact(ids)
}
