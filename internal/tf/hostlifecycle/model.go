package hostlifecycle

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

// Model is a pointer to a struct that embeds SharedModel. The prior model is nil for a create.
type Model[M any] interface {
	Shared() *SharedModel
	// Plan is called on the planned model of a create or an update.
	Plan(ctx context.Context, all config.Hosts, cfg, prior M) error
	// PlanHostChange is called instead if the host changes, which replaces the resource.
	PlanHostChange(ctx context.Context, all config.Hosts, prior M) error
	// Apply sets the computed attributes that are unknown.
	Apply(ctx context.Context, all config.Hosts, h *remote.Host, prior M, diags *diag.Diagnostics) error
	Refresh(ctx context.Context, all config.Hosts, h *remote.Host, diags *diag.Diagnostics) (drift []string, _ error)
	Destroy(ctx context.Context, all config.Hosts, h *remote.Host, diags *diag.Diagnostics) error
}

// SharedModel holds the attributes that every host resource has.
type SharedModel struct {
	Host     types.String   `tfsdk:"host"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	ID    types.String `tfsdk:"id"`
	Drift types.List   `tfsdk:"drift"`
}

// Shared implements Model.
func (m *SharedModel) Shared() *SharedModel { return m }

// HasDrifted reports whether the last refresh found drift.
func (m *SharedModel) HasDrifted() bool { return len(m.Drift.Elements()) > 0 }

// IsImported reports whether the resource was imported and has not been applied since. The next apply adopts the
// host under a new id.
func (m *SharedModel) IsImported() bool { return m.ID.IsNull() }
