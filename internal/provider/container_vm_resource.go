package provider

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/containervm"
	"github.com/kubewright/terraform-provider-kubewright/internal/expose"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

func newContainerVMResource() resource.Resource {
	return &typedResource[*containerVMModel, *containervm.Machine]{
		lifecycle: lifecycle[*containerVMModel]{
			name: "container_vm", schema: containerVMSchema(), newModel: func() *containerVMModel { return &containerVMModel{} },
			driver: typedDriver[*containerVMModel, *containervm.Machine]{},
		},
		find: containervm.Import,
		arguments: func(m *containervm.Machine) map[string]any {
			return map[string]any{"image": m.Image, "replicas": m.Replicas}
		},
	}
}

func containerVMSchema() schema.Schema {
	amounts := func(description string) schema.Attribute {
		return schema.SingleNestedAttribute{MarkdownDescription: description, Optional: true, Attributes: map[string]schema.Attribute{
			"cpu": optional("Such as `500m` or `2`.", isQuantity), "memory": optional("Such as `1Gi`.", isSize),
			"ephemeral_storage": optional("For all that is written outside a persistent home.", isSize),
		}}
	}
	sibling := func(name string) path.Expression { return path.MatchRelative().AtParent().AtName(name) }
	return machineSchema("A machine that you log in to over SSH, as a pod.", "Deployment", map[string]schema.Attribute{
		"image":       required("Any image with `/bin/sh` and OpenSSH's server. Its own command is not run.", stringvalidator.LengthAtLeast(1)),
		"requests":    amounts("What is set aside for it."),
		"limits":      amounts("The most that it may use."),
		"replicas":    amount("Defaults to 1. With 0, it is stopped.", 0),
		"dns_servers": textList("Name servers to use instead of the cluster's."),

		"user":                optional("The only user that may log in. It is made if the image lacks it. Defaults to `user`.", isUserName),
		"ssh_authorized_keys": authorizedKeysAttribute(),
		"password_wo":         writeOnlyAttribute("The user's password, of up to 72 bytes. The Secret holds only its bcrypt hash. Without it, SSH accepts none.", isPassword),
		"sudo":                flag("Let the user run anything as root without a password, if the image has sudo. Defaults to `true`."),

		"home": schema.SingleNestedAttribute{
			MarkdownDescription: "Keep the user's home directory on a claim, by default `<name>-home`. Without it, nothing outlives the pod.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"capacity":      optional("Such as `10Gi`.", isSize, stringvalidator.ExactlyOneOf(sibling("claim_name"))),
				"storage_class": optional("Defaults to the cluster's default class, or with `volume_name` to none.", isName),
				"volume_name":   optional("A PersistentVolume to put it on, such as a `kubewright_local_volume`.", isName),
				"claim_name": optional("Instead: an existing claim, which is never deleted.",
					isName, stringvalidator.ConflictsWith(sibling("storage_class"), sibling("volume_name"))),
			},
		},
		"service": serviceAttribute("The settings of its Service, which has the same name.", map[string]schema.Attribute{
			"port": portAttribute("The Service's port. Defaults to 22."), "node_port": portAttribute(nodePortDescription),
		}),

		"host_key":       computed("The machine's public key, as the line of a `.pub` file."),
		"ready_replicas": count("The pods whose sshd answers."),
	})
}

type containerVMModel struct {
	machineModel
	Image      types.String `tfsdk:"image"`
	Requests   types.Object `tfsdk:"requests"`
	Limits     types.Object `tfsdk:"limits"`
	Replicas   types.Int64  `tfsdk:"replicas"`
	DNSServers types.List   `tfsdk:"dns_servers"`
	User       types.String `tfsdk:"user"`
	Keys       types.List   `tfsdk:"ssh_authorized_keys"`
	PasswordWO types.String `tfsdk:"password_wo"`
	Sudo       types.Bool   `tfsdk:"sudo"`
	Home       types.Object `tfsdk:"home"`

	HostKey       types.String `tfsdk:"host_key"`
	ReadyReplicas types.Int64  `tfsdk:"ready_replicas"`
}

