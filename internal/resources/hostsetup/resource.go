// Package hostsetup implements the kubewright_host_setup resource.
package hostsetup

import (
	"context"
	"errors"
	"time"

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

// Plan implements hostlifecycle.Model.
func (m *model) Plan(ctx context.Context, scope hostlifecycle.Scope, _, prior *model) error {
	if attr.IsKnown(m.Files) {
		if _, err := m.files(ctx); err != nil {
			return err
		}
	}
	if prior == nil {
		return nil // The host may not exist yet.
	}
	return m.checkVersion(ctx, scope.Hosts)
}

// checkVersion rejects a version that a node cannot be upgraded to during the plan, before an apply has changed
// any other host. It ignores unknown values and unreachable hosts, because the apply repeats the check.
func (m *model) checkVersion(ctx context.Context, hosts config.Hosts) error {
	h, _ := hosts.Find(m.Host.ValueString())
	kubernetes, _ := m.kubernetes(ctx)
	if h == nil || kubernetes == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(remote.WithShortConnectTimeout(ctx), versionCheckTimeout)
	defer cancel()
	err := kubernetes.CheckVersion(ctx, h)
	if _, ok := errors.AsType[*host.VersionError](err); ok {
		return diagnostics.InArgument("kubernetes", err)
	}
	return nil
}

// Apply implements hostlifecycle.Model.
func (m *model) Apply(ctx context.Context, scope hostlifecycle.Scope, prior *model) error {
	setup, err := m.setup(ctx)
	if err != nil {
		return err
	}
	if m.ID.IsUnknown() {
		m.ID = types.StringValue(ownership.NewID())
	}
	if prior == nil {
		return setup.Apply(ctx, scope.Host, host.Owner{ID: m.ID.ValueString(), IsNew: true})
	}
	setup.HadProxy = !prior.Proxy.IsNull()
	owner := host.Owner{ID: m.ID.ValueString(), IsImported: prior.IsImported()}
	if err := setup.Apply(ctx, scope.Host, owner); err != nil {
		return err
	}
	return prior.removeRecords(ctx, scope.Host, setup)
}

// Refresh implements hostlifecycle.Model.
func (m *model) Refresh(ctx context.Context, scope hostlifecycle.Scope) ([]string, error) {
	setup, err := m.setup(ctx)
	if err != nil {
		return nil, err
	}
	return setup.Drift(ctx, scope.Host)
}

// Destroy implements hostlifecycle.Model. It removes the files that record which steps without a check have run, and
// undoes nothing.
func (m *model) Destroy(ctx context.Context, scope hostlifecycle.Scope) error {
	return m.removeRecords(ctx, scope.Host, host.Setup{})
}

func (m *model) removeRecords(ctx context.Context, h *remote.Host, next host.Setup) error {
	setup, err := m.setup(ctx)
	if err != nil {
		return err
	}
	return setup.RemoveRecords(ctx, h, m.ID.ValueString(), next)
}
