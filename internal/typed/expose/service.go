// Package expose puts a Service in front of a machine, and tells where that can be reached.
package expose

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var serviceKind = corev1.SchemeGroupVersion.WithKind("Service")

// Service has the name of its machine.
type Service struct {
	Type        string
	Ports       []Port
	ExternalIPs []string
	Annotations map[string]string
}

// Port has defaults for all but Port.
type Port struct {
	Name, Protocol             string
	Port, TargetPort, NodePort int64
}

// ID names a machine's Service.
func ID(machine typed.Meta) object.ID { return machine.ID(serviceKind.GroupKind(), machine.Name) }

// Document returns the Service for the pods with these labels.
func (s Service) Document(machine typed.Meta, selector map[string]string) (manifest.Document, error) {
	var ports []typed.Fields
	for _, p := range s.Ports {
		if p.NodePort != 0 && cmp.Or(s.Type, "ClusterIP") == "ClusterIP" {
			return manifest.Document{}, typed.Invalid("service", "node_port needs the type NodePort or LoadBalancer")
		}
		protocol := cmp.Or(p.Protocol, "TCP")
		ports = append(ports, typed.Fields{
			"name": cmp.Or(p.Name, fmt.Sprintf("%s-%d", strings.ToLower(protocol), p.Port)), "protocol": protocol,
			"port": p.Port, "targetPort": cmp.Or(p.TargetPort, p.Port), "nodePort": typed.OrNil(p.NodePort),
		})
	}
	return typed.Document(serviceKind, machine.Namespace, machine.Name, typed.Fields{
		"metadata": typed.Fields{"annotations": s.Annotations},
		"spec":     typed.Fields{"type": cmp.Or(s.Type, "ClusterIP"), "selector": selector, "ports": ports, "externalIPs": s.ExternalIPs},
	})
}

// Read is the inverse of Document. It leaves out the node ports that the server chose.
func Read(live *unstructured.Unstructured) Service {
	declared := typed.As[corev1.Service](ssa.Extract(live).Object)
	s := Service{Type: string(declared.Spec.Type), ExternalIPs: declared.Spec.ExternalIPs, Annotations: declared.Annotations}
	for _, p := range declared.Spec.Ports {
		port := Port{Name: p.Name, Protocol: string(p.Protocol), Port: int64(p.Port), TargetPort: int64(p.TargetPort.IntVal)}
		if key := fieldpath.KeyByFields("port", int(p.Port), "protocol", string(p.Protocol)); len(managedfields.OwnersAt(live, fieldpath.MakePathOrDie("spec", "ports", key, "nodePort"))) > 0 {
			port.NodePort = int64(p.NodePort)
		}
		s.Ports = append(s.Ports, port)
	}
	return s
}

// Await waits for a load balancer's address, unless the Service has others.
func (s Service) Await(ctx context.Context, scope *typed.Scope, machine typed.Meta) error {
	if len(s.ExternalIPs) > 0 {
		return nil
	}
	return scope.Await(ctx, readiness.Of, ID(machine))
}

// Endpoint is one way to a port.
type Endpoint struct {
	Name, Address string
	Port          int64
}

// Endpoints returns, for each port, the outermost address that the Service has. A node port is
// given on the machine's own node, if that is known.
func Endpoints(ctx context.Context, scope *typed.Scope, machine typed.Meta, node string) (endpoints []Endpoint, err error) {
	live, err := scope.Get(ctx, ID(machine))
	if live == nil {
		return nil, err
	}
	service := typed.As[corev1.Service](live.Object)
	var outer []string
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		outer = append(outer, cmp.Or(ingress.IP, ingress.Hostname))
	}
	address, onNode := cmp.Or(append(outer, service.Spec.ExternalIPs...)...), false
	if address == "" && service.Spec.Type != corev1.ServiceTypeClusterIP {
		address, err = typed.IfAllowed(nodeAddress(ctx, scope, node))
		onNode = address != ""
	}
	for _, port := range service.Spec.Ports {
		if onNode && port.NodePort != 0 {
			port.Port = port.NodePort
		}
		endpoints = append(endpoints, Endpoint{port.Name, cmp.Or(address, service.Spec.ClusterIP), int64(port.Port)})
	}
	return endpoints, err
}

func nodeAddress(ctx context.Context, scope *typed.Scope, name string) (string, error) {
	query := kube.Query{LabelSelector: corev1.LabelHostname}
	if name != "" {
		query = kube.Query{FieldSelector: "metadata.name=" + name}
	}
	nodes, err := scope.List(ctx, object.Node, query)
	for _, node := range nodes {
		if address := cmp.Or(addressOf(node, corev1.NodeExternalIP), addressOf(node, corev1.NodeInternalIP)); address != "" {
			return address, nil
		}
	}
	return "", err
}

func addressOf(node *unstructured.Unstructured, kind corev1.NodeAddressType) string {
	for _, address := range object.Maps(node.Object, "status", "addresses") {
		if address["type"] == string(kind) {
			return object.Text(address, "address")
		}
	}
	return ""
}
