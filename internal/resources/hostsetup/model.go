package hostsetup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

type model struct {
	hostlifecycle.SharedModel
	Proxy      types.Object `tfsdk:"proxy"`
	Packages   types.List   `tfsdk:"packages"`
	Files      types.List   `tfsdk:"files"`
	Kubernetes types.Object `tfsdk:"kubernetes"`
	Steps      types.List   `tfsdk:"steps"`

	GuardSummary types.Map `tfsdk:"guard_summary"`
}

type proxyModel struct {
	URL     string   `tfsdk:"url"`
	NoProxy []string `tfsdk:"no_proxy"`
}

type fileModel struct {
	Path    types.String `tfsdk:"path"`
	Content types.String `tfsdk:"content"`
	Owner   types.String `tfsdk:"owner"`
	Mode    types.String `tfsdk:"mode"`
	Sudo    types.Bool   `tfsdk:"sudo"`
}

type kubernetesModel struct {
	Version           string                   `tfsdk:"version"`
	PackageRepository types.String             `tfsdk:"package_repository"`
	PackageKey        types.String             `tfsdk:"package_key"`
	ImageRepository   types.String             `tfsdk:"image_repository"`
	ContainerdConfig  types.String             `tfsdk:"containerd_config"`
	FirewallSources   []string                 `tfsdk:"firewall_sources"`
	Registries        map[string]registryModel `tfsdk:"registries"`
}

type registryModel struct {
	Mirrors       []string     `tfsdk:"mirrors"`
	Insecure      types.Bool   `tfsdk:"insecure"`
	CACertificate types.String `tfsdk:"ca_certificate"`
}

func (m *model) setup(ctx context.Context) (host.Setup, error) {
	steps, stepsErr := attr.ReadSteps(ctx, m.Steps)
	files, filesErr := m.files(ctx)
	kubernetes, kubernetesErr := m.kubernetes(ctx)
	proxy, proxyErr := m.proxy(ctx)
	setup := host.Setup{
		Proxy:      proxy,
		Packages:   attr.Strings(m.Packages),
		Files:      files,
		Kubernetes: kubernetes,
		Steps:      steps,
	}
	return setup, errors.Join(stepsErr, filesErr, kubernetesErr, proxyErr)
}

// proxy returns nil if the argument is not set.
func (m *model) proxy(ctx context.Context) (*host.Proxy, error) {
	var p *proxyModel
	err := diagnostics.AsError(m.Proxy.As(ctx, &p, basetypes.ObjectAsOptions{}))
	if p == nil || err != nil {
		return nil, err
	}
	return &host.Proxy{URL: strings.TrimSpace(p.URL), NoProxy: p.NoProxy}, nil
}

func (m *model) files(ctx context.Context) ([]host.File, error) {
	var models []fileModel
	if err := diagnostics.AsError(m.Files.ElementsAs(ctx, &models, false)); err != nil {
		return nil, err
	}
	var files []host.File
	seen := map[types.String]bool{}
	for _, file := range models {
		if seen[file.Path] {
			return nil, diagnostics.InArgument("files", fmt.Errorf("%s is listed twice. Remove one entry", file.Path))
		}
		seen[file.Path] = true
		files = append(files, host.File{
			Path:    file.Path.ValueString(),
			Content: file.Content.ValueString(),
			Access:  host.Access{Owner: file.Owner.ValueString(), Mode: file.Mode.ValueString()},
			AsUser:  file.Sudo.Equal(types.BoolValue(false)),
		})
	}
	return files, nil
}

// kubernetes returns nil if the argument is not set.
func (m *model) kubernetes(ctx context.Context) (*host.Kubernetes, error) {
	var k *kubernetesModel
	err := diagnostics.AsError(m.Kubernetes.As(ctx, &k, basetypes.ObjectAsOptions{}))
	if k == nil || err != nil {
		return nil, err
	}
	registries := map[string]host.Registry{}
	for name, registry := range k.Registries {
		registries[name] = host.Registry{
			Mirrors:       registry.Mirrors,
			Insecure:      registry.Insecure.ValueBool(),
			CACertificate: attr.FileText(registry.CACertificate),
		}
	}
	return &host.Kubernetes{
		Version:           k.Version,
		PackageRepository: k.PackageRepository.ValueString(),
		PackageKey:        attr.FileText(k.PackageKey),
		ImageRepository:   k.ImageRepository.ValueString(),
		ContainerdConfig:  k.ContainerdConfig.ValueString(),
		FirewallSources:   k.FirewallSources,
		Registries:        registries,
	}, nil
}
