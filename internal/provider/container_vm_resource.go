package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/containervm"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

func newContainerVMResource() kubernetesResource {
	return newTypedResource[containerVMModel]("container_vm", containerVMSchema(), containervm.Catalog, describeContainerVM)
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

	HomeSummary   types.Object `tfsdk:"home_summary"`
	HostKey       types.String `tfsdk:"host_key"`
	ReadyReplicas types.Int64  `tfsdk:"ready_replicas"`
}

var amountNames = map[string]corev1.ResourceName{"cpu": corev1.ResourceCPU, "memory": corev1.ResourceMemory, "ephemeral_storage": corev1.ResourceEphemeralStorage}

func amountsIn(object types.Object) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for argument, name := range amountNames {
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
	placement, placementErr := m.placement(ctx)
	machine := &containervm.Machine{
		Meta: meta, Image: m.Image.ValueString(), Replicas: *cmp.Or(m.Replicas.ValueInt64Pointer(), new(int64(1))),
		Resources: corev1.ResourceRequirements{Requests: amountsIn(m.Requests), Limits: amountsIn(m.Limits)},
		Placement: placement, DNSServers: tfvalue.Strings(m.DNSServers),
		User: cmp.Or(m.User.ValueString(), "user"), Keys: authorizedKeysIn(m.Keys), Sudo: m.Sudo.IsNull() || m.Sudo.ValueBool(),
		Password: passwordIn(m.PasswordWO), Version: m.WOVersion.ValueString(),
		Service: service.with(expose.Port{Name: "ssh", Port: cmp.Or(service.Port.ValueInt64(), 22), TargetPort: 22, NodePort: service.NodePort.ValueInt64()}),
	}
	if home := func(name string) string { return textIn(m.Home, name).ValueString() }; !m.Home.IsNull() {
		machine.Home = &containervm.Home{Claim: home("claim_name"), Capacity: home("capacity"), Class: home("storage_class"), Volume: home("volume_name")}
	}
	return machine, errors.Join(serviceErr, metaErr, placementErr)
}

func describeContainerVM(m *containervm.Machine) arguments {
	amounts := func(list corev1.ResourceList) arguments {
		found := arguments{}
		for argument, name := range amountNames {
			if amount, set := list[name]; set {
				found[argument] = amount.String()
			}
		}
		return nonEmpty(found)
	}
	found := describePlacement(m.Placement)
	maps.Copy(found, arguments{
		"image": m.Image, "replicas": m.Replicas, "requests": amounts(m.Resources.Requests), "limits": amounts(m.Resources.Limits), "dns_servers": m.DNSServers,
		"user": m.User, "ssh_authorized_keys": m.Keys, "sudo": unless(true, m.Sudo), "wo_version": orNull(m.Version),
	})
	if h := m.Home; h != nil {
		found["home"] = arguments{"claim_name": orNull(h.Claim), "capacity": orNull(h.Capacity), "storage_class": orNull(h.Class), "volume_name": orNull(h.Volume)}
	}
	for _, p := range m.Service.Ports {
		found["service"] = describeService(m.Service, arguments{"port": p.Port, "node_port": orNull(p.NodePort)})
	}
	return found
}

// fixedSince replaces the machine for another home, as a claim cannot be made anew under a running pod.
func (m *containerVMModel) fixedSince(_ context.Context, prior *containerVMModel, _ bool) []fixedEdit {
	home := tfvalue.KnownOr(m.Home, prior.Home)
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
