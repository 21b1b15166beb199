// Package helmtemplate implements the kubewright_helm_template data source.
package helmtemplate

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/chartinput"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

type dataSource struct{ config.Data }

var _ datasource.DataSourceWithConfigure = (*dataSource)(nil)

// New returns the data source.
func New() datasource.DataSource { return &dataSource{} }

func (*dataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_helm_template"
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
	if diagnostics.Report(&resp.Diagnostics, "Cannot render the chart", d.read(ctx, &m)) {
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

func (d *dataSource) read(ctx context.Context, m *model) error {
	offline, offlineErr := m.offline()
	secrets, secretsErr := chartinput.Secrets(ctx, m.SetSensitive)
	if err := errors.Join(offlineErr, secretsErr); err != nil {
		return err
	}
	spec := helm.Spec{Release: m.Release(), Secrets: secrets}
	err := m.Load(ctx, d.Charts, &spec)
	if errors.Is(err, chart.ErrUnknown) {
		return fmt.Errorf("%w. Add depends_on for the resources that the settings come from, "+
			"so that Terraform reads this data source during the apply", err)
	}
	if err != nil {
		return err
	}
	rendered, crds, err := helm.Template(ctx, spec, offline)
	if err != nil {
		return err
	}
	return m.setRendered(rendered, crds)
}
