package containervm

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/containervm"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

type model struct {
	machine.Model
	Image          types.String `tfsdk:"image"`
	Requests       types.Object `tfsdk:"requests"`
	Limits         types.Object `tfsdk:"limits"`
	Replicas       types.Int64  `tfsdk:"replicas"`
	DNSServers     types.List   `tfsdk:"dns_servers"`
	User           types.String `tfsdk:"user"`
	AuthorizedKeys types.List   `tfsdk:"ssh_authorized_keys"`
	PasswordWO     types.String `tfsdk:"password_wo"`
	Sudo           types.Bool   `tfsdk:"sudo"`
	Home           types.Object `tfsdk:"home"`

	HomeSummary   types.Object `tfsdk:"home_summary"`
	HostKey       types.String `tfsdk:"host_key"`
	ReadyReplicas types.Int64  `tfsdk:"ready_replicas"`
}

type serviceModel struct {
	machine.ServiceModel
	Port     types.Int64 `tfsdk:"port"`
	NodePort types.Int64 `tfsdk:"node_port"`
}

// resourceNames maps the attributes of requests and limits to their names in Kubernetes.
var resourceNames = map[string]corev1.ResourceName{
	"cpu":               corev1.ResourceCPU,
	"memory":            corev1.ResourceMemory,
	"ephemeral_storage": corev1.ResourceEphemeralStorage,
}

// Reconciler implements typedresource.ResourceModel.
func (m *model) Reconciler(ctx context.Context, _ *model) (*containervm.VM, error) {
	meta, metaErr := m.Meta()
	placement, placementErr := m.Placement(ctx)
	service, serviceErr := m.service(ctx)
	return &containervm.VM{
		Meta:      meta,
		Placement: placement,
		Image:     m.Image.ValueString(),
		Resources: corev1.ResourceRequirements{
			Requests: resourceList(m.Requests),
			Limits:   resourceList(m.Limits),
		},
		Replicas:         ptr.Deref(m.Replicas.ValueInt64Pointer(), 1),
		DNSServers:       attr.Strings(m.DNSServers),
		User:             cmp.Or(m.User.ValueString(), "user"),
		AuthorizedKeys:   machine.ReadAuthorizedKeys(m.AuthorizedKeys),
		Sudo:             m.Sudo.IsNull() || m.Sudo.ValueBool(),
		Password:         attr.Password(m.PasswordWO),
		WriteOnlyVersion: m.WOVersion.ValueString(),
		Home:             m.home(),
		Service:          service,
	}, errors.Join(metaErr, placementErr, serviceErr)
}

func resourceList(quantities types.Object) corev1.ResourceList {
	resources := corev1.ResourceList{}
	for argument, name := range resourceNames {
		quantity := attr.StringField(quantities, argument)
		if !quantity.IsNull() {
			resources[name] = attr.Quantity(quantity)
		}
	}
	return resources
}

func (m *model) home() *containervm.Home {
	if m.Home.IsNull() {
		return nil
	}
	return &containervm.Home{
		PVC:          attr.StringField(m.Home, "claim_name").ValueString(),
		Capacity:     attr.StringField(m.Home, "capacity").ValueString(),
		StorageClass: attr.StringField(m.Home, "storage_class").ValueString(),
		VolumeName:   attr.StringField(m.Home, "volume_name").ValueString(),
	}
}

func (m *model) service(ctx context.Context) (expose.Service, error) {
	var service serviceModel
	diags := m.Service.As(ctx, &service, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true})
	return service.WithPorts(expose.Port{
		Name:       "ssh",
		Port:       cmp.Or(service.Port.ValueInt64(), containervm.SSHPort),
		TargetPort: containervm.SSHPort,
		NodePort:   service.NodePort.ValueInt64(),
	}), diagnostics.AsError(diags)
}

// RequiresReplace replaces the VM if the PVC that it created must move to another class or PV, because a PVC
// cannot be recreated while a pod uses it.
func (m *model) RequiresReplace(_ context.Context, prior *model, _ bool) []lifecycle.Replacement {
	home := attr.KnownOr(m.Home, prior.Home)
	createsPVC := func(home types.Object) bool { return !attr.StringField(home, "capacity").IsNull() }
	changed := func(name string) bool { return !attr.StringField(home, name).Equal(attr.StringField(prior.Home, name)) }
	if createsPVC(home) && createsPVC(prior.Home) && (changed("storage_class") || changed("volume_name")) {
		return []lifecycle.Replacement{{
			Argument: "home",
			Reason:   "the home directory's PVC cannot move to another StorageClass or PersistentVolume",
		}}
	}
	return nil
}

// PlanComputed implements typedresource.ResourceModel. An update keeps the host key, unless drift may have changed it.
func (m *model) PlanComputed(_ *containervm.VM, _, undrifted *model) {
	m.ReadyReplicas = types.Int64Unknown()
	m.Endpoints = machine.UnknownEndpoints()
	m.HostKey = types.StringUnknown()
	if undrifted != nil && undrifted.HostKey.ValueString() != "" {
		m.HostKey = undrifted.HostKey
	}
}

// SetStatus implements typedresource.ResourceModel.
func (m *model) SetStatus(status containervm.Status, o attr.Observer) {
	attr.Observe(o, &m.HostKey, types.StringValue(status.HostKey))
	attr.Observe(o, &m.ReadyReplicas, types.Int64Value(status.ReadyReplicas))
	attr.Observe(o, &m.Endpoints, machine.EndpointsValue(status.Endpoints))
}
