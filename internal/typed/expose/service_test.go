package expose

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestNodePortNeedsATypeThatHasNodePorts(t *testing.T) {
	ports := []Port{{Port: 22}, {Port: 53, NodePort: 30053}}
	require.ErrorContains(t, Service{Ports: ports}.Validate(), "node_port needs the type")
	require.NoError(t, Service{Type: corev1.ServiceTypeLoadBalancer, Ports: ports}.Validate())
	require.NoError(t, Service{Ports: ports[:1]}.Validate())
}

func TestBuildFillsInDefaults(t *testing.T) {
	s := Service{Ports: []Port{
		{Port: 22},
		{Port: 53, Protocol: "UDP"},
		{Name: "web", Port: 80, TargetPort: 8080, NodePort: 30080},
	}}
	built, err := s.Build(typed.Meta{Namespace: "ns", Name: "vm"}, map[string]string{"a": "b"})
	require.NoError(t, err)
	spec := typed.FromFields[corev1.Service](built.Object.Object).Spec
	require.Equal(t, corev1.ServiceSpec{
		Type:     corev1.ServiceTypeClusterIP,
		Selector: map[string]string{"a": "b"},
		Ports: []corev1.ServicePort{
			{Name: "tcp-22", Protocol: "TCP", Port: 22, TargetPort: intstr.FromInt32(22)},
			{Name: "udp-53", Protocol: "UDP", Port: 53, TargetPort: intstr.FromInt32(53)},
			{Name: "web", Protocol: "TCP", Port: 80, TargetPort: intstr.FromInt32(8080), NodePort: 30080},
		},
	}, spec)
}

func TestParseOmitsAllocatedNodePorts(t *testing.T) {
	live := kubetest.FromYAML(t, `
apiVersion: v1
kind: Service
metadata:
  name: vm
  managedFields:
  - manager: `+ownership.FieldManager+`
    operation: Apply
    apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:type: {}
        f:ports:
          'k:{"port":22,"protocol":"TCP"}': {.: {}, f:port: {}, f:protocol: {}, f:targetPort: {}}
          'k:{"port":80,"protocol":"TCP"}': {.: {}, f:port: {}, f:protocol: {}, f:targetPort: {}, f:nodePort: {}}
spec:
  type: NodePort
  ports:
  - {port: 22, protocol: TCP, targetPort: 22, nodePort: 31234}
  - {port: 80, protocol: TCP, targetPort: 8080, nodePort: 30080}`)
	require.Equal(t, Service{Type: corev1.ServiceTypeNodePort, Ports: []Port{
		{Protocol: "TCP", Port: 22, TargetPort: 22},
		{Protocol: "TCP", Port: 80, TargetPort: 8080, NodePort: 30080},
	}}, Parse(live))
}

func TestEndpointsOf(t *testing.T) {
	for name, test := range map[string]struct {
		ingress, externalIPs, node string
		address                    string
		port                       int64
	}{
		"load balancer's IP":   {"{ip: balancer, hostname: name}", "external", "", "balancer", 22},
		"load balancer's name": {"{hostname: name}", "", "", "name", 22},
		"external IP":          {"", "external, other", "", "external", 22},
		"node":                 {"", "", "node", "node", 30022},
		"cluster IP":           {"", "", "", "cluster", 22},
	} {
		live := kubetest.FromYAML(t, fmt.Sprintf(`
spec: {clusterIP: cluster, externalIPs: [%s], ports: [{name: ssh, port: 22, nodePort: 30022}]}
status: {loadBalancer: {ingress: [%s]}}`, test.externalIPs, test.ingress))
		got := endpointsOf(typed.FromFields[corev1.Service](live.Object), test.node)
		require.Equal(t, []Endpoint{{Name: "ssh", Address: test.address, Port: test.port}}, got, name)
	}
}

func TestFirstNodeAddress(t *testing.T) {
	named := kubetest.FromYAML(t, "status: {addresses: [{type: Hostname, address: name}]}")
	private := kubetest.FromYAML(t, "status: {addresses: [{type: InternalIP, address: private}]}")
	public := kubetest.FromYAML(t,
		"status: {addresses: [{type: InternalIP, address: a}, {type: ExternalIP, address: public}]}")
	for want, nodes := range map[string][]*unstructured.Unstructured{
		"":        {named},
		"private": {named, private, public},
		"public":  {public},
	} {
		require.Equal(t, want, firstNodeAddress(nodes))
	}
}
