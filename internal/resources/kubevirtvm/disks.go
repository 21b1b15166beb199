package kubevirtvm

import (
	"context"
	"errors"
	"maps"
	"slices"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

const typeCDROM = "cdrom"

type diskModel struct {
	Name           string       `tfsdk:"name"`
	Type           types.String `tfsdk:"type"`
	BootOrder      types.Int64  `tfsdk:"boot_order"`
	Checksum       types.String `tfsdk:"checksum"`
	SecretName     types.String `tfsdk:"secret_name"`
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

func (m *model) disks(ctx context.Context) ([]kubevirt.Disk, error) {
	var models []diskModel
	diags := m.Disks.ElementsAs(ctx, &models, false)
	var disks []kubevirt.Disk
	for _, d := range models {
		disks = append(disks, kubevirt.Disk{
			Name:           d.Name,
			CDROM:          d.Type.ValueString() == typeCDROM,
			Bus:            d.Bus.ValueString(),
			BootOrder:      d.BootOrder.ValueInt64(),
			Checksum:       d.Checksum.ValueString(),
			SecretName:     d.SecretName.ValueString(),
			ContainerDisk:  d.ContainerDisk.ValueString(),
			PVC:            d.ClaimName.ValueString(),
			DataVolumeName: d.DataVolumeName.ValueString(),
			Capacity:       attr.Quantity(d.Capacity),
			Keep:           d.Keep.ValueBool(),
			Origin: kubevirt.Origin{
				ImageURL:      d.ImageURL.ValueString(),
				RegistryImage: d.RegistryImage.ValueString(),
				Clone:         d.Clone.ValueString(),
				StorageClass:  d.StorageClass.ValueString(),
				VolumeName:    d.VolumeName.ValueString(),
				VolumeMode:    d.VolumeMode.ValueString(),
				AccessModes:   kubevirt.JoinAccessModes(d.AccessModes),
			},
		})
	}
	return disks, diagnostics.AsError(diags)
}

// ValidateUpdate rejects changes that would lose data. It skips arguments that are still unknown, because
// Terraform plans again during the apply.
func (m *model) ValidateUpdate(ctx context.Context, prior *model) error {
	return errors.Join(m.validateDiskChanges(ctx, prior), m.validateStateChange(prior))
}

func (m *model) validateStateChange(prior *model) error {
	isUnknown := func(value fwattr.Value) bool { return !attr.IsKnown(value) }
	if slices.ContainsFunc([]fwattr.Value{m.TPM, m.PersistentEFI, m.Firmware, m.Overrides}, isUnknown) {
		return nil
	}
	firmwareOf := func(m *model) *kubevirt.VM {
		meta, _ := m.Meta() // The plan reports overrides that are invalid.
		meta.Name = prior.Name.ValueString()
		vm := &kubevirt.VM{Meta: meta}
		m.setFirmware(vm)
		return vm
	}
	return firmwareOf(m).ValidateStateChange(firmwareOf(prior), m.AllowDataLoss.ValueBool())
}

func (m *model) validateDiskChanges(ctx context.Context, prior *model) error {
	if !attr.IsKnown(m.Disks) {
		return nil
	}
	meta, _ := prior.Meta() // Only the name and the namespace are needed.
	priorDisks, priorErr := prior.disks(ctx)
	disks, err := m.disks(ctx)
	if priorErr != nil || err != nil {
		return errors.Join(priorErr, err)
	}
	planned := &kubevirt.VM{Meta: meta, Disks: disks}
	return planned.ValidateDiskChanges(&kubevirt.VM{Meta: meta, Disks: priorDisks}, m.AllowDataLoss.ValueBool())
}

// CopyProtections sets keep on each disk that has it in the plan, so that a destroy after a failed update
// keeps those disks.
func (m *model) CopyProtections(ctx context.Context, planned *model) (changed bool) {
	keep := types.BoolValue(true)
	plannedKeep := map[fwattr.Value]bool{}
	for _, disk := range planned.Disks.Elements() {
		fields := disk.(types.Object).Attributes()
		plannedKeep[fields["name"]] = keep.Equal(fields["keep"])
	}
	disks := m.Disks.Elements()
	for i, element := range disks {
		disk := element.(types.Object)
		fields := maps.Clone(disk.Attributes())
		if plannedKeep[fields["name"]] && !keep.Equal(fields["keep"]) {
			fields["keep"] = keep
			disks[i] = types.ObjectValueMust(disk.AttributeTypes(ctx), fields)
			changed = true
		}
	}
	if changed {
		m.Disks = types.ListValueMust(m.Disks.ElementType(ctx), disks)
	}
	return changed
}
