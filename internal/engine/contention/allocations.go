package contention

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// allocation names something that only one object can have at a time, such as "node port 30080".
type allocation string

func allocationOf(what string, value any) allocation { return allocation(fmt.Sprint(what, " ", value)) }

func claimOf(namespace, name string) allocation { return allocationOf("claim", namespace+"/"+name) }

// wantedBy returns what the declared objects need for themselves. A PVC is wanted unless the claims show that many
// nodes can mount it.
func wantedBy(declared, claims []*unstructured.Unstructured) sets.Set[allocation] {
	wanted := sets.New[allocation]()
	for _, u := range declared {
		wanted.Insert(heldBy(u)...)
		if u.GroupVersionKind().GroupKind() == object.PV && object.Map(u.Object, "spec", "claimRef") != nil {
			wanted.Insert(allocationOf("volume", u.GetName()))
		}
	}
	for _, claim := range claims {
		modes, _, _ := unstructured.NestedStringSlice(claim.Object, "spec", "accessModes")
		if sets.New(modes...).HasAny("ReadWriteMany", "ReadOnlyMany") {
			wanted.Delete(claimOf(claim.GetNamespace(), claim.GetName()))
		}
	}
	return wanted
}

// ContestedClaims returns the PVCs that both a declared and an old workload mount.
func ContestedClaims(declared, old []*unstructured.Unstructured) []object.ID {
	mountedBy := func(objects []*unstructured.Unstructured) sets.Set[object.ID] {
		ids := sets.New[object.ID]()
		for _, u := range objects {
			for _, name := range claimNames(podSpec(u)) {
				ids.Insert(object.ID{Kind: object.PVC.Kind, Namespace: u.GetNamespace(), Name: name})
			}
		}
		return ids
	}
	return mountedBy(declared).Intersection(mountedBy(old)).UnsortedList()
}

func claimNames(podSpec map[string]any) (names []string) {
	for _, volume := range object.Maps(podSpec, "volumes") {
		if name := object.String(volume, "persistentVolumeClaim", "claimName"); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// heldBy returns the allocations that a controller or the scheduler gives to an object, after its write.
func heldBy(u *unstructured.Unstructured) []allocation {
	if spec := podSpec(u); spec != nil {
		return podAllocations(u.GetNamespace(), spec)
	}
	if u.GroupVersionKind().GroupKind() == object.Service {
		return loadBalancerAddresses(u)
	}
	// A custom kind that makes a PVC commonly has the PVC's spec under one of these keys.
	spec := object.Map(u.Object, "spec")
	volume := cmp.Or(
		object.String(spec, "volumeName"),
		object.String(spec, "pvc", "volumeName"),
		object.String(spec, "storage", "volumeName"),
	)
	if volume == "" {
		return nil
	}
	return []allocation{allocationOf("volume", volume)}
}

func podAllocations(namespace string, spec map[string]any) (held []allocation) {
	for _, name := range claimNames(spec) {
		held = append(held, claimOf(namespace, name))
	}
	onHostNetwork := spec["hostNetwork"] == true
	for _, container := range slices.Concat(object.Maps(spec, "initContainers"), object.Maps(spec, "containers")) {
		if onHostNetwork { // It need not declare its ports, but a renamed workload's containers keep their names.
			held = append(held, allocationOf("host network", container["name"]))
		}
		for _, port := range object.Maps(container, "ports") {
			number := object.Int64(port, "hostPort")
			if onHostNetwork {
				number = object.Int64(port, "containerPort")
			}
			if number != 0 {
				held = append(held, allocationOf(cmp.Or(object.String(port, "protocol"), "TCP")+" host port", number))
			}
		}
	}
	return held
}

// loadBalancerAddresses looks in all annotations, because each implementation has its own for a fixed address.
func loadBalancerAddresses(service *unstructured.Unstructured) (held []allocation) {
	if object.String(service.Object, "spec", "type") != "LoadBalancer" {
		return nil
	}
	candidates := []string{object.String(service.Object, "spec", "loadBalancerIP")}
	for _, ingress := range object.Maps(service.Object, "status", "loadBalancer", "ingress") {
		candidates = append(candidates, object.String(ingress, "ip"))
	}
	for _, value := range service.GetAnnotations() {
		candidates = append(candidates, strings.Split(value, ",")...)
	}
	for _, candidate := range candidates {
		if address, err := netip.ParseAddr(strings.TrimSpace(candidate)); err == nil {
			held = append(held, allocationOf("address", address))
		}
	}
	return held
}

// serviceAllocations returns what the API server allocates during the write of a Service.
func serviceAllocations(service *unstructured.Unstructured) (held []allocation) {
	spec := object.Map(service.Object, "spec")
	held = clusterIPs(spec)
	ports := []int64{object.Int64(spec, "healthCheckNodePort")}
	for _, port := range object.Maps(spec, "ports") {
		ports = append(ports, object.Int64(port, "nodePort"))
	}
	for _, port := range ports {
		if port != 0 {
			held = append(held, allocationOf("node port", port))
		}
	}
	return held
}

func clusterIPs(spec map[string]any) (held []allocation) {
	addresses, _, _ := unstructured.NestedStringSlice(spec, "clusterIPs")
	for _, address := range append(addresses, object.String(spec, "clusterIP")) {
		if address != "" && address != "None" {
			held = append(held, allocationOf("cluster IP", address))
		}
	}
	return held
}

// DropAllocations removes from a Service what an old Service holds, so that a dry run can check the rest of it.
func DropAllocations(service, old *unstructured.Unstructured) {
	held := sets.New(serviceAllocations(old)...)
	spec := object.Map(service.Object, "spec")
	for _, port := range object.Maps(spec, "ports") {
		if held.Has(allocationOf("node port", port["nodePort"])) {
			delete(port, "nodePort")
		}
	}
	if held.Has(allocationOf("node port", spec["healthCheckNodePort"])) {
		delete(spec, "healthCheckNodePort")
	}
	if held.HasAny(clusterIPs(spec)...) {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
}
