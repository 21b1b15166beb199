package contention

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// allocation names something that only one object can have at a time, such as "node port 30080".
type allocation string

func allocationOf(what string, value any) allocation { return allocation(fmt.Sprint(what, " ", value)) }

func claimOf(namespace, name string) allocation { return allocationOf("claim", namespace+"/"+name) }

// wantedBy returns what the declared objects need for themselves.
func wantedBy(declared []*unstructured.Unstructured) sets.Set[allocation] {
	wanted := sets.New[allocation]()
	var shared []allocation
	for _, u := range declared {
		wanted.Insert(heldBy(u)...)
		kind := u.GroupVersionKind().GroupKind()
		if kind == object.PV && object.Map(u.Object, "spec", "claimRef") != nil {
			wanted.Insert(allocationOf("volume", u.GetName()))
		}
		modes, _, _ := unstructured.NestedStringSlice(u.Object, "spec", "accessModes")
		if kind == object.PVC && sets.New(modes...).HasAny("ReadWriteMany", "ReadOnlyMany") {
			shared = append(shared, claimOf(u.GetNamespace(), u.GetName()))
		}
	}
	return wanted.Delete(shared...)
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

// podSpec returns nil unless the object is a Pod or has a pod template.
func podSpec(u *unstructured.Unstructured) map[string]any {
	if u.GroupVersionKind().GroupKind() == object.Pod {
		return object.Map(u.Object, "spec")
	}
	if spec := object.Map(u.Object, "spec", "template", "spec"); spec["containers"] != nil {
		return spec
	}
	return nil
}

func podAllocations(namespace string, spec map[string]any) (held []allocation) {
	for _, volume := range object.Maps(spec, "volumes") {
		if name := object.String(volume, "persistentVolumeClaim", "claimName"); name != "" {
			held = append(held, claimOf(namespace, name))
		}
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
	addresses, _, _ := unstructured.NestedStringSlice(spec, "clusterIPs")
	for _, address := range append(addresses, object.String(spec, "clusterIP")) {
		if address != "" && address != "None" {
			held = append(held, allocationOf("cluster IP", address))
		}
	}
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

// DropAllocations removes from a Service what an old Service holds, so that a dry run can check the rest of it.
func DropAllocations(service, old *unstructured.Unstructured) {
	ssa.DropServiceAllocations(service, old)
	held := sets.New(serviceAllocations(old)...)
	spec := object.Map(service.Object, "spec")
	if held.Has(allocationOf("node port", spec["healthCheckNodePort"])) {
		delete(spec, "healthCheckNodePort")
	}
	addresses, _ := spec["clusterIPs"].([]any)
	if slices.ContainsFunc(addresses, func(address any) bool { return held.Has(allocationOf("cluster IP", address)) }) {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
}

// fitsInPlaceOf reports whether a workload's pod requests no more of any resource than an old workload's.
func fitsInPlaceOf(declared, old *unstructured.Unstructured) bool {
	available := requestsOf(old)
	for name, request := range requestsOf(declared) {
		if request > available[name] {
			return false
		}
	}
	return true
}

// requestsOf returns the sum of a pod's requests, in thousandths. A limit stands in for a missing request.
func requestsOf(workload *unstructured.Unstructured) map[string]int64 {
	total := map[string]int64{}
	for _, container := range object.Maps(podSpec(workload), "containers") {
		requests := map[string]any{}
		object.Merge(requests, object.Map(container, "resources", "limits"))
		object.Merge(requests, object.Map(container, "resources", "requests"))
		for name, value := range requests {
			quantity, _ := resource.ParseQuantity(fmt.Sprint(value)) // The API server has validated it.
			total[name] += quantity.MilliValue()
		}
	}
	return total
}
