// Package chartinput holds the arguments that say how to render a Helm chart. The release resource and the template
// data source share them.
package chartinput

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/postrender"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/patches"
)

// Arguments is embedded in a model.
type Arguments struct {
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`

	Repository       types.String `tfsdk:"repository"`
	Chart            types.String `tfsdk:"chart"`
	Version          types.String `tfsdk:"version"`
	Devel            types.Bool   `tfsdk:"devel"`
	DependencyUpdate types.Bool   `tfsdk:"dependency_update"`
	Verify           types.Bool   `tfsdk:"verify"`
	Keyring          types.String `tfsdk:"keyring"`

	Values       types.List `tfsdk:"values"`
	Set          types.List `tfsdk:"set"`
	SetList      types.List `tfsdk:"set_list"`
	SetSensitive types.List `tfsdk:"set_sensitive"`

	PostRender types.Object `tfsdk:"postrender"`
	Patches    types.List   `tfsdk:"patches"`
}

// Release returns the release's name and namespace.
func (a *Arguments) Release() helm.Release {
	return helm.Release{
		Namespace: cmp.Or(a.Namespace.ValueString(), attr.DefaultNamespace),
		Name:      a.Name.ValueString(),
	}
}

// Reference says where the chart is.
func (a *Arguments) Reference() chart.Reference {
	return chart.Reference{
		Chart:      a.Chart.ValueString(),
		Repository: a.Repository.ValueString(),
		Version:    a.Version.ValueString(),
		Devel:      a.Devel.ValueBool(),
		Vendored:   a.DependencyUpdate.Equal(types.BoolValue(false)),
		Verify:     a.Verify.ValueBool(),
		Keyring:    a.Keyring.ValueString(),
	}
}

// IsPostRendered reports whether anything changes what the chart renders.
func (a *Arguments) IsPostRendered() bool {
	return a.programPath() != "" || len(a.Patches.Elements()) > 0
}

// programPath returns "" if there is no post-renderer.
func (a *Arguments) programPath() string {
	return attr.StringField(a.PostRender, "binary_path").ValueString()
}

// Load adds the values, the post-rendering steps and the chart to a spec. The arguments must be fully known.
func (a *Arguments) Load(ctx context.Context, charts *chart.Source, spec *helm.Spec) (err error) {
	if spec.Values, err = a.values(ctx); err != nil {
		return err
	}
	if spec.PostRender.Patches, err = patches.Read(ctx, a.Patches); err != nil {
		return err
	}
	if a.programPath() != "" {
		spec.PostRender.Program = &postrender.Program{
			Path: a.programPath(),
			Args: attr.Strings(a.PostRender.Attributes()["args"].(types.List)),
		}
	}
	if spec.Chart, err = charts.Get(ctx, a.Reference()); err != nil {
		return fmt.Errorf("cannot get the chart %w", err)
	}
	return nil
}
