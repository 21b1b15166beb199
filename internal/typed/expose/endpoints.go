package expose

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Endpoint is the address and port at which a client reaches one port of a Service.
type Endpoint struct {
	// Name is the name of the Service's port.
	Name    string
	Address string
	Port    int64
}

// ReadEndpoints returns an endpoint for each port of a VM's Service, or nil if the Service does not exist.
// It uses the first address that exists: the load balancer's, an external IP, a node's, or the cluster IP.
// The node is the VM's own node, or any node if nodeName is empty.
func ReadEndpoints(ctx context.Context, scope *typed.Scope, vm typed.Meta, nodeName string) ([]Endpoint, error) {
	live, err := scope.Get(ctx, ID(vm))
	if live == nil {
		return nil, err
	}
	service := typed.FromFields[corev1.Service](live.Object)
	var nodes []*unstructured.Unstructured
	if externalAddress(service) == "" && service.Spec.Type != corev1.ServiceTypeClusterIP {
		nodes, err = typed.IgnoreForbidden(scope.List(ctx, object.Node, nodeQuery(nodeName)))
	}
	return endpointsOf(service, firstNodeAddress(nodes)), err
}

func nodeQuery(name string) kube.ListOptions {
	if name == "" {
		return kube.ListOptions{LabelSelector: corev1.LabelHostname}
	}
	return kube.ListOptions{FieldSelector: "metadata.name=" + name}
}

// endpointsOf uses the node ports if nodeAddress is not empty.
func endpointsOf(service corev1.Service, nodeAddress string) []Endpoint {
	address := cmp.Or(nodeAddress, externalAddress(service), service.Spec.ClusterIP)
	var endpoints []Endpoint
	for _, p := range service.Spec.Ports {
		port := p.Port
		if nodeAddress != "" && p.NodePort != 0 {
			port = p.NodePort
		}
		endpoints = append(endpoints, Endpoint{Name: p.Name, Address: address, Port: int64(port)})
	}
	return endpoints
}

// externalAddress returns the load balancer's address, or else an external IP, or else "".
func externalAddress(service corev1.Service) string {
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if address := cmp.Or(ingress.IP, ingress.Hostname); address != "" {
			return address
		}
	}
	return cmp.Or(service.Spec.ExternalIPs...)
}

// firstNodeAddress returns the external or else the internal IP of the first node that has either.
func firstNodeAddress(nodes []*unstructured.Unstructured) string {
	for _, node := range nodes {
		address := cmp.Or(addressOf(node, corev1.NodeExternalIP), addressOf(node, corev1.NodeInternalIP))
		if address != "" {
			return address
		}
	}
	return ""
}

func addressOf(node *unstructured.Unstructured, addressType corev1.NodeAddressType) string {
	for _, address := range object.Maps(node.Object, "status", "addresses") {
		if address["type"] == string(addressType) {
			return object.String(address, "address")
		}
	}
	return ""
}
