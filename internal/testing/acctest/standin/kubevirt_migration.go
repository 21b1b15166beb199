package standin

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

var migrations = resource{Group: "kubevirt.io", Version: "v1", Resource: "virtualmachineinstancemigrations"}

// MigrationFault is an annotation for an instance. With "unschedulable" no node fits its migration's pod. Any other
// value is the reason for which the copy of its memory fails.
const MigrationFault = "kubewright.test/migration-fault"

// PodAddress is an annotation for an instance. It replaces the address that the instance reports on the pod network.
const PodAddress = "kubewright.test/pod-address"

var migrationPhases = []string{
	"", "Pending", "Scheduling", "Scheduled", "PreparingTarget", "TargetReady", "Running", "Succeeded",
}

func isFinalMigration(migration *live) bool {
	phase := object.String(migration.Object, "status", "phase")
	return phase == "Succeeded" || phase == "Failed"
}

func (a api) admitMigration(migration *live) (admission acctest.Admission) {
	namespace := migration.GetNamespace()
	name := object.String(migration.Object, "spec", "vmiName")
	err := a.try(func() {
		instance := a.get(instances, namespace, name)
		if instance == nil {
			admission.Denial = fmt.Sprintf(`the VMI "%s/%s" does not exist`, namespace, name)
			return
		}
		for _, c := range object.Maps(instance.Object, "status", "conditions") {
			if c["type"] == "LiveMigratable" && c["status"] == "False" {
				admission.Denial = fmt.Sprintf("Cannot migrate VMI, Reason: %s, Message: %s", c["reason"], c["message"])
			}
		}
		for _, other := range a.list(migrations, namespace, "") {
			if object.String(other.Object, "spec", "vmiName") == name && !isFinalMigration(other) {
				admission.Denial = "in-flight migration detected"
			}
		}
	})
	admission.Down = err != nil
	return admission
}

// reconcileMigration goes on by one phase on each pass. As in KubeVirt, only the instance says why a copy failed.
func (a api) reconcileMigration(migration *live) {
	if isFinalMigration(migration) {
		return
	}
	phase := object.String(migration.Object, "status", "phase")
	next := migrationPhases[slices.Index(migrationPhases, phase)+1]
	instance := a.get(instances, migration.GetNamespace(), object.String(migration.Object, "spec", "vmiName"))
	switch {
	case instance == nil:
		next = "Failed"
	case phase == "Scheduling" && instance.GetAnnotations()[MigrationFault] == "unschedulable":
		a.create(pods, migration, unschedulablePod(migration))
		return
	case phase == "Running" && !a.endMigration(migration, instance):
		next = "Failed"
	}
	a.setStatus(migrations, migration, fields{"phase": next})
}

// endMigration reports whether the instance has moved. It moves to node2, unless the migration selects a node.
func (a api) endMigration(migration, instance *live) bool {
	fault := instance.GetAnnotations()[MigrationFault]
	state := fields{"migrationUid": migration.GetUID(), "failed": fault != "", "failureReason": fault}
	status := fields{"migrationState": state}
	if fault == "" {
		selected := object.String(migration.Object, "spec", "addedNodeSelector", "kubernetes.io/hostname")
		status["nodeName"] = cmp.Or(selected, "node2")
	}
	a.merge(instances, instance, fields{"status": status})
	return fault == ""
}

func unschedulablePod(migration *live) fields {
	return fields{
		"apiVersion": "v1",
		"kind":       "Pod",
		"metadata": fields{
			"name":   "virt-launcher-" + migration.GetName(),
			"labels": fields{"kubevirt.io/migrationJobUID": migration.GetUID()},
		},
		"spec": fields{
			"nodeSelector": fields{"kubewright.test/absent": "true"},
			"containers":   []fields{{"name": "compute", "image": "launcher.test/none"}},
		},
	}
}
