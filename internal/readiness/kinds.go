package readiness

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

var rules = map[string]Rule{
	"APIService.apiregistration.k8s.io":             Condition("Available", "True"),
	"CustomResourceDefinition.apiextensions.k8s.io": definition,
	"DataVolume.cdi.kubevirt.io":                    phaseIn("Succeeded", "WaitForFirstConsumer", "PendingPopulation"),
	"Deployment.apps":                               deployment,
	"Job.batch":                                     job,
	"PersistentVolume":                              phaseIn("Available", "Bound", "Released"),
	"PersistentVolumeClaim":                         phaseIn("Bound"),
	"Pod":                                           pod,
	"Service":                                       service,
	"YurtIngress.apps.openyurt.io":                  yurtIngress,

	// Their status is about other objects, which may well come later in the same apply.
	"HorizontalPodAutoscaler.autoscaling": always,
	"Node":                                always,
	"PodDisruptionBudget.policy":          always,
}

func always(*unstructured.Unstructured) Verdict { return Done }

func phaseIn(phases ...string) Rule {
	return func(u *unstructured.Unstructured) Verdict {
		switch phase := object.Text(u.Object, "status", "phase"); {
		case slices.Contains(phases, phase):
			return Done
		case phase == "Failed" || phase == "Lost":
			return Verdict{Failed, "its phase is " + phase}
		default:
			return Waiting("its phase is %s", cmp.Or(phase, "not set"))
		}
	}
}

func definition(u *unstructured.Unstructured) Verdict {
	if names, ok := conditionOf(u, "NamesAccepted"); ok && names.status == "False" {
		return Verdict{Failed, names.String()}
	}
	return Condition("Established", "True")(u)
}

func deployment(u *unstructured.Unstructured) Verdict {
	wantsNone := object.Field(u.Object, "spec", "replicas") == int64(0)
	if object.Field(u.Object, "spec", "paused") == true || (wantsNone && object.Integer(u.Object, "status", "replicas") == 0) {
		return Done
	}
	if object.Integer(u.Object, "status", "observedGeneration") < u.GetGeneration() {
		return NotObserved(u)
	}
	verdict := standard(u)
	if verdict.State == Pending {
		verdict.Reason = strings.Join(append([]string{verdict.Reason}, Holding(u, "ReplicaFailure")...), "; ")
	}
	return verdict
}

func job(u *unstructured.Unstructured) Verdict {
	if failures := Holding(u, "Failed", "FailureTarget"); len(failures) > 0 {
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

// Finished is the rule for a Job or a Pod that is run for its effect: being up is not enough.
func Finished(u *unstructured.Unstructured) Verdict {
	verdict := Of(u)
	if verdict.State == Ready && u.GroupVersionKind().GroupKind() == object.Pod {
		return phaseIn("Succeeded")(u)
	}
	return verdict
}

func service(u *unstructured.Unstructured) Verdict {
	if object.Text(u.Object, "spec", "type") == "LoadBalancer" && len(object.Maps(u.Object, "status", "loadBalancer", "ingress")) == 0 {
		return Waiting("its load balancer has no address yet")
	}
	return Done
}

// yurtIngress has no observed generation, but its status repeats the settings that are in effect.
func yurtIngress(u *unstructured.Unstructured) Verdict {
	spec, status := object.Map(u.Object, "spec"), object.Map(u.Object, "status")
	for _, setting := range []string{"ingress_controller_replicas_per_pool", "ingress_controller_image"} {
		if spec[setting] != nil && status[setting] != nil && spec[setting] != status[setting] {
			return NotObserved(u)
		}
	}
	for _, unready := range object.Maps(status, "conditions", "ingressunreadypools") {
		return Waiting("%s", withMessage("pool "+object.Text(unready, "pool", "name")+" is not ready", object.Text(unready, "unreadyinfo", "message")))
	}
	pools, served := object.Maps(spec, "pools"), object.Maps(status, "conditions", "ingressreadypools")
	if count := object.Integer(status, "readyNum"); count != int64(len(pools)) {
		return Waiting("%d of %d pools are ready", count, len(pools))
	}
	for _, pool := range pools {
		if served != nil && !slices.ContainsFunc(served, func(other map[string]any) bool { return other["name"] == pool["name"] }) {
			return Waiting("pool %s is not ready", pool["name"])
		}
	}
	return Done
}
