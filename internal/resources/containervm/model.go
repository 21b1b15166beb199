package containervm

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/containervm"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

type model struct {
	machine.Model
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

	HomeSummary   types.Object `tfsdk:"home_summary"`
	HostKey       types.String `tfsdk:"host_key"`
	ReadyReplicas types.Int64  `tfsdk:"ready_replicas"`
}

var amountNames = map[string]corev1.ResourceName{"cpu": corev1.ResourceCPU, "memory": corev1.ResourceMemory, "ephemeral_storage": corev1.ResourceEphemeralStorage}

func amountsIn(object types.Object) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for argument, name := range amountNames {
		if amount := attr.StringField(object, argument); !amount.IsNull() {
			amounts[name] = attr.Quantity(amount)
		}
	}
	return amounts
}

func (m *model) Reconciler(ctx context.Context, _ *model) (*containervm.Machine, error) {
	var service struct {
		machine.ServiceModel
		Port     types.Int64 `tfsdk:"port"`
		NodePort types.Int64 `tfsdk:"node_port"`
	}
	serviceErr := diagnostics.AsError(m.Service.As(ctx, &service, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true}))
	meta, metaErr := m.Meta()
	placement, placementErr := m.Placement(ctx)
	vm := &containervm.Machine{
		Meta: meta, Image: m.Image.ValueString(), Replicas: *cmp.Or(m.Replicas.ValueInt64Pointer(), new(int64(1))),
		Resources: corev1.ResourceRequirements{Requests: amountsIn(m.Requests), Limits: amountsIn(m.Limits)},
		Placement: placement, DNSServers: attr.Strings(m.DNSServers),
		User: cmp.Or(m.User.ValueString(), "user"), Keys: machine.ReadAuthorizedKeys(m.Keys), Sudo: m.Sudo.IsNull() || m.Sudo.ValueBool(),
		Password: attr.Password(m.PasswordWO), Version: m.WOVersion.ValueString(),
		Service: service.WithPorts(expose.Port{Name: "ssh", Port: cmp.Or(service.Port.ValueInt64(), 22), TargetPort: 22, NodePort: service.NodePort.ValueInt64()}),
	}
	if home := func(name string) string { return attr.StringField(m.Home, name).ValueString() }; !m.Home.IsNull() {
		vm.Home = &containervm.Home{Claim: home("claim_name"), Capacity: home("capacity"), Class: home("storage_class"), Volume: home("volume_name")}
	}
	return vm, errors.Join(serviceErr, metaErr, placementErr)
}

// RequiresReplace replaces the machine for another home, as a claim cannot be made anew under a running pod.
func (m *model) RequiresReplace(_ context.Context, prior *model, _ bool) []lifecycle.Replacement {
	home := attr.KnownOr(m.Home, prior.Home)
	differs := func(name string) bool { return !attr.StringField(home, name).Equal(attr.StringField(prior.Home, name)) }
	if !attr.StringField(home, "capacity").IsNull() && !attr.StringField(prior.Home, "capacity").IsNull() && (differs("storage_class") || differs("volume_name")) {
		return []lifecycle.Replacement{{Argument: "home", Reason: "a home cannot move to another class or volume"}}
	}
	return nil
}

func (m *model) PlanComputed(_ *containervm.Machine, _, intact *model) {
	m.HostKey, m.ReadyReplicas, m.Endpoints = types.StringUnknown(), types.Int64Unknown(), types.ListUnknown(machine.EndpointType)
	if intact != nil && intact.HostKey.ValueString() != "" {
		m.HostKey = intact.HostKey
	}
}

func (m *model) SetStatus(status containervm.Status, o attr.Observer) {
	attr.Observe(o, &m.HostKey, types.StringValue(status.HostKey))
	attr.Observe(o, &m.ReadyReplicas, types.Int64Value(status.ReadyReplicas))
	attr.Observe(o, &m.Endpoints, machine.EndpointsValue(status.Endpoints))
}
