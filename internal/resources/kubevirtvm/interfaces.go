package kubevirtvm

import (
	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

var interfaceType = types.ObjectType{AttrTypes: map[string]fwattr.Type{
	"name":         types.StringType,
	"mac_address":  types.StringType,
	"ip_addresses": types.ListType{ElemType: types.StringType},
}}

func interfacesAttribute() schema.Attribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: "The VM's network interfaces, in the order of `networks`.",
		Computed:            true,
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"name": attr.ComputedString("The interface's name in `networks`, or `default`."),
			"mac_address": attr.ComputedString("The interface's MAC address. It is empty if the VM is stopped and " +
				"the address is not fixed."),
			"ip_addresses": schema.ListAttribute{
				MarkdownDescription: "The interface's IP addresses, without link-local ones. With `masquerade` they " +
					"are the pod's. The list is empty while the VM is stopped, or KubeVirt knows no address.",
				ElementType: types.StringType,
				Computed:    true,
			},
		}},
	}
}

// interfacesValue returns the value of the interfaces attribute, which is never null.
func interfacesValue(interfaces []kubevirt.Interface) types.List {
	values := make([]fwattr.Value, len(interfaces))
	for i, device := range interfaces {
		values[i] = types.ObjectValueMust(interfaceType.AttrTypes, map[string]fwattr.Value{
			"name":         types.StringValue(device.Name),
			"mac_address":  types.StringValue(device.MAC),
			"ip_addresses": attr.FromStrings(device.IPAddresses...),
		})
	}
	return types.ListValueMust(interfaceType, values)
}
