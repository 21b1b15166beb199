package readiness

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// rulesByKind replaces kstatus for the kinds that it would report as ready too early, or never.
var rulesByKind = map[string]Rule{
	"APIService.apiregistration.k8s.io":             Condition("Available", "True"),
	"CustomResourceDefinition.apiextensions.k8s.io": crd,
	daemonSetKind:                  daemonSet,
	"DataVolume.cdi.kubevirt.io":   phaseIn("Succeeded", "WaitForFirstConsumer", "PendingPopulation"),
	"Deployment.apps":              deployment,
	"Job.batch":                    job,
	"PersistentVolume":             phaseIn("Available", "Bound", "Released"),
	"PersistentVolumeClaim":        phaseIn("Bound"),
	"Pod":                          pod,
	"Service":                      service,
	"YurtIngress.apps.openyurt.io": yurtIngress,

	// The status of these kinds depends on other objects, which the same apply may create later.
	"HorizontalPodAutoscaler.autoscaling": alwaysReady,
	"Node":                                alwaysReady,
	"PodDisruptionBudget.policy":          alwaysReady,
}

func alwaysReady(*unstructured.Unstructured) Result { return Done }

func phaseIn(phases ...string) Rule {
	return func(u *unstructured.Unstructured) Result {
		phase := object.String(u.Object, "status", "phase")
		switch {
		case slices.Contains(phases, phase):
			return Done
		case phase == "Failed" || phase == "Lost":
			return Result{Failed, "its phase is " + phase}
		default:
			return Waiting("its phase is %s", cmp.Or(phase, "not set"))
		}
	}
}

func crd(u *unstructured.Unstructured) Result {
	names, ok := findCondition(u, "NamesAccepted")
	if ok && names.status == "False" {
		return Result{Failed, names.String()}
	}
	return Condition("Established", "True")(u)
}

func deployment(u *unstructured.Unstructured) Result {
	isPaused := object.Field(u.Object, "spec", "paused") == true
	wantsNoPods := object.Field(u.Object, "spec", "replicas") == int64(0)
	hasNoPods := object.Int64(u.Object, "status", "replicas") == 0
	if isPaused || (wantsNoPods && hasNoPods) {
		return Done
	}
	if !isObserved(u) {
		return NotObserved(u)
	}
	result := fromKstatus(u)
	if result.State == Pending {
		reasons := append([]string{result.Reason}, TrueConditions(u, "ReplicaFailure")...)
		result.Reason = strings.Join(reasons, "; ")
	}
	return result
}

const daemonSetKind = "DaemonSet.apps"

// daemonSet does not wait for updated pods under OnDelete, because nothing replaces the old ones.
func daemonSet(u *unstructured.Unstructured) Result {
	if !updatesOnDelete(u) || !isObserved(u) {
		return fromKstatus(u)
	}
	available := statusCount(u, "numberAvailable")
	desired := statusCount(u, "desiredNumberScheduled")
	if available < desired {
		return Waiting("%d of %d pods are available", available, desired)
	}
	return Done
}

func updatesOnDelete(u *unstructured.Unstructured) bool {
	return object.String(u.Object, "spec", "updateStrategy", "type") == "OnDelete"
}

func job(u *unstructured.Unstructured) Result {
	failures := TrueConditions(u, "Failed", "FailureTarget")
	if len(failures) > 0 {
		return Result{Failed, failures[0]}
	}
	if len(TrueConditions(u, "Complete")) > 0 || object.Field(u.Object, "spec", "suspend") == true {
		return Done
	}
	return Waiting("it is not complete: %d pods are active and %d have failed",
		object.Int64(u.Object, "status", "active"), object.Int64(u.Object, "status", "failed"))
}

func pod(u *unstructured.Unstructured) Result {
	switch object.String(u.Object, "status", "phase") {
	case "Succeeded":
		return Done
	case "Failed":
		return Result{Failed, PodNotReadyReason(u)}
	}
	if Condition("Ready", "True")(u).State == Ready {
		return Done
	}
	return Result{Pending, PodNotReadyReason(u)}
}

// Completed is the rule for a Job or Pod that must run to completion, such as a Helm hook.
func Completed(u *unstructured.Unstructured) Result {
	result := Evaluate(u)
	if result.State == Ready && u.GroupVersionKind().GroupKind() == object.Pod {
		return phaseIn("Succeeded")(u)
	}
	return result
}

func service(u *unstructured.Unstructured) Result {
	isLoadBalancer := object.String(u.Object, "spec", "type") == "LoadBalancer"
	addresses := object.Maps(u.Object, "status", "loadBalancer", "ingress")
	externalIPs, _ := object.Field(u.Object, "spec", "externalIPs").([]any)
	if isLoadBalancer && len(addresses)+len(externalIPs) == 0 {
		return Waiting("its load balancer has no address yet")
	}
	return Done
}

// yurtIngress compares the spec with the settings that the status repeats, because a YurtIngress
// has no observedGeneration.
func yurtIngress(u *unstructured.Unstructured) Result {
	spec := object.Map(u.Object, "spec")
	status := object.Map(u.Object, "status")
	for _, setting := range []string{"ingress_controller_replicas_per_pool", "ingress_controller_image"} {
		if spec[setting] != nil && status[setting] != nil && spec[setting] != status[setting] {
			return NotObserved(u)
		}
	}
	unreadyPools := object.Maps(status, "conditions", "ingressunreadypools")
	if len(unreadyPools) > 0 {
		reason := "pool " + object.String(unreadyPools[0], "pool", "name") + " is not ready"
		return Result{Pending, withMessage(reason, object.String(unreadyPools[0], "unreadyinfo", "message"))}
	}
	pools := object.Maps(spec, "pools")
	readyCount := object.Int64(status, "readyNum")
	if readyCount != int64(len(pools)) {
		return Waiting("%d of %d pools are ready", readyCount, len(pools))
	}
	readyPools := object.Maps(status, "conditions", "ingressreadypools")
	for _, pool := range pools {
		name := object.String(pool, "name")
		if object.FindByName(readyPools, name) == nil {
			return Waiting("pool %s is not ready", name)
		}
	}
	return Done
}
