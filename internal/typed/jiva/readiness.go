package jiva

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// readinessRule chooses what an apply waits for. Only a create or a scale-up waits for every replica, so
// that a replica that was lost earlier does not block unrelated changes.
func (v *Volume) readinessRule(prior inventory.Inventory, live *unstructured.Unstructured) readiness.Rule {
	_, isUpdate := prior.Records[v.Main()]
	if isUpdate && isBootstrapped(live) && replicationFactor(live) >= v.Replicas {
		return mountable
	}
	return replicated(v.Replicas)
}

// mountable is ready when the CSI driver would mount the volume. It never fails, because the operator retries
// a failed bootstrap.
func mountable(volume *unstructured.Unstructured) readiness.Result {
	phase := phaseOf(volume)
	mode := object.String(volume.Object, "status", "status")
	switch {
	case phase == "":
		return readiness.Waiting("it has no status. Either the operator is not running, or it is not version %s and "+
			"therefore ignores the volume. Set operator_version if that version is wrong", versionOf(volume))
	case phase != "Ready" || mode != "RW":
		return readiness.Waiting("its phase is %s, and its target's mode is %s", phase, cmp.Or(mode, "not known"))
	default:
		return readiness.Done
	}
}

// replicated returns a rule that is ready when the volume has at least that many replicas, and all are in sync.
// It counts them, because the phase may still be Ready from before a replica was added.
func replicated(minimum int64) readiness.Rule {
	return func(volume *unstructured.Unstructured) readiness.Result {
		if result := mountable(volume); result.State != readiness.Ready {
			return result
		}
		factor := replicationFactor(volume)
		inSync := readyReplicas(volume)
		connected := object.Int64(volume.Object, "status", "replicaCount")
		if factor < minimum || inSync < factor || inSync != connected {
			return readiness.Waiting("%d of %d replicas are in sync", inSync, max(minimum, factor))
		}
		return readiness.Done
	}
}

// unstaged is ready when no node has the volume's filesystem mounted. The driver never records that it released a
// raw block volume, so there is nothing to wait for.
func unstaged(volume *unstructured.Unstructured) readiness.Result {
	isBlock := object.String(volume.Object, "spec", "accessType") == "block"
	if isBlock || object.String(volume.Object, "spec", "mountInfo", "stagingPath") == "" {
		return readiness.Done
	}
	return readiness.Waiting("the node %s has not unmounted it yet", volume.GetLabels()[nodeLabel])
}

// expanded is ready when the PersistentVolume has reached the spec's capacity.
func (v *Volume) expanded(pv *unstructured.Unstructured) readiness.Result {
	if pvCapacity(pv) < v.Capacity {
		return readiness.Waiting("it still has %s. The CSI driver expands it once every replica is in sync. "+
			"Check the events of %s", pvCapacity(pv), v.PVC.ID())
	}
	return readiness.Done
}
