package machine

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

// ServiceAttribute returns the service argument, with the given attributes and those of ServiceModel.
func ServiceAttribute(description string, attributes map[string]schema.Attribute) schema.Attribute {
	maps.Copy(attributes, map[string]schema.Attribute{
		"type": attr.OptionalString("The Service's type: `ClusterIP` (the default), `NodePort` or `LoadBalancer`.",
			stringvalidator.OneOf("ClusterIP", "NodePort", "LoadBalancer")),
		"external_ips": attr.OptionalStringList("IP addresses, routed to the nodes, at which the Service also " +
			"accepts connections. If this is set, the apply does not wait for a load balancer's address."),
		"annotations": attr.Annotations("Annotations of the Service, such as settings for a load balancer."),
	})
	return schema.SingleNestedAttribute{MarkdownDescription: description, Optional: true, Attributes: attributes}
}

// PortAttribute returns an optional port number.
func PortAttribute(description string) schema.Int64Attribute {
	return schema.Int64Attribute{
		MarkdownDescription: description,
		Optional:            true,
		Validators:          []validator.Int64{int64validator.Between(1, 65535)},
	}
}

// NodePortAttribute returns a node_port argument.
func NodePortAttribute() schema.Int64Attribute {
	return PortAttribute("The port to open on every node. It needs the type `NodePort` or `LoadBalancer`. " +
		"By default, Kubernetes chooses a free port.")
}

// ServiceModel holds the attributes of the service argument other than its ports.
type ServiceModel struct {
	Type        types.String `tfsdk:"type"`
	ExternalIPs types.List   `tfsdk:"external_ips"`
	Annotations types.Map    `tfsdk:"annotations"`
}

// WithPorts returns the Service with the given ports.
func (m ServiceModel) WithPorts(ports ...expose.Port) expose.Service {
	return expose.Service{
		Type:        corev1.ServiceType(m.Type.ValueString()),
		Ports:       ports,
		ExternalIPs: attr.Strings(m.ExternalIPs),
		Annotations: attr.StringMap(m.Annotations),
	}
}

// ServiceArguments returns the service argument for an import, given the arguments that describe its ports.
func ServiceArguments(s expose.Service, ports attr.Arguments) attr.Arguments {
	arguments := attr.Arguments{
		"type":         attr.NullIfZero(s.Type),
		"external_ips": s.ExternalIPs,
		"annotations":  s.Annotations,
	}
	maps.Copy(arguments, ports)
	return arguments
}
