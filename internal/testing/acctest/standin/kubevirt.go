package standin

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var (
	vms         = resource{Group: "kubevirt.io", Version: "v1", Resource: "virtualmachines"}
	instances   = resource{Group: "kubevirt.io", Version: "v1", Resource: "virtualmachineinstances"}
	dataVolumes = resource{Group: "cdi.kubevirt.io", Version: "v1beta1", Resource: "datavolumes"}
)

const vmFinalizer = "kubevirt.io/virtualMachineControllerFinalize"

// KubeVirt is KubeVirt 1.9 and CDI 1.66, with guests that are only a status.
var KubeVirt = Operator{
	Name: "kubevirt",
	definitions: []definition{
		{resource: vms, kind: "VirtualMachine", folder: "kubevirt"},
		{resource: instances, kind: "VirtualMachineInstance", folder: "kubevirt", plainStatus: true},
		{resource: dataVolumes, kind: "DataVolume", folder: "cdi"},
	},
	start: func(c *acctest.Cluster, a api) func() {
		c.ClusterWebhook("virtualmachines, datavolumes", admitMachine)
		c.Aggregate("subresources.kubevirt.io", "PUT /namespaces/{namespace}/virtualmachines/{name}/restart", a.restart)
		return func() {
			a.each(vms, a.reconcileVM)
			a.each(instances, a.runInstance)
			a.each(dataVolumes, a.fillDisk)
		}
	},
	surround: startProvisioner,
}

func admitMachine(review acctest.Review) acctest.Admission {
	if review.New == nil {
		return acctest.Admission{}
	}
	spec := object.Map(review.New.Object, "spec")
	switch isDisk := review.New.GetKind() == "DataVolume"; {
	case isDisk && review.Old != nil && !reflect.DeepEqual(spec, review.Old.Object["spec"]):
		return acctest.Admission{Denial: "Cannot update DataVolume Spec"}
	case isDisk:
		return acctest.Admission{}
	case (spec["running"] == nil) == (spec["runStrategy"] == nil):
		return acctest.Admission{Denial: "Running and RunStrategy are mutually exclusive, and one must be specified"}
	}
	defaults := fields{"spec": fields{"architecture": "amd64", "domain": fields{"machine": fields{"type": "q35"}}}}
	if review.Old == nil {
		object.Merge(defaults, fields{
			"metadata": fields{"annotations": fields{"kubevirt.io/pci-topology-version": "v3"}},
			"spec":     fields{"domain": fields{"firmware": fields{"uuid": uuid.NewUUID(), "serial": rand.Text()}}},
		})
	}
	object.Merge(defaults, object.Map(spec, "template"))
	return acctest.Admission{Patch: string(encode([]fields{{"op": "add", "path": "/spec/template", "value": defaults}}))}
}

func wantsToRun(vm *live) bool {
	return object.Field(vm.Object, "spec", "running") == true || object.Text(vm.Object, "spec", "runStrategy") == "Always"
}

func (a api) restart(w http.ResponseWriter, r *http.Request) {
	status := http.StatusConflict
	_ = a.try(func() {
		namespace, name := r.PathValue("namespace"), r.PathValue("name")
		if instance := a.get(instances, namespace, name); instance != nil && wantsToRun(a.get(vms, namespace, name)) {
			a.remove(instances, instance)
			status = http.StatusAccepted
		}
	})
	w.WriteHeader(status)
}

// startedAnnotation holds the generation and a hash of the template from which an instance was made.
const startedAnnotation = "kubewright.test/started"

func (a api) reconcileVM(vm *live) {
	instance := a.get(instances, vm.GetNamespace(), vm.GetName())
	if vm.GetDeletionTimestamp() != nil && instance == nil {
		a.edit(vms, vm, func() { vm.SetFinalizers(nil) })
		return
	} else if vm.GetDeletionTimestamp() == nil {
		a.edit(vms, vm, func() { vm.SetFinalizers([]string{vmFinalizer}) })
		a.holdTemplatedDisks(vm)
	}
	template, summary := object.Map(vm.Object, "spec", "template"), a.diskStatus(vm)
	switch running := wantsToRun(vm) && vm.GetDeletionTimestamp() == nil; {
	case instance != nil && !running:
		a.remove(instances, instance)
	case instance == nil && running && summary == "":
		content := typed.Plain(template)
		object.Merge(content, fields{"apiVersion": "kubevirt.io/v1", "kind": "VirtualMachineInstance", "metadata": fields{
			"name": vm.GetName(), "finalizers": []string{vmFinalizer}, "annotations": fields{startedAnnotation: fmt.Sprint(vm.GetGeneration(), " ", hashOf(template["spec"]))},
		}})
		a.create(instances, vm, content)
	}
	status := fields{"printableStatus": cmp.Or(summary, "Stopped"), "conditions": []fields{{"type": "Ready", "status": "False", "reason": "VMINotExists"}}}
	for _, generation := range []string{"observedGeneration", "desiredGeneration"} { // They move only while there is an instance.
		status[generation] = object.Integer(vm.Object, "status", generation)
	}
	if instance != nil {
		object.Merge(status, statusWith(vm, instance))
	}
	a.setStatus(vms, vm, status)
}

