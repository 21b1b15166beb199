// Package sshhost implements the kubewright_ssh_host data source.
package sshhost

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

type dataSource struct{ config.Data }

var _ datasource.DataSourceWithConfigure = (*dataSource)(nil)

// New returns the data source.
func New() datasource.DataSource { return &dataSource{} }

func (*dataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_ssh_host"
}

func (d *dataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.Load(req.ProviderData)
}

func (d *dataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var m model
	resp.Diagnostics.Append(req.Config.Get(ctx, &m)...)
	if resp.Diagnostics.HasError() {
		return
	}
	err := d.read(ctx, &m, &resp.Diagnostics)
	if diagnostics.Report(&resp.Diagnostics, "Cannot read the host", err) {
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

func (d *dataSource) read(ctx context.Context, m *model, warnings *diag.Diagnostics) error {
	h, hostErr := d.Hosts.Find(m.Host.ValueString())
	if errors.Is(hostErr, remote.ErrUnknown) {
		return fmt.Errorf("%w. Add depends_on for the resources that the settings come from, "+
			"so that Terraform reads this data source during the apply", hostErr)
	}
	steps, stepsErr := attr.ReadSteps(ctx, m.Steps)
	timeout, diags := m.Timeouts.Read(ctx, attr.DefaultTimeout)
	if err := errors.Join(diagnostics.InArgument("host", hostErr), stepsErr, diagnostics.AsError(diags)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	facts, err := host.Inspect(ctx, h)
	if err != nil {
		return err
	}
	unmet := m.Require.requirements().Unmet(facts)
	if len(unmet) > 0 {
		return fmt.Errorf("%s does not meet these requirements. Change the host, or the require argument:\n\n  %s",
			h.Name, strings.Join(unmet, "\n  "))
	}
	m.setFacts(facts)
	version, err := facts.NodeMinorVersion(ctx, h)
	switch {
	case errors.Is(err, host.ErrNodeVersionUnknown):
		warnings.AddWarning("kubernetes_version is null", err.Error())
	case err != nil:
		return err
	case version != "":
		m.KubernetesVersion = &version
	}
	outputs, err := runSteps(ctx, h, steps)
	m.StepOutputs = attr.FromStrings(outputs...)
	return err
}

func runSteps(ctx context.Context, h *remote.Host, steps []host.Step) ([]string, error) {
	outputs := make([]string, len(steps))
	for i, step := range steps {
		output, _, err := step.Apply(ctx, h)
		if err != nil {
			return nil, err
		}
		outputs[i] = strings.TrimRight(output, "\r\n")
	}
	return outputs, nil
}
