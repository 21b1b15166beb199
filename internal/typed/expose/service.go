// Package expose builds the Service of a KubeVirt VM or a container VM, and finds the addresses at which that
// Service can be reached.
package expose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var serviceKind = corev1.SchemeGroupVersion.WithKind("Service")

// Service is the spec of a VM's Service, which has the same name as the VM.
type Service struct {
	// Type defaults to ClusterIP.
	Type        corev1.ServiceType
	Ports       []Port
	ExternalIPs []string
	Annotations map[string]string
}

// Port is one port of a Service.
type Port struct {
	// Name defaults to the protocol and the port, as in tcp-22.
	Name string
	// Protocol defaults to TCP.
	Protocol string
	Port     int64
	// TargetPort defaults to Port.
	TargetPort int64
	// NodePort is zero to let the API server choose.
	NodePort int64
}

// ID names a VM's Service.
func ID(vm typed.Meta) object.ID { return vm.ID(serviceKind.GroupKind(), vm.Name) }

func (s Service) typeOrDefault() corev1.ServiceType {
	return cmp.Or(s.Type, corev1.ServiceTypeClusterIP)
}

// Validate rejects a node port on a Service whose type has no node ports.
func (s Service) Validate() error {
	hasNodePort := slices.ContainsFunc(s.Ports, func(p Port) bool { return p.NodePort != 0 })
	if hasNodePort && s.typeOrDefault() == corev1.ServiceTypeClusterIP {
		return typed.InvalidArgument("service", "node_port needs the type NodePort or LoadBalancer. "+
			"Set type, or remove node_port")
	}
	return nil
}

// Build returns the Service that selects the pods with these labels.
func (s Service) Build(vm typed.Meta, podLabels map[string]string) (engine.Object, error) {
	var ports []typed.Fields
	for _, p := range s.Ports {
		protocol := cmp.Or(p.Protocol, "TCP")
		ports = append(ports, typed.Fields{
			"name":       cmp.Or(p.Name, fmt.Sprintf("%s-%d", strings.ToLower(protocol), p.Port)),
			"protocol":   protocol,
			"port":       p.Port,
			"targetPort": cmp.Or(p.TargetPort, p.Port),
			"nodePort":   typed.NilIfZero(p.NodePort),
		})
	}
	document, err := typed.BuildObject(serviceKind, vm.Namespace, vm.Name, typed.Fields{
		"metadata": typed.Fields{"annotations": s.Annotations},
		"spec": typed.Fields{
			"type":        s.typeOrDefault(),
			"selector":    podLabels,
			"ports":       ports,
			"externalIPs": s.ExternalIPs,
		},
	})
	return engine.Object{Document: document}, err
}

// Parse is the inverse of Build, for an import. It omits the node ports that the API server chose.
func Parse(live *unstructured.Unstructured) Service {
	declared := typed.FromFields[corev1.Service](ssa.Extract(live).Object)
	s := Service{Type: declared.Spec.Type, ExternalIPs: declared.Spec.ExternalIPs, Annotations: declared.Annotations}
	for _, p := range declared.Spec.Ports {
		port := Port{
			Name:       p.Name,
			Protocol:   string(p.Protocol),
			Port:       int64(p.Port),
			TargetPort: int64(p.TargetPort.IntVal),
		}
		if hasExplicitNodePort(live, p) {
			port.NodePort = int64(p.NodePort)
		}
		s.Ports = append(s.Ports, port)
	}
	return s
}

// hasExplicitNodePort relies on the fact that a node port that the API server allocates has no field manager.
func hasExplicitNodePort(live *unstructured.Unstructured, p corev1.ServicePort) bool {
	key := fieldpath.KeyByFields("port", int(p.Port), "protocol", string(p.Protocol))
	return len(managedfields.OwnersAt(live, fieldpath.MakePathOrDie("spec", "ports", key, "nodePort"))) > 0
}

// Wait waits until a load balancer has an address. A Service with external IPs is reachable without that address.
func (s Service) Wait(ctx context.Context, scope *typed.Scope, vm typed.Meta) error {
	if len(s.ExternalIPs) > 0 {
		return nil
	}
	return scope.Await(ctx, readiness.Evaluate, ID(vm))
}