func statusWith(vm, instance *live) fields {
	var generation int64
	var hash string
	_, _ = fmt.Sscan(instance.GetAnnotations()[startedAnnotation], &generation, &hash)
	conditions, phase := object.Maps(instance.Object, "status", "conditions"), object.Text(instance.Object, "status", "phase")
	if hash != hashOf(object.Field(vm.Object, "spec", "template", "spec")) {
		conditions = append(conditions, fields{"type": "RestartRequired", "status": "True"})
	}
	summary := map[string]string{"Running": "Running", "Scheduling": "ErrorUnschedulable"}[phase]
	return fields{
		"created": true, "ready": phase == "Running", "printableStatus": cmp.Or(summary, "Starting"), "conditions": conditions,
		"observedGeneration": generation, "desiredGeneration": vm.GetGeneration(),
	}
}

// holdTemplatedDisks makes those that are missing, and adopts those that have no owner.
func (a api) holdTemplatedDisks(vm *live) {
	for _, template := range object.Maps(vm.Object, "spec", "dataVolumeTemplates") {
		if disk := a.get(dataVolumes, vm.GetNamespace(), object.Text(template, "metadata", "name")); disk == nil {
			a.create(dataVolumes, vm, fields{"apiVersion": "cdi.kubevirt.io/v1beta1", "kind": "DataVolume", "metadata": template["metadata"], "spec": template["spec"]})
		} else {
			a.edit(dataVolumes, disk, func() { disk.SetOwnerReferences(ownedBy(vm)) })
		}
	}
}

// diskStatus is empty once an instance can be started.
func (a api) diskStatus(vm *live) string {
	for _, volume := range object.Maps(vm.Object, "spec", "template", "spec", "volumes") {
		if name := object.Text(volume, "dataVolume", "name"); name != "" {
			switch disk := a.get(dataVolumes, vm.GetNamespace(), name); {
			case disk == nil:
				return "ErrorPvcNotFound"
			case object.Text(disk.Object, "status", "phase") == "Failed" || object.Integer(disk.Object, "status", "restartCount") > 0:
				return "DataVolumeError"
			case !slices.Contains([]string{"Succeeded", "WaitForFirstConsumer"}, object.Text(disk.Object, "status", "phase")):
				return "Provisioning"
			}
		}
	}
	return ""
}

// runInstance takes one step on each pass. The address comes after Ready, and behind another.
// An instance that asks for a terabyte finds no node with KVM.
func (a api) runInstance(instance *live) {
	status := object.Map(instance.Object, "status")
	a.edit(instances, instance, func() {
		switch {
		case instance.GetDeletionTimestamp() != nil && status["phase"] == "Succeeded":
			instance.SetFinalizers(nil)
		case instance.GetDeletionTimestamp() != nil:
			instance.Object["status"] = fields{"phase": "Succeeded"}
		case object.Text(instance.Object, "spec", "domain", "resources", "requests", "memory") == "1Ti":
			instance.Object["status"] = fields{"phase": "Scheduling", "conditions": []fields{{
				"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/3 nodes are available: 3 Insufficient devices.kubevirt.io/kvm, 3 Insufficient memory",
			}}}
		case status["phase"] != "Running" && !a.awaitsDisks(instance):
			instance.Object["status"] = fields{"phase": "Running", "conditions": []fields{{"type": "Ready", "status": "True"}}}
		case status["phase"] == "Running":
			devices := []fields{{"interfaceName": "docker0", "ipAddress": "172.17.0.1"}}
			for i, network := range slices.Backward(object.Maps(instance.Object, "spec", "networks")) {
				devices = append(devices, fields{"name": network["name"], "ipAddress": fmt.Sprintf("192.0.2.%d", i+1)})
			}
			status["interfaces"] = devices
		}
	})
}

func (a api) awaitsDisks(instance *live) bool {
	return slices.ContainsFunc(object.Maps(instance.Object, "spec", "volumes"), func(volume fields) bool {
		name := object.Text(volume, "dataVolume", "name")
		return name != "" && object.Text(cmp.Or(a.get(dataVolumes, instance.GetNamespace(), name), &live{}).Object, "status", "phase") != "Succeeded"
	})
}
