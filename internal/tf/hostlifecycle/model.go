package hostlifecycle

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

// Model is the part of a host resource that differs between resource types. It is implemented by a pointer to
// a struct that embeds SharedModel. The prior model is nil during a create.
type Model[M any] interface {
	Shared() *SharedModel
	// Plan validates and completes the planned model of a create or an update.
	// Its scope has only Hosts and Diagnostics.
	Plan(ctx context.Context, scope Scope, configured, prior M) error
	// Apply changes the host, and sets the computed attributes that are unknown.
	Apply(ctx context.Context, scope Scope, prior M) error
	// Refresh updates the computed attributes, and returns a line for each difference between the host and the model.
	Refresh(ctx context.Context, scope Scope) (drift []string, err error)
	// Destroy runs before the resource is removed from state.
	Destroy(ctx context.Context, scope Scope) error
}

// Scope is the environment of an apply, refresh or destroy.
type Scope struct {
	// Host is the resource's own host.
	Host *remote.Host
	// Hosts are all of the provider's hosts.
	Hosts config.Hosts
	// Timeout is the operation's time limit, and Untimed is its context without that limit. They are for work that
	// first has to wait for its turn.
	Timeout time.Duration
	Untimed context.Context
	// Diagnostics receives warnings.
	Diagnostics *diag.Diagnostics
}

// SharedModel holds the attributes that every host resource has.
type SharedModel struct {
	Host     types.String   `tfsdk:"host"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	ID    types.String `tfsdk:"id"`
	Drift types.List   `tfsdk:"drift"`

	// Observed is JSON that Refresh may set. It is kept in private state, so that both of Terraform's plans and the
	// apply get the same in their prior model.
	Observed []byte `tfsdk:"-"`
}

// Shared implements Model.
func (m *SharedModel) Shared() *SharedModel { return m }

// HasDrifted reports whether the last refresh found drift.
func (m *SharedModel) HasDrifted() bool { return len(m.Drift.Elements()) > 0 }

// IsImported reports whether the resource was imported and has not been applied since. The next apply adopts the
// host under a new ID.
func (m *SharedModel) IsImported() bool { return m.ID.IsNull() }
