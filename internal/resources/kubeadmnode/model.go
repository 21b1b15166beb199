package kubeadmnode

import (
	"context"
	"errors"
	"maps"
	"slices"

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

	ControlPlanesWO types.List `tfsdk:"control_planes_wo"`

	Version     types.String `tfsdk:"version"`
	Upgrade     types.Object `tfsdk:"upgrade"`
	RenewBefore types.String `tfsdk:"renew_certificates_before"`

	CertificatesExpire types.String `tfsdk:"certificates_expire"`
	DisruptedVMs       types.List   `tfsdk:"disrupted_vms"`
	KubernetesVersion  types.String `tfsdk:"kubernetes_version"`
	MachineID          types.String `tfsdk:"machine_id"`
	CACertHash         types.String `tfsdk:"ca_cert_hash"`
}

type initModel struct {
	PodCIDR         types.String `tfsdk:"pod_cidr"`
	ServiceCIDR     types.String `tfsdk:"service_cidr"`
	Endpoint        types.String `tfsdk:"control_plane_endpoint"`
	VirtualIP       types.String `tfsdk:"virtual_ip"`
	RestoreFrom     types.String `tfsdk:"restore_from"`
	CertSANs        types.List   `tfsdk:"cert_sans"`
	ImageRepository types.String `tfsdk:"image_repository"`
}

type joinModel struct {
	Host         types.String `tfsdk:"control_plane_host"`
	ControlPlane types.Bool   `tfsdk:"control_plane"`
}

// join returns the zero value if the argument is null or unknown.
func (m *model) join(ctx context.Context) joinModel {
	var join joinModel
	_ = m.Join.As(ctx, &join, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true})
	return join
}

func (m *model) resetsOnDestroy() bool { return m.OnDestroy.ValueString() == "reset" }

func (m *model) identity() kubeadm.Identity {
	return kubeadm.Identity{
		OwnerID:    m.ID.ValueString(),
		MachineID:  m.MachineID.ValueString(),
		CACertHash: m.CACertHash.ValueString(),
		NodeName:   m.NodeName.ValueString(),
	}
}

func (m *model) settings(ctx context.Context) (kubeadm.Settings, error) {
	var init *initModel
	initErr := diagnostics.AsError(m.Init.As(ctx, &init, basetypes.ObjectAsOptions{}))
	taints, taintsErr := attr.ReadTaints(ctx, m.Taints)
	documents, configErr := kubeadm.ParseConfig(m.Config.ValueString())
	settings := kubeadm.Settings{
		IsControlPlane: init != nil || m.join(ctx).ControlPlane.ValueBool(),
		Name:           m.NodeName.ValueString(),
		IP:             m.NodeIP.ValueString(),
		Taints:         taints,
		Config:         documents,
	}
	if init != nil {
		settings.Init = &kubeadm.Init{
			PodCIDR:         init.PodCIDR.ValueString(),
			ServiceCIDR:     init.ServiceCIDR.ValueString(),
			Endpoint:        init.Endpoint.ValueString(),
			VirtualIP:       init.VirtualIP.ValueString(),
			RestoreFrom:     init.RestoreFrom.ValueString(),
			ImageRepository: init.ImageRepository.ValueString(),
			CertSANs:        attr.Strings(init.CertSANs),
		}
	}
	return settings, errors.Join(initErr, taintsErr, diagnostics.InArgument("config", configErr))
}

// node returns the node with its settings and its control plane.
func (m *model) node(ctx context.Context, scope hostlifecycle.Scope) (kubeadm.Node, error) {
	settings, err := m.settings(ctx)
	if err != nil {
		return kubeadm.Node{}, err
	}
	node := newNode(scope, settings)
	if settings.Init != nil {
		node.ControlPlane = scope.Host
		return node, nil
	}
	node.ControlPlane, err = scope.Hosts.Find(m.join(ctx).Host.ValueString())
	if errors.Is(err, remote.ErrGone) {
		return node, nil // An existing node rarely needs its control plane.
	}
	return node, diagnostics.InArgument("join", err)
}

// newNode returns a node without a control plane, which is enough to refresh or disown it.
func newNode(scope hostlifecycle.Scope, settings kubeadm.Settings) kubeadm.Node {
	return kubeadm.Node{
		Host:     scope.Host,
		Others:   usableHostsExcept(scope.Hosts, scope.Host.Name),
		Warn:     warnAbout(scope, scope.Host.Name),
		Settings: settings,
	}
}

// warnAbout names the host in the summary, because Terraform shows only one of several warnings with the same summary.
func warnAbout(scope hostlifecycle.Scope, hostName string) func(message string) {
	return func(message string) {
		scope.Diagnostics.AddWarning("The node on "+hostName+" needs attention", message)
	}
}

// usableHostsExcept returns the hosts that are not excluded, marked as gone, invalid or unknown.
func usableHostsExcept(hosts config.Hosts, excluded ...string) []*remote.Host {
	var usable []*remote.Host
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		h, err := hosts.Find(name)
		if err == nil && !slices.Contains(excluded, name) {
			usable = append(usable, h)
		}
	}
	return usable
}
