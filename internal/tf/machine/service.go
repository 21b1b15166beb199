package machine

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

// ServiceAttribute returns the service argument, with the given attributes and those of ServiceModel.
func ServiceAttribute(description string, attributes map[string]schema.Attribute) schema.Attribute {
	attributes["type"] = attr.OptionalString("`ClusterIP` (the default), `NodePort` or `LoadBalancer`.", stringvalidator.OneOf("ClusterIP", "NodePort", "LoadBalancer"))
	attributes["external_ips"] = attr.OptionalStringList("Addresses of the nodes at which it answers too.")
	attributes["annotations"] = attr.Annotations("Annotations of the Service, such as those for a load balancer.")
	return schema.SingleNestedAttribute{MarkdownDescription: description, Optional: true, Attributes: attributes}
}

// PortAttribute returns an optional port number.
func PortAttribute(description string) schema.Int64Attribute {
	return schema.Int64Attribute{MarkdownDescription: description, Optional: true, Validators: []validator.Int64{int64validator.Between(1, 65535)}}
}

// NodePortDescription describes a node_port argument.
const NodePortDescription = "The port on the nodes. Defaults to a free one."

// ServiceModel holds the attributes of the service argument other than its ports.
type ServiceModel struct {
	Type        types.String `tfsdk:"type"`
	ExternalIPs types.List   `tfsdk:"external_ips"`
	Annotations types.Map    `tfsdk:"annotations"`
}

// WithPorts returns the Service with the given ports.
func (m ServiceModel) WithPorts(ports ...expose.Port) expose.Service {
	return expose.Service{Type: m.Type.ValueString(), Ports: ports, ExternalIPs: attr.Strings(m.ExternalIPs), Annotations: attr.StringMap(m.Annotations)}
}

// ServiceArguments adds the values of ServiceModel to the arguments that describe the ports, for an import.
func ServiceArguments(s expose.Service, ports attr.Arguments) attr.Arguments {
	ports["type"], ports["external_ips"], ports["annotations"] = attr.NullIfZero(s.Type), s.ExternalIPs, s.Annotations
	return ports
}

// EndpointType is the element type of the endpoints attribute.
var EndpointType = types.ObjectType{AttrTypes: map[string]fwattr.Type{"name": types.StringType, "address": types.StringType, "port": types.Int64Type}}

// EndpointsValue returns the value of the endpoints attribute.
func EndpointsValue(endpoints []expose.Endpoint) types.List {
	values := make([]fwattr.Value, len(endpoints))
	for i, e := range endpoints {
		values[i] = types.ObjectValueMust(EndpointType.AttrTypes,
			map[string]fwattr.Value{"name": types.StringValue(e.Name), "address": types.StringValue(e.Address), "port": types.Int64Value(e.Port)})
	}
	return types.ListValueMust(EndpointType, values)
}