// textIn returns an attribute of an object, either of which may be null.
func textIn(object types.Object, name string) types.String {
	text, _ := object.Attributes()[name].(types.String)
	return text
}

func amountsIn(object types.Object) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for argument, name := range map[string]corev1.ResourceName{"cpu": corev1.ResourceCPU, "memory": corev1.ResourceMemory, "ephemeral_storage": corev1.ResourceEphemeralStorage} {
		if amount := textIn(object, argument); !amount.IsNull() {
			amounts[name] = quantityIn(amount)
		}
	}
	return amounts
}

func (m *containerVMModel) design(ctx context.Context, _ *containerVMModel) (*containervm.Machine, error) {
	var service struct {
		serviceModel
		Port     types.Int64 `tfsdk:"port"`
		NodePort types.Int64 `tfsdk:"node_port"`
	}
	serviceErr := asError(m.Service.As(ctx, &service, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true}))
	meta, metaErr := m.meta()
	tolerations, tolerationsErr := m.tolerations(ctx)
	machine := &containervm.Machine{
		Meta: meta, Image: m.Image.ValueString(), Replicas: *cmp.Or(m.Replicas.ValueInt64Pointer(), new(int64(1))),
		Resources: corev1.ResourceRequirements{Requests: amountsIn(m.Requests), Limits: amountsIn(m.Limits)},
		Node:      m.Node.ValueString(), NodeSelector: tfvalue.StringMap(m.NodeSelector), Tolerations: tolerations, DNSServers: tfvalue.Strings(m.DNSServers),
		User: cmp.Or(m.User.ValueString(), "user"), Keys: authorizedKeysIn(m.Keys), Sudo: m.Sudo.IsNull() || m.Sudo.ValueBool(),
		Password: passwordIn(m.PasswordWO), Version: m.WOVersion.ValueString(),
		Service: service.with(expose.Port{Name: "ssh", Port: cmp.Or(service.Port.ValueInt64(), 22), TargetPort: 22, NodePort: service.NodePort.ValueInt64()}),
	}
	if home := func(name string) string { return textIn(m.Home, name).ValueString() }; !m.Home.IsNull() {
		machine.Home = &containervm.Home{Claim: home("claim_name"), Capacity: home("capacity"), Class: home("storage_class"), Volume: home("volume_name")}
	}
	return machine, errors.Join(serviceErr, metaErr, tolerationsErr)
}

// fixedSince replaces the machine for another home, as a claim cannot be made anew under a running pod.
func (m *containerVMModel) fixedSince(_ context.Context, prior *containerVMModel, _ bool) []fixedEdit {
	home := knownOr(m.Home, prior.Home)
	differs := func(name string) bool { return !textIn(home, name).Equal(textIn(prior.Home, name)) }
	if !textIn(home, "capacity").IsNull() && !textIn(prior.Home, "capacity").IsNull() && (differs("storage_class") || differs("volume_name")) {
		return []fixedEdit{{"home", "a home cannot move to another class or volume"}}
	}
	return nil
}

func (m *containerVMModel) planComputed(_ *containervm.Machine, _, intact *containerVMModel) {
	m.HostKey, m.ReadyReplicas, m.Endpoints = types.StringUnknown(), types.Int64Unknown(), types.ListUnknown(endpointType)
	if intact != nil && intact.HostKey.ValueString() != "" {
		m.HostKey = intact.HostKey
	}
}

func (m *containerVMModel) observe(machine *containervm.Machine, o observer) {
	observe(o, &m.HostKey, types.StringValue(machine.HostKey))
	observe(o, &m.ReadyReplicas, types.Int64Value(machine.ReadyReplicas))
	observe(o, &m.Endpoints, endpointsValue(machine.Endpoints))
}
