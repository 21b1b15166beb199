package provider

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

func newKubeadmNodeResource() resource.Resource {
	return &hostLifecycle[*kubeadmNodeModel]{name: "kubeadm_node", schema: kubeadmNodeSchema(), newModel: func() *kubeadmNodeModel { return &kubeadmNodeModel{} }}
}

type kubeadmNodeModel struct {
	hostModel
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
func (m *kubeadmNodeModel) join(ctx context.Context) (join joinModel) {
	_ = m.Join.As(ctx, &join, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true})
	return join
}

func (m *kubeadmNodeModel) settings(ctx context.Context) (kubeadm.Settings, error) {
	var init *initModel
	initErr := asError(m.Init.As(ctx, &init, basetypes.ObjectAsOptions{}))
	taints, taintsErr := taintsIn(ctx, m.Taints)
	config, configErr := kubeadm.ParseConfig(m.Config.ValueString())
	settings := kubeadm.Settings{
		IsControlPlane: init != nil || m.join(ctx).ControlPlane.ValueBool(), Name: m.NodeName.ValueString(), IP: m.NodeIP.ValueString(), Taints: taints, Config: config,
	}
	if init != nil {
		settings.Init = &kubeadm.Init{
			PodCIDR: init.PodCIDR.ValueString(), ServiceCIDR: init.ServiceCIDR.ValueString(), Endpoint: init.Endpoint.ValueString(),
			ImageRepository: init.ImageRepository.ValueString(), CertSANs: tfvalue.Strings(init.CertSANs),
		}
	}
	return settings, errors.Join(initErr, taintsErr, inArgument("config", configErr))
}

// hostsExcept leaves out those that cannot be used too, such as the ones that are gone.
func hostsExcept(all hosts, names ...string) (others []*remote.Host) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		h, err := all.find(name)
		if err == nil && !slices.Contains(names, name) {
			others = append(others, h)
		}
	}
	return others
}

// nodeOn returns a node without its settings.
func nodeOn(all hosts, h *remote.Host, diags *diag.Diagnostics) kubeadm.Node {
	return kubeadm.Node{Host: h, ControlPlane: h, Others: hostsExcept(all, h.Name), Warn: func(warning string) {
		diags.AddWarning("The node on "+h.Name+" needs attention", warning) // Terraform folds equal summaries.
	}}
}

func (m *kubeadmNodeModel) node(
	ctx context.Context, all hosts, h *remote.Host, diags *diag.Diagnostics,
) (node kubeadm.Node, err error) {
	node = nodeOn(all, h, diags)
	if node.Settings, err = m.settings(ctx); err != nil || node.Init != nil {
		return node, err
	}
	if node.ControlPlane, err = all.find(m.join(ctx).Host.ValueString()); errors.Is(err, remote.ErrGone) {
		return node, nil
	}
	return node, inArgument("join", err)
}

func (m *kubeadmNodeModel) identity() kubeadm.Identity {
	return kubeadm.Identity{Owner: m.ID.ValueString(), Machine: m.MachineID.ValueString(), Cluster: m.CACertHash.ValueString(), Name: m.NodeName.ValueString()}
}

func (m *kubeadmNodeModel) apply(
	ctx context.Context, all hosts, h *remote.Host, prior *kubeadmNodeModel, diags *diag.Diagnostics,
) error {
	node, err := m.node(ctx, all, h, diags)
	var known kubeadm.Known
	if prior != nil && err == nil {
		known = kubeadm.Known{Identity: prior.identity(), Intact: !prior.hasDrifted(), Imported: prior.isImported()}
		known.Taints, err = taintsIn(ctx, prior.Taints)
	}
	if err != nil {
		return err
	}
	found, err := node.Apply(ctx, known)
	for attribute, value := range map[*types.String]string{
		&m.ID: found.Owner, &m.NodeName: found.Name, &m.KubernetesVersion: found.Version, &m.MachineID: found.Machine, &m.CACertHash: found.Cluster,
	} {
		observe(observer{}, attribute, types.StringValue(value))
	}
	return err
}

// refresh makes the version null while the host is not that node.
func (m *kubeadmNodeModel) refresh(
	ctx context.Context, all hosts, h *remote.Host, diags *diag.Diagnostics,
) (_ []string, err error) {
	node := nodeOn(all, h, diags)
	node.Settings, err = m.settings(ctx)
	if err != nil {
		return nil, err
	}
	if m.isImported() && m.MachineID.IsNull() {
		identity, err := kubeadm.Identify(ctx, h)
		if err != nil {
			return nil, err
		}
		m.MachineID = types.StringValue(identity.Machine)
		m.CACertHash = types.StringValue(identity.Cluster)
		m.NodeName = types.StringValue(identity.Name)
	}
	found, drift, err := node.Drift(ctx, m.identity())
	if m.KubernetesVersion = types.StringPointerValue(orNull(found.Version)); found.Name != "" {
		m.NodeName = types.StringValue(found.Name)
	}
	return drift, err
}

func (m *kubeadmNodeModel) destroy(ctx context.Context, all hosts, h *remote.Host, diags *diag.Diagnostics) error {
	if m.OnDestroy.ValueString() != "reset" {
		nodeOn(all, h, diags).Release(ctx, m.identity())
		return nil
	}
	node, err := m.node(ctx, all, h, diags)
	if err != nil {
		return err
	}
	return node.Reset(ctx, m.identity())
}
