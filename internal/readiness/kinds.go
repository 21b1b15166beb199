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
	"DataVolume.cdi.kubevirt.io":                    phaseIn("Succeeded", "WaitForFirstConsumer", "PendingPopulation"),
	"Deployment.apps":                               deployment,
	"Job.batch":                                     job,
	"PersistentVolume":                              phaseIn("Available", "Bound", "Released"),
	"PersistentVolumeClaim":                         phaseIn("Bound"),
	"Pod":                                           pod,
	"Service":                                       service,
	"YurtIngress.apps.openyurt.io":                  yurtIngress,

	// The status of these kinds depends on other objects, which the same apply may create later.
	"HorizontalPodAutoscaler.autoscaling": alwaysReady,
	"Node":                                alwaysReady,
	"PodDisruptionBudget.policy":          alwaysReady,
}

func alwaysReady(*unstructured.Unstructured) Verdict { return Done }

func phaseIn(phases ...string) Rule {
	return func(u *unstructured.Unstructured) Verdict {
		phase := object.Text(u.Object, "status", "phase")
		switch {
		case slices.Contains(phases, phase):
			return Done
		case phase == "Failed" || phase == "Lost":
			return Verdict{Failed, "its phase is " + phase}
		default:
			return Waiting("its phase is %s", cmp.Or(phase, "not set"))
		}
	}
}

func crd(u *unstructured.Unstructured) Verdict {
	names, ok := findCondition(u, "NamesAccepted")
	if ok && names.status == "False" {
		return Verdict{Failed, names.String()}
	}
	return Condition("Established", "True")(u)
}

func deployment(u *unstructured.Unstructured) Verdict {
	isPaused := object.Field(u.Object, "spec", "paused") == true
	wantsNoPods := object.Field(u.Object, "spec", "replicas") == int64(0)
	hasNoPods := object.Integer(u.Object, "status", "replicas") == 0
	if isPaused || (wantsNoPods && hasNoPods) {
		return Done
	}
	if object.Integer(u.Object, "status", "observedGeneration") < u.GetGeneration() {
		return NotObserved(u)
	}
	result := fromKstatus(u)
	if result.State == Pending {
		reasons := append([]string{result.Reason}, Holding(u, "ReplicaFailure")...)
		result.Reason = strings.Join(reasons, "; ")
	}
	return result
}

func job(u *unstructured.Unstructured) Verdict {
	failures := Holding(u, "Failed", "FailureTarget")
	if len(failures) > 0 {
		return Verdict{Failed, failures[0]}
	}
	if len(Holding(u, "Complete")) > 0 || object.Field(u.Object, "spec", "suspend") == true {
		return Done
	}
	return Waiting("it is not complete: %d pods are active and %d have failed",
		object.Integer(u.Object, "status", "active"), object.Integer(u.Object, "status", "failed"))
}

func pod(u *unstructured.Unstructured) Verdict {
	switch object.Text(u.Object, "status", "phase") {
	case "Succeeded":
		return Done
	case "Failed":
		return Verdict{Failed, PodTrouble(u)}
	}
	if Condition("Ready", "True")(u).State == Ready {
		return Done
	}
	return Verdict{Pending, PodTrouble(u)}
}

// Finished is the rule for a Job or Pod that must run to completion, such as a Helm hook.
func Finished(u *unstructured.Unstructured) Verdict {
	result := Of(u)
	if result.State == Ready && u.GroupVersionKind().GroupKind() == object.Pod {
		return phaseIn("Succeeded")(u)
	}
	return result
}

func service(u *unstructured.Unstructured) Verdict {
	isLoadBalancer := object.Text(u.Object, "spec", "type") == "LoadBalancer"
	addresses := object.Maps(u.Object, "status", "loadBalancer", "ingress")
	if isLoadBalancer && len(addresses) == 0 {
		return Waiting("its load balancer has no address yet")
	}
	return Done
}

// yurtIngress compares the spec with the settings that the status repeats, because a YurtIngress
// has no observedGeneration.
func yurtIngress(u *unstructured.Unstructured) Verdict {
	spec := object.Map(u.Object, "spec")
	status := object.Map(u.Object, "status")
	for _, setting := range []string{"ingress_controller_replicas_per_pool", "ingress_controller_image"} {
		if spec[setting] != nil && status[setting] != nil && spec[setting] != status[setting] {
			return NotObserved(u)
		}
	}
	unreadyPools := object.Maps(status, "conditions", "ingressunreadypools")
	if len(unreadyPools) > 0 {
		reason := "pool " + object.Text(unreadyPools[0], "pool", "name") + " is not ready"
		return Verdict{Pending, withMessage(reason, object.Text(unreadyPools[0], "unreadyinfo", "message"))}
	}
	pools := object.Maps(spec, "pools")
	readyCount := object.Integer(status, "readyNum")
	if readyCount != int64(len(pools)) {
		return Waiting("%d of %d pools are ready", readyCount, len(pools))
	}
	readyPools := object.Maps(status, "conditions", "ingressreadypools")
	for _, pool := range pools {
		name := object.Text(pool, "name")
		if object.Named(readyPools, name) == nil {
			return Waiting("pool %s is not ready", name)
		}
	}
	return Done
}
