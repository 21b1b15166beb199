package kubeadmnode

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

type model struct {
	hostlifecycle.SharedModel
	Init      types.Object `tfsdk:"init"`
	Join      types.Object `tfsdk:"join"`
	NodeName  types.String `tfsdk:"node_name"`
	NodeIP    types.String `tfsdk:"node_ip"`
	Taints    types.List   `tfsdk:"taints"`
	Config    types.String `tfsdk:"config"`
	OnDestroy types.String `tfsdk:"on_destroy"`

	KubernetesVersion types.String `tfsdk:"kubernetes_version"`
	MachineID         types.String `tfsdk:"machine_id"`
	CACertHash        types.String `tfsdk:"ca_cert_hash"`
}

type initModel struct {
	PodCIDR         types.String `tfsdk:"pod_cidr"`
	ServiceCIDR     types.String `tfsdk:"service_cidr"`
	Endpoint        types.String `tfsdk:"control_plane_endpoint"`
	CertSANs        types.List   `tfsdk:"cert_sans"`
	ImageRepository types.String `tfsdk:"image_repository"`
}

type joinModel struct {
	Host         types.String `tfsdk:"control_plane_host"`
	ControlPlane types.Bool   `tfsdk:"control_plane"`
}

// join is the zero value for a node that does not, or while the whole is unknown.
func (m *model) join(ctx context.Context) (join joinModel) {
	_ = m.Join.As(ctx, &join, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true})
	return join
}

func (m *model) settings(ctx context.Context) (kubeadm.Settings, error) {
	var init *initModel
	initErr := diagnostics.AsError(m.Init.As(ctx, &init, basetypes.ObjectAsOptions{}))
	taints, taintsErr := attr.ReadTaints(ctx, m.Taints)
	config, configErr := kubeadm.ParseConfig(m.Config.ValueString())
	settings := kubeadm.Settings{
		IsControlPlane: init != nil || m.join(ctx).ControlPlane.ValueBool(), Name: m.NodeName.ValueString(), IP: m.NodeIP.ValueString(), Taints: taints, Config: config,
	}
	if init != nil {
		settings.Init = &kubeadm.Init{
			PodCIDR: init.PodCIDR.ValueString(), ServiceCIDR: init.ServiceCIDR.ValueString(), Endpoint: init.Endpoint.ValueString(),
			ImageRepository: init.ImageRepository.ValueString(), CertSANs: attr.Strings(init.CertSANs),
		}
	}
	return settings, errors.Join(initErr, taintsErr, diagnostics.InArgument("config", configErr))
}

// hostsExcept leaves out those that cannot be used too, such as the ones that are gone.
func hostsExcept(all config.Hosts, names ...string) (others []*remote.Host) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		h, err := all.Find(name)
		if err == nil && !slices.Contains(names, name) {
			others = append(others, h)
		}
	}
	return others
}

// nodeOn returns a node without its settings.
func nodeOn(all config.Hosts, h *remote.Host, diags *diag.Diagnostics) kubeadm.Node {
	return kubeadm.Node{Host: h, ControlPlane: h, Others: hostsExcept(all, h.Name), Warn: func(warning string) {
		diags.AddWarning("The node on "+h.Name+" needs attention", warning) // Terraform folds equal summaries.
	}}
}

func (m *model) node(
	ctx context.Context, all config.Hosts, h *remote.Host, diags *diag.Diagnostics,
) (node kubeadm.Node, err error) {
	node = nodeOn(all, h, diags)
	if node.Settings, err = m.settings(ctx); err != nil || node.Init != nil {
		return node, err
	}
	if node.ControlPlane, err = all.Find(m.join(ctx).Host.ValueString()); errors.Is(err, remote.ErrGone) {
		return node, nil
	}
	return node, diagnostics.InArgument("join", err)
}

func (m *model) identity() kubeadm.Identity {
	return kubeadm.Identity{Owner: m.ID.ValueString(), Machine: m.MachineID.ValueString(), Cluster: m.CACertHash.ValueString(), Name: m.NodeName.ValueString()}
}
