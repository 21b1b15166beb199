package kubevirtvm

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

type model struct {
	machine.Model
	CPUCores         types.Int64  `tfsdk:"cpu_cores"`
	Memory           types.String `tfsdk:"memory"`
	Firmware         types.String `tfsdk:"firmware"`
	TPM              types.Bool   `tfsdk:"tpm"`
	PersistentEFI    types.Bool   `tfsdk:"persistent_efi"`
	EvictionStrategy types.String `tfsdk:"eviction_strategy"`
	Disks            types.List   `tfsdk:"disks"`
	Networks         types.List   `tfsdk:"networks"`
	CloudInit        types.Object `tfsdk:"cloud_init"`
	Running          types.Bool   `tfsdk:"running"`
	RestartOnChange  types.Bool   `tfsdk:"restart_on_change"`
	WaitForGuest     types.Bool   `tfsdk:"wait_for_guest"`

	DiskSummary     types.Map    `tfsdk:"disk_summary"`
	Status          types.String `tfsdk:"status"`
	IPAddress       types.String `tfsdk:"ip_address"`
	Interfaces      types.List   `tfsdk:"interfaces"`
	RestartRequired types.Bool   `tfsdk:"restart_required"`
}

type networkModel struct {
	Name    string       `tfsdk:"name"`
	Multus  types.String `tfsdk:"multus"`
	Binding types.String `tfsdk:"binding"`
	MAC     types.String `tfsdk:"mac_address"`
}

type cloudInitModel struct {
	User           types.String `tfsdk:"user"`
	AuthorizedKeys types.List   `tfsdk:"ssh_authorized_keys"`
	PasswordWO     types.String `tfsdk:"password_wo"`
	UserData       types.String `tfsdk:"user_data"`
	UserDataWO     types.String `tfsdk:"user_data_wo"`
	NetworkData    types.String `tfsdk:"network_data"`
}

type serviceModel struct {
	machine.ServiceModel
	Ports []portModel `tfsdk:"ports"`
}

type portModel struct {
	Port       int64        `tfsdk:"port"`
	Name       types.String `tfsdk:"name"`
	Protocol   types.String `tfsdk:"protocol"`
	TargetPort types.Int64  `tfsdk:"target_port"`
	NodePort   types.Int64  `tfsdk:"node_port"`
}

// Reconciler implements typedresource.ResourceModel.
func (m *model) Reconciler(ctx context.Context, _ *model) (*kubevirt.VM, error) {
	meta, metaErr := m.Meta()
	placement, placementErr := m.Placement(ctx)
	disks, disksErr := m.disks(ctx)
	networks, networksErr := m.networks(ctx)
	cloudInit, cloudInitErr := m.cloudInit(ctx)
	service, serviceErr := m.service(ctx)
	vm := &kubevirt.VM{
		Meta:             meta,
		Placement:        placement,
		Cores:            cmp.Or(m.CPUCores.ValueInt64(), 1),
		Memory:           attr.Quantity(m.Memory),
		EvictionStrategy: m.EvictionStrategy.ValueString(),
		Disks:            disks,
		Networks:         networks,
		CloudInit:        cloudInit,
		Service:          service,
		Running:          m.Running.IsNull() || m.Running.ValueBool(),
		RestartOnChange:  m.RestartOnChange.ValueBool(),
		WaitForGuest:     m.WaitForGuest.ValueBool(),
	}
	m.setFirmware(vm)
	return vm, errors.Join(metaErr, placementErr, disksErr, networksErr, cloudInitErr, serviceErr)
}

func (m *model) setFirmware(vm *kubevirt.VM) {
	vm.Firmware = m.Firmware.ValueString()
	vm.TPM = m.TPM.ValueBool()
	vm.PersistentEFI = m.PersistentEFI.ValueBool()
	if m.PersistentEFI.IsNull() {
		vm.PersistentEFI = defaultPersistentEFI(vm)
	}
}

// defaultPersistentEFI follows the TPM, whose PVC has room for the EFI variables too.
func defaultPersistentEFI(vm *kubevirt.VM) bool { return vm.TPM && vm.HasEFI() }

// networks returns nil for null, which means the default network, and an empty slice for [], which means none.
func (m *model) networks(ctx context.Context) ([]kubevirt.Network, error) {
	if m.Networks.IsNull() {
		return nil, nil
	}
	var models []networkModel
	diags := m.Networks.ElementsAs(ctx, &models, false)
	networks := make([]kubevirt.Network, len(models))
	for i, n := range models {
		networks[i] = kubevirt.Network{
			Name:    n.Name,
			Multus:  n.Multus.ValueString(),
			Binding: n.Binding.ValueString(),
			MAC:     n.MAC.ValueString(),
		}
	}
	return networks, diagnostics.AsError(diags)
}

func (m *model) cloudInit(ctx context.Context) (*kubevirt.CloudInit, error) {
	var c *cloudInitModel
	diags := m.CloudInit.As(ctx, &c, basetypes.ObjectAsOptions{})
	if c == nil {
		return nil, diagnostics.AsError(diags)
	}
	return &kubevirt.CloudInit{
		User:              c.User.ValueString(),
		AuthorizedKeys:    machine.ReadAuthorizedKeys(c.AuthorizedKeys),
		Password:          attr.Password(c.PasswordWO),
		UserData:          attr.FileText(c.UserData),
		WriteOnlyUserData: attr.FileText(c.UserDataWO),
		NetworkData:       attr.FileText(c.NetworkData),
		WriteOnlyVersion:  m.WOVersion.ValueString(),
	}, nil
}

func (m *model) service(ctx context.Context) (*expose.Service, error) {
	var s *serviceModel
	diags := m.Service.As(ctx, &s, basetypes.ObjectAsOptions{})
	if s == nil {
		return nil, diagnostics.AsError(diags)
	}
	var ports []expose.Port
	for _, p := range s.Ports {
		ports = append(ports, expose.Port{
			Name:       p.Name.ValueString(),
			Protocol:   p.Protocol.ValueString(),
			Port:       p.Port,
			TargetPort: p.TargetPort.ValueInt64(),
			NodePort:   p.NodePort.ValueInt64(),
		})
	}
	return new(s.WithPorts(ports...)), nil
}

// PlanComputed implements typedresource.ResourceModel. Any update may change any of the computed attributes.
func (m *model) PlanComputed(_ *kubevirt.VM, _, _ *model) {
	m.Status = types.StringUnknown()
	m.IPAddress = types.StringUnknown()
	m.Interfaces = types.ListUnknown(interfaceType)
	m.RestartRequired = types.BoolUnknown()
	m.Endpoints = machine.UnknownEndpoints()
}

// SetStatus implements typedresource.ResourceModel.
func (m *model) SetStatus(status kubevirt.Status, o attr.Observer) {
	attr.Observe(o, &m.Status, types.StringValue(status.Summary))
	attr.Observe(o, &m.IPAddress, types.StringValue(status.IPAddress))
	attr.Observe(o, &m.Interfaces, interfacesValue(status.Interfaces))
	attr.Observe(o, &m.RestartRequired, types.BoolValue(status.RestartRequired))
	attr.Observe(o, &m.Endpoints, machine.EndpointsValue(status.Endpoints))
}
