package provider

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/crypto/ssh"

	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

// machineSchema adds the attributes of machineModel.
func machineSchema(description, main string, attributes map[string]schema.Attribute) schema.Schema {
	maps.Copy(attributes, map[string]schema.Attribute{
		"namespace":     namespaceAttribute,
		"node":          optional("The name of the Node to run on.", isName),
		"node_selector": labelsAttribute("Labels that its node must have."),
		"tolerations":   tolerationsAttribute("The taints that it tolerates."),
		"wo_version":    optional("Change this to have the write-only arguments written again.", stringvalidator.LengthAtLeast(1)),
		"endpoints": schema.ListNestedAttribute{
			MarkdownDescription: "Where each port of the Service is reached: at its load balancer, or else its external IP, a node, or its cluster IP.",
			Computed:            true,
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"name": computed("The port's name."), "address": computed("An IP address or a name."), "port": count("The port at that address."),
			}},
		},
	})
	// Its Service has the same name.
	isMachineName := matching(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`, "must have up to 63 lower-case letters, digits and dashes, and start with a letter")
	return typedSchema(description, main, isMachineName, attributes)
}

// machineModel holds what both kinds of VM have.
type machineModel struct {
	namespacedModel
	Node         types.String `tfsdk:"node"`
	NodeSelector types.Map    `tfsdk:"node_selector"`
	Tolerations  types.List   `tfsdk:"tolerations"`
	Service      types.Object `tfsdk:"service"`
	WOVersion    types.String `tfsdk:"wo_version"`

	Endpoints types.List `tfsdk:"endpoints"`
}

func (m *machineModel) placement(ctx context.Context) (typed.Placement, error) {
	var models []tolerationModel
	err := asError(m.Tolerations.ElementsAs(ctx, &models, false))
	return typed.Placement{Node: m.Node.ValueString(), NodeSelector: tfvalue.StringMap(m.NodeSelector), Tolerations: tolerationsOf(models)}, err
}

func describePlacement(p typed.Placement) arguments {
	return arguments{"node": orNull(p.Node), "node_selector": nonEmpty(p.NodeSelector), "tolerations": describeTolerations(p.Tolerations)}
}

func serviceAttribute(description string, attributes map[string]schema.Attribute) schema.Attribute {
	attributes["type"] = optional("`ClusterIP` (the default), `NodePort` or `LoadBalancer`.", stringvalidator.OneOf("ClusterIP", "NodePort", "LoadBalancer"))
	attributes["external_ips"] = textList("Addresses of the nodes at which it answers too.")
	attributes["annotations"] = annotationsAttribute("Annotations of the Service, such as those for a load balancer.")
	return schema.SingleNestedAttribute{MarkdownDescription: description, Optional: true, Attributes: attributes}
}

func portAttribute(description string) schema.Int64Attribute {
	return schema.Int64Attribute{MarkdownDescription: description, Optional: true, Validators: []validator.Int64{int64validator.Between(1, 65535)}}
}

const nodePortDescription = "The port on the nodes. Defaults to a free one."

type serviceModel struct {
	Type        types.String `tfsdk:"type"`
	ExternalIPs types.List   `tfsdk:"external_ips"`
	Annotations types.Map    `tfsdk:"annotations"`
}

func (m serviceModel) with(ports ...expose.Port) expose.Service {
	return expose.Service{Type: m.Type.ValueString(), Ports: ports, ExternalIPs: tfvalue.Strings(m.ExternalIPs), Annotations: tfvalue.StringMap(m.Annotations)}
}

func describeService(s expose.Service, ports arguments) arguments {
	ports["type"], ports["external_ips"], ports["annotations"] = orNull(s.Type), s.ExternalIPs, s.Annotations
	return ports
}

var endpointType = types.ObjectType{AttrTypes: map[string]attr.Type{"name": types.StringType, "address": types.StringType, "port": types.Int64Type}}

func endpointsValue(endpoints []expose.Endpoint) types.List {
	values := make([]attr.Value, len(endpoints))
	for i, e := range endpoints {
		values[i] = types.ObjectValueMust(endpointType.AttrTypes,
			map[string]attr.Value{"name": types.StringValue(e.Name), "address": types.StringValue(e.Address), "port": types.Int64Value(e.Port)})
	}
	return types.ListValueMust(endpointType, values)
}

func authorizedKeysAttribute() schema.Attribute {
	isPublicKey := checkedBy(func(text string) error {
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(asOnLinux(text))); err != nil {
			return errors.New("this is not the text of a .pub file, such as `ssh-ed25519 AAAA…`")
		}
		return nil
	})
	keys := textList("The public keys that may log in.")
	keys.Validators = append(keys.Validators, listvalidator.ValueStringsAre(isPublicKey))
	return keys
}

// authorizedKeysIn returns one line for each key, however the files that they came from were saved.
func authorizedKeysIn(list types.List) (keys []string) {
	for line := range strings.Lines(strings.Join(tfvalue.Strings(list), "\n")) {
		if line = strings.TrimSpace(asOnLinux(line)); line != "" && !strings.HasPrefix(line, "#") {
			keys = append(keys, line)
		}
	}
	return keys
}

func writeOnlyAttribute(description string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{
		MarkdownDescription: description + " It is kept out of state and plans, and needs `wo_version`.", Optional: true, WriteOnly: true, Sensitive: true,
		Validators: append(validators, stringvalidator.AlsoRequires(path.MatchRoot("wo_version"))),
	}
}

var (
	isUserName = matching(`^[a-z_][a-z0-9_-]{0,31}$`, "must be a user name of lower-case letters, digits, _ and -")
	isPassword = matching(`^[^\r\n]+\r?\n?$`, "must be one line")
)
