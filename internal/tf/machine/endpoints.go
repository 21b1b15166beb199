package machine

import (
	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

var endpointType = types.ObjectType{AttrTypes: map[string]fwattr.Type{
	"name":    types.StringType,
	"address": types.StringType,
	"port":    types.Int64Type,
}}

func endpointsAttribute() schema.Attribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: "Where to connect to each port of the VM's Service. The address is the first of these " +
			"that exists: the load balancer's address, an external IP, a node's address, or the cluster IP.",
		Computed: true,
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"name":    attr.ComputedString("The name of the Service's port."),
			"address": attr.ComputedString("The IP address or host name to connect to."),
			"port":    attr.ComputedInt("The port to connect to. If the address is a node's, this is the node port."),
		}},
	}
}

// UnknownEndpoints returns the planned value of the endpoints attribute.
func UnknownEndpoints() types.List { return types.ListUnknown(endpointType) }

// EndpointsValue returns the value of the endpoints attribute, which is never null.
func EndpointsValue(endpoints []expose.Endpoint) types.List {
	values := make([]fwattr.Value, len(endpoints))
	for i, e := range endpoints {
		values[i] = types.ObjectValueMust(endpointType.AttrTypes, map[string]fwattr.Value{
			"name":    types.StringValue(e.Name),
			"address": types.StringValue(e.Address),
			"port":    types.Int64Value(e.Port),
		})
	}
	return types.ListValueMust(endpointType, values)
}
