package provider

import (
	"context"
	"errors"
	"fmt"
	"reflect"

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

func (m *kubeadmNodeModel) node(ctx context.Context, all hosts, h *remote.Host) (node kubeadm.Node, err error) {
	node = kubeadm.Node{Host: h, ControlPlane: h}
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

func (m *kubeadmNodeModel) plan(ctx context.Context, all hosts, config, prior *kubeadmNodeModel) error {
	leader := m.join(ctx).Host
	if leader.Equal(m.Host) && !leader.IsUnknown() {
		return inArgument("join", errors.New("control_plane_host must be another host than this one"))
	}
	if err := all.checkName("join", leader); err != nil || prior == nil {
		return err
	}
	m.KubernetesVersion, m.MachineID, m.CACertHash = prior.KubernetesVersion, prior.MachineID, prior.CACertHash
	if config.NodeName.IsNull() {
		m.NodeName = prior.NodeName
	}
	if prior.hasDrifted() { // It may be a bare host again.
		m.KubernetesVersion, m.MachineID, m.CACertHash = types.StringUnknown(), types.StringUnknown(), types.StringUnknown()
		if config.NodeName.IsNull() && prior.KubernetesVersion.IsNull() {
			m.NodeName = types.StringUnknown()
		}
	}
	if prior.KubernetesVersion.IsNull() {
		return nil
	}
	return m.checkUnchanged(ctx, prior)
}

// checkUnchanged leaves an unknown value to the plan that Terraform makes during the apply.
func (m *kubeadmNodeModel) checkUnchanged(ctx context.Context, prior *kubeadmNodeModel) error {
	known := kubeadmNodeModel{
		Init: tfvalue.KnownOr(m.Init, prior.Init), Join: tfvalue.KnownOr(m.Join, prior.Join), NodeName: tfvalue.KnownOr(m.NodeName, prior.NodeName),
		NodeIP: tfvalue.KnownOr(m.NodeIP, prior.NodeIP), Config: tfvalue.KnownOr(m.Config, prior.Config), Taints: prior.Taints,
	}
	before, beforeErr := prior.settings(ctx)
	after, afterErr := known.settings(ctx)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	const advice = "To change the cluster, use kubeadm on the hosts, and then `terraform state rm` this resource: the next apply recognises the node. " +
		`To rebuild the node instead, undo this edit and destroy it with on_destroy = "reset"`
	if before.Config.Version() != after.Config.Version() {
		return inArgument("config", errors.New("a changed version of Kubernetes takes `kubeadm upgrade`, which this resource does not run. "+advice))
	}
	for _, fixed := range []struct {
		argument      string
		before, after any
	}{
		{"init", before.Init, after.Init}, {"join", before.IsControlPlane, after.IsControlPlane}, {"node_name", before.Name, after.Name},
		{"node_ip", before.IP, after.IP}, {"config", before.Config, after.Config},
	} {
		if !reflect.DeepEqual(fixed.before, fixed.after) {
			return inArgument(fixed.argument, fmt.Errorf("kubeadm reads this only when it sets up %s, so the edit would have no effect. %s", m.Host.ValueString(), advice))
		}
	}
	return nil
}

func (m *kubeadmNodeModel) apply(ctx context.Context, all hosts, h *remote.Host, prior *kubeadmNodeModel) error {
	node, err := m.node(ctx, all, h)
	var known kubeadm.Known
	if prior != nil && err == nil {
		known.Identity, known.Intact = prior.identity(), !prior.hasDrifted()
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
func (m *kubeadmNodeModel) refresh(ctx context.Context, h *remote.Host) ([]string, error) {
	settings, err := m.settings(ctx)
	if err != nil {
		return nil, err
	}
	found, drift, err := kubeadm.Node{Host: h, Settings: settings}.Drift(ctx, m.identity())
	if m.KubernetesVersion = types.StringPointerValue(orNull(found.Version)); found.Name != "" {
		m.NodeName = types.StringValue(found.Name)
	}
	return drift, err
}

func (m *kubeadmNodeModel) destroy(ctx context.Context, all hosts, h *remote.Host, diags *diag.Diagnostics) error {
	if m.OnDestroy.ValueString() != "reset" {
		return nil
	}
	node, err := m.node(ctx, all, h)
	if err != nil {
		return err
	}
	warnings, err := node.Reset(ctx, m.identity())
	for _, warning := range warnings {
		diags.AddWarning("Something of the node was left", warning)
	}
	return err
}
