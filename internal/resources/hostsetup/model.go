package hostsetup

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

type model struct {
	hostlifecycle.SharedModel
	Packages   types.List   `tfsdk:"packages"`
	Files      types.List   `tfsdk:"files"`
	Kubernetes types.Object `tfsdk:"kubernetes"`
	Steps      types.List   `tfsdk:"steps"`

	GuardSummary types.Map `tfsdk:"guard_summary"`
}

type fileModel struct {
	Path    types.String `tfsdk:"path"`
	Content types.String `tfsdk:"content"`
	Owner   types.String `tfsdk:"owner"`
	Mode    types.String `tfsdk:"mode"`
	Sudo    types.Bool   `tfsdk:"sudo"`
}

type preparationModel struct {
	Version           string       `tfsdk:"version"`
	PackageRepository types.String `tfsdk:"package_repository"`
	PackageKey        types.String `tfsdk:"package_key"`
	ImageRepository   types.String `tfsdk:"image_repository"`
	ContainerdConfig  types.String `tfsdk:"containerd_config"`
	Registries        map[string]struct {
		Mirrors       []string     `tfsdk:"mirrors"`
		Insecure      types.Bool   `tfsdk:"insecure"`
		CACertificate types.String `tfsdk:"ca_certificate"`
	} `tfsdk:"registries"`
}

func (m *model) setup(ctx context.Context) (host.Setup, error) {
	steps, stepsErr := attr.ReadSteps(ctx, m.Steps)
	files, filesErr := m.files(ctx)
	preparation, preparationErr := m.preparation(ctx)
	return host.Setup{Packages: attr.Strings(m.Packages), Files: files, Kubernetes: preparation, Steps: steps}, errors.Join(stepsErr, filesErr, preparationErr)
}

func (m *model) files(ctx context.Context) (files []host.File, err error) {
	var models []fileModel
	err = diagnostics.AsError(m.Files.ElementsAs(ctx, &models, false))
	seen := map[types.String]bool{}
	for _, f := range models {
		if seen[f.Path] {
			return nil, diagnostics.InArgument("files", fmt.Errorf("%s is listed twice", f.Path))
		}
		seen[f.Path], files = true, append(files, host.File{
			Path: f.Path.ValueString(), Content: f.Content.ValueString(), AsUser: f.Sudo.Equal(types.BoolValue(false)),
			Access: host.Access{Owner: f.Owner.ValueString(), Mode: f.Mode.ValueString()},
		})
	}
	return files, err
}

func (m *model) preparation(ctx context.Context) (*host.Kubernetes, error) {
	var p *preparationModel
	if err := diagnostics.AsError(m.Kubernetes.As(ctx, &p, basetypes.ObjectAsOptions{})); p == nil || err != nil {
		return nil, err
	}
	k := &host.Kubernetes{
		Version: p.Version, PackageRepository: p.PackageRepository.ValueString(), PackageKey: attr.FileText(p.PackageKey),
		ImageRepository: p.ImageRepository.ValueString(), ContainerdConfig: p.ContainerdConfig.ValueString(), Registries: map[string]host.Registry{},
	}
	for name, registry := range p.Registries {
		k.Registries[name] = host.Registry{Mirrors: registry.Mirrors, Insecure: registry.Insecure.ValueBool(), CACertificate: attr.FileText(registry.CACertificate)}
	}
	return k, nil
}
