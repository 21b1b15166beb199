package containervm

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/modeltest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/containervm"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

// modelOf returns the model of a configuration that is written as YAML or JSON.
func modelOf(t *testing.T, arguments string) *model {
	t.Helper()
	return modeltest.FromYAML[model](t, New(), arguments)
}

func vmOf(t *testing.T, arguments string) *containervm.VM {
	t.Helper()
	v, err := modelOf(t, arguments).Reconciler(t.Context(), nil)
	require.NoError(t, err)
	return v
}

// reimport returns the VM that the arguments from an import of v describe.
func reimport(t *testing.T, v *containervm.VM) *containervm.VM {
	t.Helper()
	arguments := importArguments(v)
	arguments["name"] = v.Name
	text, err := json.Marshal(arguments)
	require.NoError(t, err)
	return vmOf(t, string(text))
}

const allArguments = `
name: dev
image: sshd
requests: {cpu: 500m}
limits: {memory: 128Mi, ephemeral_storage: 1Gi}
replicas: 0
node: node1
dns_servers: [192.0.2.53]
user: someone
ssh_authorized_keys: [key]
sudo: false
wo_version: "1"
home: {capacity: 1Gi, storage_class: fast, volume_name: pv}
service: {type: NodePort, port: 2222, node_port: 30022}
`

func TestDefaults(t *testing.T) {
	v := vmOf(t, "{name: dev, image: sshd}")
	require.Equal(t, "user", v.User)
	require.EqualValues(t, 1, v.Replicas)
	require.True(t, v.Sudo)
	require.Nil(t, v.Home)
	require.Equal(t, expose.Service{Ports: []expose.Port{{Name: "ssh", Port: 22, TargetPort: 22}}}, v.Service)
}

func TestAllArguments(t *testing.T) {
	quantity := apiresource.MustParse
	require.Equal(t, &containervm.VM{
		Meta:      typed.Meta{Namespace: "default", Name: "dev"},
		Placement: typed.Placement{Node: "node1"},
		Image:     "sshd",
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{"cpu": quantity("500m")},
			Limits:   corev1.ResourceList{"memory": quantity("128Mi"), "ephemeral-storage": quantity("1Gi")},
		},
		DNSServers:       []string{"192.0.2.53"},
		User:             "someone",
		AuthorizedKeys:   []string{"key"},
		Password:         "secret",
		WriteOnlyVersion: "1",
		Home:             &containervm.Home{Capacity: "1Gi", StorageClass: "fast", VolumeName: "pv"},
		Service: expose.Service{
			Type:  corev1.ServiceTypeNodePort,
			Ports: []expose.Port{{Name: "ssh", Port: 2222, TargetPort: 22, NodePort: 30022}},
		},
	}, vmOf(t, allArguments+`password_wo: "secret\r\n"`))
}

func TestImportArgumentsDescribeTheSameVM(t *testing.T) {
	for _, arguments := range []string{allArguments, "{name: dev, image: sshd, home: {claim_name: shared}}"} {
		require.Equal(t, vmOf(t, arguments), reimport(t, vmOf(t, arguments)))
	}
}

func TestRequiresReplace(t *testing.T) {
	const fast = "home: {capacity: 1Gi, storage_class: fast}"
	for name, test := range map[string]struct {
		prior, planned string
		want           bool
	}{
		"another class":      {fast, "home: {capacity: 1Gi, storage_class: slow}", true},
		"another PV":         {fast, "home: {capacity: 1Gi, storage_class: fast, volume_name: pv}", true},
		"a larger PVC":       {fast, "home: {capacity: 2Gi, storage_class: fast}", false},
		"an existing PVC":    {fast, "home: {claim_name: shared}", false},
		"a first home":       {"{}", fast, false},
		"no home any longer": {fast, "{}", false},
	} {
		t.Run(name, func(t *testing.T) {
			replacements := modelOf(t, test.planned).RequiresReplace(t.Context(), modelOf(t, test.prior), false)
			require.Equal(t, test.want, len(replacements) > 0)
		})
	}
}

func TestUpdateKeepsTheHostKeyUnlessThereIsDrift(t *testing.T) {
	status := containervm.Status{HostKey: "new", ReadyReplicas: 2}
	for want, undrifted := range map[string]*model{"old": modelOf(t, "host_key: old"), "new": nil} {
		m := modelOf(t, "{}")
		m.PlanComputed(nil, m, undrifted)
		m.SetStatus(status, attr.Observer{})
		require.Equal(t, want, m.HostKey.ValueString())
		require.EqualValues(t, 2, m.ReadyReplicas.ValueInt64())
	}
}
