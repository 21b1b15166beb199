// Package hostsetup implements the kubewright_host_setup resource.
package hostsetup

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

// New returns the resource.
func New() resource.Resource {
	return hostlifecycle.New[model]("host_setup", resourceSchema())
}

const versionCheckTimeout = 15 * time.Second

// Plan asks a host that it has set up before whether it is a node, so that no other host is changed
// before the refusal. The apply asks again.
func (m *model) Plan(ctx context.Context, all config.Hosts, _, prior *model) error {
	if attr.IsKnown(m.Files) {
		if _, err := m.files(ctx); err != nil {
			return err
		}
	}
	h, _ := all.Find(m.Host.ValueString())
	if preparation, _ := m.preparation(ctx); preparation != nil && prior != nil && h != nil {
		ctx, cancel := context.WithTimeout(remote.Briefly(ctx), versionCheckTimeout)
		defer cancel()
		if refusal, ok := errors.AsType[*host.VersionError](preparation.CheckVersion(ctx, h)); ok {
			return diagnostics.InArgument("kubernetes", refusal)
		}
	}
	return nil
}

func (*model) PlanHostChange(context.Context, config.Hosts, *model) error { return nil }

func (m *model) Apply(
	ctx context.Context, _ config.Hosts, h *remote.Host, prior *model, _ *diag.Diagnostics,
) error {
	setup, err := m.setup(ctx)
	if err != nil {
		return err
	}
	if m.ID.IsUnknown() {
		m.ID = types.StringValue(ownership.NewID())
	}
	owner := host.Owner{ID: m.ID.ValueString(), IsNew: prior == nil, IsImported: prior != nil && prior.IsImported()}
	if err := setup.Apply(ctx, h, owner); err != nil || prior == nil {
		return err
	}
	return prior.forget(ctx, h, setup)
}

func (m *model) forget(ctx context.Context, h *remote.Host, next host.Setup) error {
	setup, err := m.setup(ctx)
	if err != nil {
		return err
	}
	return setup.Forget(ctx, h, m.ID.ValueString(), next)
}

func (m *model) Refresh(ctx context.Context, _ config.Hosts, h *remote.Host, _ *diag.Diagnostics) ([]string, error) {
	setup, err := m.setup(ctx)
	if err != nil {
		return nil, err
	}
	return setup.Drift(ctx, h)
}

func (m *model) Destroy(ctx context.Context, _ config.Hosts, h *remote.Host, _ *diag.Diagnostics) error {
	return m.forget(ctx, h, host.Setup{})
}
