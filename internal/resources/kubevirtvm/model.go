package kubevirtvm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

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
	CPUCores        types.Int64  `tfsdk:"cpu_cores"`
	Memory          types.String `tfsdk:"memory"`
	Firmware        types.String `tfsdk:"firmware"`
	Disks           types.List   `tfsdk:"disks"`
	Networks        types.List   `tfsdk:"networks"`
	CloudInit       types.Object `tfsdk:"cloud_init"`
	Running         types.Bool   `tfsdk:"running"`
	RestartOnChange types.Bool   `tfsdk:"restart_on_change"`

	DiskSummary     types.Map    `tfsdk:"disk_summary"`
	Status          types.String `tfsdk:"status"`
	IPAddress       types.String `tfsdk:"ip_address"`
	RestartRequired types.Bool   `tfsdk:"restart_required"`
}

type diskModel struct {
	Name           string       `tfsdk:"name"`
	Bus            types.String `tfsdk:"bus"`
	Capacity       types.String `tfsdk:"capacity"`
	Keep           types.Bool   `tfsdk:"keep"`
	ImageURL       types.String `tfsdk:"image_url"`
	RegistryImage  types.String `tfsdk:"registry_image"`
	Clone          types.String `tfsdk:"clone"`
	ContainerDisk  types.String `tfsdk:"container_disk"`
	ClaimName      types.String `tfsdk:"claim_name"`
	StorageClass   types.String `tfsdk:"storage_class"`
	VolumeName     types.String `tfsdk:"volume_name"`
	VolumeMode     types.String `tfsdk:"volume_mode"`
	AccessModes    []string     `tfsdk:"access_modes"`
	DataVolumeName types.String `tfsdk:"data_volume_name"`
}

func (m *model) Reconciler(ctx context.Context, _ *model) (*kubevirt.VM, error) {
	meta, metaErr := m.Meta()
	placement, placementErr := m.Placement(ctx)
	v := &kubevirt.VM{
		Meta: meta, Cores: cmp.Or(m.CPUCores.ValueInt64(), 1), Memory: attr.Quantity(m.Memory), Firmware: m.Firmware.ValueString(),
		Placement: placement, Running: m.Running.IsNull() || m.Running.ValueBool(), RestartOnChange: m.RestartOnChange.ValueBool(),
	}
	return v, errors.Join(metaErr, placementErr, m.readDisks(ctx, v), m.readNetworks(ctx, v), m.readCloudInit(ctx, v), m.readService(ctx, v))
}

func (m *model) readDisks(ctx context.Context, v *kubevirt.VM) error {
	var disks []diskModel
	err := diagnostics.AsError(m.Disks.ElementsAs(ctx, &disks, false))
	for _, d := range disks {
		v.Disks = append(v.Disks, kubevirt.Disk{
			Name: d.Name, Bus: d.Bus.ValueString(), ContainerDisk: d.ContainerDisk.ValueString(), Claim: d.ClaimName.ValueString(),
			DataVolume: d.DataVolumeName.ValueString(), Capacity: attr.Quantity(d.Capacity), Keep: d.Keep.ValueBool(),
			Origin: kubevirt.Origin{
				ImageURL: d.ImageURL.ValueString(), Registry: d.RegistryImage.ValueString(), Clone: d.Clone.ValueString(), Class: d.StorageClass.ValueString(),
				Volume: d.VolumeName.ValueString(), VolumeMode: d.VolumeMode.ValueString(), AccessModes: strings.Join(slices.Sorted(slices.Values(d.AccessModes)), ","),
			},
		})
	}
	return err
}

func (m *model) readNetworks(ctx context.Context, v *kubevirt.VM) error {
	var networks []struct {
		Name    string       `tfsdk:"name"`
		Multus  types.String `tfsdk:"multus"`
		Binding types.String `tfsdk:"binding"`
		MAC     types.String `tfsdk:"mac_address"`
	}
	if err := diagnostics.AsError(m.Networks.ElementsAs(ctx, &networks, false)); m.Networks.IsNull() || err != nil {
		return err
	}
	v.Networks = make([]kubevirt.Network, len(networks))
	for i, n := range networks {
		v.Networks[i] = kubevirt.Network{Name: n.Name, Multus: n.Multus.ValueString(), Binding: n.Binding.ValueString(), MAC: n.MAC.ValueString()}
	}
	return nil
}

func (m *model) readCloudInit(ctx context.Context, v *kubevirt.VM) error {
	var c *struct {
		User        types.String `tfsdk:"user"`
		Keys        types.List   `tfsdk:"ssh_authorized_keys"`
		Password    types.String `tfsdk:"password_wo"`
		UserData    types.String `tfsdk:"user_data"`
		UserDataWO  types.String `tfsdk:"user_data_wo"`
		NetworkData types.String `tfsdk:"network_data"`
	}
	if err := diagnostics.AsError(m.CloudInit.As(ctx, &c, basetypes.ObjectAsOptions{})); c == nil {
		return err
	}
	v.CloudInit = &kubevirt.CloudInit{
		User: c.User.ValueString(), Keys: machine.ReadAuthorizedKeys(c.Keys), UserData: attr.FileText(c.UserData), NetworkData: attr.FileText(c.NetworkData),
		Password: attr.Password(c.Password), SecretUserData: attr.FileText(c.UserDataWO), Version: m.WOVersion.ValueString(),
	}
	return nil
}

func (m *model) readService(ctx context.Context, v *kubevirt.VM) error {
	var s *struct {
		machine.ServiceModel
		Ports []struct {
			Port       int64        `tfsdk:"port"`
			Name       types.String `tfsdk:"name"`
			Protocol   types.String `tfsdk:"protocol"`
			TargetPort types.Int64  `tfsdk:"target_port"`
			NodePort   types.Int64  `tfsdk:"node_port"`
		} `tfsdk:"ports"`
	}
	if err := diagnostics.AsError(m.Service.As(ctx, &s, basetypes.ObjectAsOptions{})); s == nil {
		return err
	}
	var ports []expose.Port
	for _, p := range s.Ports {
		ports = append(ports, expose.Port{
			Name: p.Name.ValueString(), Protocol: p.Protocol.ValueString(), Port: p.Port, TargetPort: p.TargetPort.ValueInt64(), NodePort: p.NodePort.ValueInt64(),
		})
	}
	v.Service = new(s.WithPorts(ports...))
	return nil
}

// ValidateUpdate leaves unknown disks to the plan that Terraform makes during the apply.
func (m *model) ValidateUpdate(ctx context.Context, prior *model) error {
	meta, _ := prior.Meta()
	before, after := &kubevirt.VM{Meta: meta}, &kubevirt.VM{Meta: meta}
	if !attr.IsKnown(m.Disks) || errors.Join(prior.readDisks(ctx, before), m.readDisks(ctx, after)) != nil {
		return nil
	}
	return after.CheckEdits(before, m.AllowDataLoss.ValueBool())
}

func (m *model) PlanComputed(_ *kubevirt.VM, _, _ *model) {
	m.Status, m.IPAddress, m.RestartRequired, m.Endpoints = types.StringUnknown(), types.StringUnknown(), types.BoolUnknown(), types.ListUnknown(machine.EndpointType)
}

func (m *model) SetStatus(status kubevirt.Status, o attr.Observer) {
	attr.Observe(o, &m.Status, types.StringValue(status.Summary))
	attr.Observe(o, &m.IPAddress, types.StringValue(status.Address))
	attr.Observe(o, &m.RestartRequired, types.BoolValue(status.RestartRequired))
	attr.Observe(o, &m.Endpoints, machine.EndpointsValue(status.Endpoints))
}
