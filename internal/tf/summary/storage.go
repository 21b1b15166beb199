package summary

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Disks returns the summary of a KubeVirt VM's disks.
func Disks() schema.Attribute {
	return schema.MapNestedAttribute{
		MarkdownDescription: "Shows in the plan where each disk's content comes from, and whether a destroy " +
			"deletes the disk. The keys are the disks' names." + whenSet,
		Computed:      true,
		PlanModifiers: []planmodifier.Map{mapModifier{disks}},
		NestedObject:  schema.NestedAttributeObject{Attributes: storageAttributes()},
	}
}

// Home returns the summary of a container VM's home.
func Home() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "Shows in the plan where the content of `home` comes from, and whether a destroy " +
			"deletes it." + whenSet,
		Computed:      true,
		PlanModifiers: []planmodifier.Object{objectModifier{home}},
		Attributes:    storageAttributes(),
	}
}

func storageAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"source": schema.StringAttribute{
			MarkdownDescription: "Where the content comes from, such as `blank` or `imported from a URL`.",
			Computed:            true,
		},
		"fate": schema.StringAttribute{
			MarkdownDescription: "What a destroy does to the data, such as `kept` or `deleted with the VM`.",
			Computed:            true,
		},
	}
}

var storageType = types.ObjectType{AttrTypes: map[string]attr.Type{
	"source": types.StringType,
	"fate":   types.StringType,
}}

func disks(arguments types.Object) types.Map {
	list := field(arguments, "disks")
	if list.IsUnknown() {
		return types.MapUnknown(storageType)
	}
	summaries := map[string]attr.Value{}
	for _, disk := range elements(list) {
		name, _ := field(disk, "name").(types.String)
		if name.IsUnknown() {
			return types.MapUnknown(storageType)
		}
		summaries[name.ValueString()] = storage(arguments, disk)
	}
	return types.MapValueMust(storageType, summaries)
}

func home(arguments types.Object) types.Object {
	switch home := field(arguments, "home"); {
	case home.IsUnknown():
		return types.ObjectUnknown(storageType.AttrTypes)
	case home.IsNull():
		return types.ObjectNull(storageType.AttrTypes)
	default:
		return storage(arguments, home)
	}
}

// storage summarizes a disk or a home volume. The texts are stored in state, so rewording them would change plans.
func storage(arguments types.Object, disk attr.Value) types.Object {
	source := firstOf("blank",
		ifSet(field(disk, "container_disk"), "container image"),
		ifSet(field(disk, "claim_name"), "existing claim"),
		ifSet(field(disk, "checksum"), "imported from a URL, with a checksum"),
		ifSet(field(disk, "image_url"), "imported from a URL"),
		ifSet(field(disk, "registry_image"), "imported from a registry"),
		ifSet(field(disk, "clone"), "clone of a claim"),
		ifEqual(field(disk, "type"), types.StringValue("cdrom"), "empty drive"))

	const shared = "deleted with the VM, unless it existed before"
	propagation := field(field(arguments, "delete_options"), "propagation_policy")
	rules := []rule{
		ifSet(field(disk, "container_disk"), "lost when the VM stops"),
		ifSet(field(disk, "claim_name"), "never deleted"),
		ifEqual(field(disk, "keep"), types.BoolValue(true), "kept"),
		ifEqual(field(arguments, "on_destroy"), types.StringValue("keep"), "kept"),
	}
	isDataVolume := !field(arguments, "disks").IsNull()
	if isDataVolume {
		rules = append(rules, ifEqual(propagation, types.StringValue("Orphan"), "its claim is kept"))
	}
	rules = append(rules,
		ifEqual(field(arguments, "if_exists"), types.StringValue("use"), shared),
		ifEqual(field(arguments, "if_exists"), types.StringValue("patch"), shared))
	fate := firstOf("deleted with the VM", rules...)

	return types.ObjectValueMust(storageType.AttrTypes, map[string]attr.Value{"source": source, "fate": fate})
}
