// Package lifecycle implements Terraform's resource protocol for every Kubernetes resource: plan, apply, refresh,
// destroy, import, list and move. Each operation has its own file. A resource supplies a Model and a Driver.
package lifecycle

import (
	"context"
	"maps"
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
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

// Resource implements plan, apply, refresh and destroy for a Kubernetes resource. It enforces Terraform's rules and
// leaves all work on the cluster to its Driver.
type Resource[M Model] struct {
	config.Data
	name     string
	schema   schema.Schema
	newModel func() M
	driver   Driver[M]
}

// New returns a resource whose model is a T. It adds the provider's prefix to the name, and the shared attributes
// to the schema.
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
	// Identity returns the parts of the resource's import ID. The keys come from identityParts.
	Identity() map[string]types.String
}

// Driver does the work on the cluster for one family of resources: blueprints, typed resources or Helm releases.
type Driver[M Model] interface {
	// Plan sets the computed attributes of the planned model, except id and drift. It calls PlanRequest.SetChanges
	// unless no object changes.
	Plan(ctx context.Context, p PlanRequest[M]) error
	// Apply returns a nil outcome if there is no state to save. Otherwise it sets the type's own computed attributes
	// in the model that Change.StateAfter returns.
	Apply(ctx context.Context, timeout time.Duration, c Change[M]) (*Outcome, error)
	// Refresh updates the type's own computed attributes in state, and returns the new inventory and the drift.
	// If it finds what a moved block has brought, it confirms the cluster in the inventory's Move.
	Refresh(ctx context.Context, clients Clients, state M, inv inventory.Inventory) (
		inventory.Inventory, []drift.Finding, error)
	// HandOver leaves the objects of an unfinished create for the resource's replacement to resume. It returns false
	// if the create had finished.
	HandOver(ctx context.Context, clients Clients, state M, inv inventory.Inventory) (bool, error)
	// Destroy deletes the objects, or disowns them if the resource keeps them.
	Destroy(ctx context.Context, clients Clients, state M, inv inventory.Inventory) ([]engine.Warning, error)

	// Find returns the inventory and the arguments for an import ID without its cluster prefix. It writes nothing.
	Find(ctx context.Context, cluster *engine.Engine, name string) (inventory.Inventory, attr.Arguments, error)
	// MatchImported compares the arguments from Find with the live objects, and may add arguments. In its outcome,
	// objects that already match count as applied. The outcome is nil if it cannot compare them.
	MatchImported(ctx context.Context, c Change[M]) (*Outcome, error)
	// List returns names that Find accepts. The kind is empty except for blueprints.
	List(ctx context.Context, cluster *engine.Engine, kind string, query kube.ListOptions) ([]string, error)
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
	Config  M
	Planned M
	// Prior is nil for a create.
	Prior M
	// Inventory belongs to the prior state. It is empty for a create.
	Inventory inventory.Inventory
	Diags     *diag.Diagnostics
}

// IsCreate reports whether the resource has no prior state.
func (c Change[M]) IsCreate() bool { return c.Inventory.Owner == "" }

// Metadata implements resource.Resource.
func (r *Resource[M]) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.name
	// The identity can change: a blueprint's identity names its first object, and state from a moved block has no
	// cluster until the first apply.
	resp.ResourceBehavior.MutableIdentity = true
}

// Schema implements resource.Resource.
func (r *Resource[M]) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.schema
	resp.Schema.Attributes = sharedAttributes(ctx)
	maps.Copy(resp.Schema.Attributes, r.schema.Attributes)
}

// Configure implements resource.ResourceWithConfigure.
func (r *Resource[M]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.Load(req.ProviderData)
}

// EngineDriver implements the Driver methods that are the same for all resources except Helm releases.
type EngineDriver[M Model] struct{}

// HandOver implements Driver.
func (EngineDriver[M]) HandOver(ctx context.Context, clients Clients, _ M, inv inventory.Inventory) (bool, error) {
	return clients.Cluster.HandOver(ctx, inv)
}
