package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

func newHostSetupResource() resource.Resource {
	return &hostLifecycle[*hostSetupModel]{name: "host_setup", schema: hostSetupSchema(), newModel: func() *hostSetupModel { return &hostSetupModel{} }}
}

type hostSetupModel struct {
	hostModel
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

func (m *hostSetupModel) setup(ctx context.Context) (host.Setup, error) {
	steps, stepsErr := stepsIn(ctx, m.Steps)
	files, filesErr := m.files(ctx)
	preparation, preparationErr := m.preparation(ctx)
	return host.Setup{Packages: tfvalue.Strings(m.Packages), Files: files, Kubernetes: preparation, Steps: steps}, errors.Join(stepsErr, filesErr, preparationErr)
}

func (m *hostSetupModel) files(ctx context.Context) (files []host.File, err error) {
	var models []fileModel
	err = asError(m.Files.ElementsAs(ctx, &models, false))
	seen := map[types.String]bool{}
	for _, f := range models {
		if seen[f.Path] {
			return nil, inArgument("files", fmt.Errorf("%s is listed twice", f.Path))
		}
		seen[f.Path], files = true, append(files, host.File{
			Path: f.Path.ValueString(), Content: f.Content.ValueString(), AsUser: f.Sudo.Equal(types.BoolValue(false)),
			Access: host.Access{Owner: f.Owner.ValueString(), Mode: f.Mode.ValueString()},
		})
	}
	return files, err
}

func (m *hostSetupModel) preparation(ctx context.Context) (*host.Kubernetes, error) {
	var p *preparationModel
	if err := asError(m.Kubernetes.As(ctx, &p, basetypes.ObjectAsOptions{})); p == nil || err != nil {
		return nil, err
	}
	k := &host.Kubernetes{
		Version: p.Version, PackageRepository: p.PackageRepository.ValueString(), PackageKey: fileText(p.PackageKey),
		ImageRepository: p.ImageRepository.ValueString(), ContainerdConfig: p.ContainerdConfig.ValueString(), Registries: map[string]host.Registry{},
	}
	for name, registry := range p.Registries {
		k.Registries[name] = host.Registry{Mirrors: registry.Mirrors, Insecure: registry.Insecure.ValueBool(), CACertificate: fileText(registry.CACertificate)}
	}
	return k, nil
}

// plan asks a host that it has set up before whether it is a node, so that no other host is changed
// before the refusal. The apply asks again.
func (m *hostSetupModel) plan(ctx context.Context, all hosts, _, prior *hostSetupModel) error {
	if tfvalue.IsKnown(m.Files) {
		if _, err := m.files(ctx); err != nil {
			return err
		}
	}
	h, _ := all.find(m.Host.ValueString())
	if preparation, _ := m.preparation(ctx); preparation != nil && prior != nil && h != nil {
		ctx, cancel := context.WithTimeout(remote.Briefly(ctx), surveyTimeout)
		defer cancel()
		if refusal, ok := errors.AsType[*host.VersionError](preparation.CheckVersion(ctx, h)); ok {
			return inArgument("kubernetes", refusal)
		}
	}
	return nil
}

func (*hostSetupModel) planMove(context.Context, hosts, *hostSetupModel) error { return nil }

func (m *hostSetupModel) apply(
	ctx context.Context, _ hosts, h *remote.Host, prior *hostSetupModel, _ *diag.Diagnostics,
) error {
	setup, err := m.setup(ctx)
	if err != nil {
		return err
	}
	if m.ID.IsUnknown() {
		m.ID = types.StringValue(ownership.NewID())
	}
	owner := host.Owner{ID: m.ID.ValueString(), IsNew: prior == nil, IsImported: prior != nil && prior.isImported()}
	if err := setup.Apply(ctx, h, owner); err != nil || prior == nil {
		return err
	}
	return prior.forget(ctx, h, setup)
}

func (m *hostSetupModel) forget(ctx context.Context, h *remote.Host, next host.Setup) error {
	setup, err := m.setup(ctx)
	if err != nil {
		return err
	}
	return setup.Forget(ctx, h, m.ID.ValueString(), next)
}

func (m *hostSetupModel) refresh(ctx context.Context, _ hosts, h *remote.Host, _ *diag.Diagnostics) ([]string, error) {
	setup, err := m.setup(ctx)
	if err != nil {
		return nil, err
	}
	return setup.Drift(ctx, h)
}

func (m *hostSetupModel) destroy(ctx context.Context, _ hosts, h *remote.Host, _ *diag.Diagnostics) error {
	return m.forget(ctx, h, host.Setup{})
}
