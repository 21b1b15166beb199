package standin

import (
	"cmp"
	"fmt"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const (
	vmFinalizer = "kubevirt.io/virtualMachineControllerFinalize"
	// startedAnnotation holds the VM's generation and a hash of its template when the instance was created.
	startedAnnotation = "kubewright.test/started"
)

func wantsToRun(vm *live) bool {
	spec := object.Map(vm.Object, "spec")
	return spec["running"] == true || spec["runStrategy"] == "Always"
}

func (a api) reconcileVM(vm *live) {
	instance := a.get(instances, vm.GetNamespace(), vm.GetName())
	terminating := vm.GetDeletionTimestamp() != nil
	if terminating && instance == nil {
		a.edit(vms, vm, func() { vm.SetFinalizers(nil) })
		return
	}
	if !terminating {
		a.edit(vms, vm, func() { vm.SetFinalizers([]string{vmFinalizer}) })
		a.ensureTemplatedDisks(vm)
	}
	diskStatus := a.diskStatus(vm)
	shouldRun := wantsToRun(vm) && !terminating
	switch {
	case instance != nil && !shouldRun:
		a.remove(instances, instance)
	case instance == nil && shouldRun && diskStatus == "":
		a.syncStatePVC(vm)
		a.create(revisions, vm, revisionFor(vm))
		a.create(instances, vm, instanceFor(vm))
	}
	status := stoppedVMStatus(vm, diskStatus)
	if instance != nil {
		object.Merge(status, vmStatusFromInstance(vm, instance))
	}
	object.Merge(status, snapshotControllersStatus(vm))
	a.setStatus(vms, vm, status)
}

func vmTemplateHash(vm *live) string {
	return hashOf(object.Field(vm.Object, "spec", "template", "spec"))
}

func revisionName(vm *live) string {
	return fmt.Sprintf("revision-start-vm-%s-%d", vm.GetUID(), vm.GetGeneration())
}

// revisionFor records the spec from which an instance starts.
func revisionFor(vm *live) fields {
	return fields{
		"apiVersion": "apps/v1",
		"kind":       "ControllerRevision",
		"metadata":   fields{"name": revisionName(vm)},
		"revision":   vm.GetGeneration(),
		"data":       fields{"spec": vm.Object["spec"]},
	}
}

func instanceFor(vm *live) fields {
	instance := typed.ToFields(object.Map(vm.Object, "spec", "template"))
	object.Merge(instance, fields{
		"apiVersion": "kubevirt.io/v1",
		"kind":       "VirtualMachineInstance",
		"status":     fields{"virtualMachineRevisionName": revisionName(vm)},
		"metadata": fields{
			"name":        vm.GetName(),
			"finalizers":  []string{vmFinalizer},
			"annotations": fields{startedAnnotation: fmt.Sprint(vm.GetGeneration(), " ", vmTemplateHash(vm))},
		},
	})
	return instance
}

// stoppedVMStatus keeps both generations, because KubeVirt updates them only while there is an instance.
func stoppedVMStatus(vm *live, diskStatus string) fields {
	return fields{
		"printableStatus":    cmp.Or(diskStatus, "Stopped"),
		"conditions":         []fields{{"type": "Ready", "status": "False", "reason": "VMINotExists"}},
		"observedGeneration": object.Int64(vm.Object, "status", "observedGeneration"),
		"desiredGeneration":  object.Int64(vm.Object, "status", "desiredGeneration"),
	}
}

func vmStatusFromInstance(vm, instance *live) fields {
	var generation int64
	var hash string
	_, _ = fmt.Sscan(instance.GetAnnotations()[startedAnnotation], &generation, &hash)
	conditions := object.Maps(instance.Object, "status", "conditions")
	if hash != vmTemplateHash(vm) {
		conditions = append(conditions, fields{"type": "RestartRequired", "status": "True"})
	}
	phase := object.String(instance.Object, "status", "phase")
	statusByPhase := map[string]string{"Running": "Running", "Scheduling": "ErrorUnschedulable"}
	return fields{
		"created":            true,
		"ready":              phase == "Running",
		"printableStatus":    cmp.Or(statusByPhase[phase], "Starting"),
		"conditions":         conditions,
		"observedGeneration": generation,
		"desiredGeneration":  vm.GetGeneration(),
	}
}

// ensureTemplatedDisks creates the templated DataVolumes that are missing, and adopts the others.
func (a api) ensureTemplatedDisks(vm *live) {
	for _, template := range object.Maps(vm.Object, "spec", "dataVolumeTemplates") {
		disk := a.get(dataVolumes, vm.GetNamespace(), object.String(template, "metadata", "name"))
		if disk != nil {
			a.edit(dataVolumes, disk, func() { disk.SetOwnerReferences(ownedBy(vm)) })
			continue
		}
		a.create(dataVolumes, vm, fields{
			"apiVersion": "cdi.kubevirt.io/v1beta1",
			"kind":       "DataVolume",
			"metadata":   template["metadata"],
			"spec":       template["spec"],
		})
	}
}

// diskStatus returns the VM's printableStatus while its disks prevent a start, and otherwise "".
func (a api) diskStatus(vm *live) string {
	for _, name := range dataVolumeNames(object.Map(vm.Object, "spec", "template")) {
		disk := a.get(dataVolumes, vm.GetNamespace(), name)
		if disk == nil {
			return "ErrorPvcNotFound"
		}
		phase := object.String(disk.Object, "status", "phase")
		if phase == "Failed" || object.Int64(disk.Object, "status", "restartCount") > 0 {
			return "DataVolumeError"
		}
		if phase != "Succeeded" && phase != "WaitForFirstConsumer" {
			return "Provisioning"
		}
	}
	return ""
}

// dataVolumeNames lists the DataVolumes of an instance or an instance template.
func dataVolumeNames(instance fields) []string {
	var names []string
	for _, volume := range object.Maps(instance, "spec", "volumes") {
		if name := object.String(volume, "dataVolume", "name"); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// reconcileInstance takes one step on each pass, so the IP addresses appear only after Ready.
// An instance that requests 1Ti of memory is unschedulable, and the reasons include a lack of KVM.
func (a api) reconcileInstance(instance *live) {
	const unschedulable = "0/3 nodes are available: 3 Insufficient devices.kubevirt.io/kvm, 3 Insufficient memory"
	status := object.Map(instance.Object, "status")
	terminating := instance.GetDeletionTimestamp() != nil
	a.edit(instances, instance, func() {
		switch {
		case terminating && status["phase"] == "Succeeded":
			instance.SetFinalizers(nil)
		case terminating:
			instance.Object["status"] = fields{"phase": "Succeeded"}
		case object.String(instance.Object, "spec", "domain", "resources", "requests", "memory") == "1Ti":
			instance.Object["status"] = fields{"phase": "Scheduling", "conditions": []fields{
				{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": unschedulable},
			}}
		case status["phase"] == "Running":
			a.runGuest(instance)
		case a.disksArePopulated(instance):
			ready := fields{"type": "Ready", "status": "True"}
			running := fields{"phase": "Running", "conditions": []fields{ready, a.migratableCondition(instance)}}
			object.Merge(instance.Object, fields{"status": running})
		}
	})
}

func (a api) disksArePopulated(instance *live) bool {
	for _, name := range dataVolumeNames(instance.Object) {
		disk := a.get(dataVolumes, instance.GetNamespace(), name)
		if disk == nil || object.String(disk.Object, "status", "phase") != "Succeeded" {
			return false
		}
	}
	return true
}
