package readiness

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const (
	// servingGrace is enough for the last pods of a healthy rollout.
	servingGrace = 30 * time.Second
	// maxMinReady is how much of minReadySeconds is added to that. helm --wait does not wait for any of it.
	maxMinReady = time.Minute
	// startingGrace is for a workload that serves nothing yet. It allows for a slow image pull.
	startingGrace = 5 * time.Minute
)

// Grace takes an object that is not ready. If it is only degraded, Grace returns how much longer to wait before going
// on without it, and otherwise zero. A workload is only degraded if `helm --wait` would count it as ready.
func Grace(u *unstructured.Unstructured) time.Duration {
	status := object.Map(u.Object, "status")
	switch u.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps":
		return workloadGrace(u, "readyReplicas", deploymentHasEnoughPods(u))
	case daemonSetKind:
		return workloadGrace(u, "numberReady", daemonSetHasEnoughPods(u))
	case "StatefulSet.apps":
		return workloadGrace(u, "readyReplicas", statefulSetHasEnoughPods(u))
	case "ReplicaSet.apps":
		return workloadGrace(u, "readyReplicas", statusCount(u, "readyReplicas") >= statusCount(u, "replicas"))
	case elasticsearchKind: // A single node stays yellow, because it has nowhere to put replicas.
		return operatorGrace(u, status["phase"] == "Ready" && status["health"] == "yellow")
	case cephClusterKind: // Some warnings, such as that of a recent crash, last for weeks.
		return operatorGrace(u, isCephUp(u) && object.String(status, "ceph", "health") == "HEALTH_WARN")
	default:
		return 0
	}
}

func workloadGrace(u *unstructured.Unstructured, readyField string, hasEnoughPods bool) time.Duration {
	switch {
	case !isObserved(u) || !hasEnoughPods:
		return 0
	case statusCount(u, readyField) > 0:
		minReady := time.Duration(object.Int64(u.Object, "spec", "minReadySeconds")) * time.Second
		return servingGrace + min(minReady, maxMinReady)
	case RecoverableFailure(u) != "":
		return 0
	default:
		return startingGrace
	}
}

func operatorGrace(u *unstructured.Unstructured, isServing bool) time.Duration {
	if !isServing || isStale(u, object.Map(u.Object, "status")) {
		return 0
	}
	return servingGrace
}

// deploymentHasEnoughPods assumes that all old pods are ready, because the status does not say which pods are.
func deploymentHasEnoughPods(u *unstructured.Unstructured) bool {
	replicas := object.Int64(u.Object, "spec", "replicas")
	var maxUnavailable int64
	if strategy := object.Map(u.Object, "spec", "strategy", "rollingUpdate"); strategy != nil {
		maxUnavailable = podCount(strategy["maxUnavailable"], replicas, false)
		if maxUnavailable == 0 && podCount(strategy["maxSurge"], replicas, true) == 0 {
			maxUnavailable = 1 // The controller does the same, or the rollout could not start.
		}
	}
	old := statusCount(u, "replicas") - statusCount(u, "updatedReplicas")
	return max(statusCount(u, "readyReplicas")-old, 0) >= replicas-maxUnavailable
}

func daemonSetHasEnoughPods(u *unstructured.Unstructured) bool {
	desired := statusCount(u, "desiredNumberScheduled")
	strategy := object.Map(u.Object, "spec", "updateStrategy", "rollingUpdate")
	needed := desired - podCount(strategy["maxUnavailable"], desired, true)
	isUpdated := statusCount(u, "updatedNumberScheduled") == desired
	return updatesOnDelete(u) || (isUpdated && statusCount(u, "numberReady") >= needed)
}

func statefulSetHasEnoughPods(u *unstructured.Unstructured) bool {
	replicas := object.Int64(u.Object, "spec", "replicas")
	partition := object.Int64(u.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	status := object.Map(u.Object, "status")
	isRolledOut := partition > 0 || status["currentRevision"] == status["updateRevision"]
	isUpdated := statusCount(u, "updatedReplicas") >= replicas-partition
	return isRolledOut && isUpdated && statusCount(u, "readyReplicas") == replicas
}

// podCount resolves a number or a percentage of the total. The API server has validated the value.
func podCount(value any, total int64, roundUp bool) int64 {
	percentage, isPercentage := value.(string)
	if !isPercentage {
		count, _ := value.(int64)
		return count
	}
	count, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.FromString(percentage)), int(total), roundUp)
	return int64(count)
}
