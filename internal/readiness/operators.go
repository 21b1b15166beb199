package readiness

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// operatorRules are for common custom kinds whose status has no Ready condition to go by. Their controllers always
// write a status, so an object that has none is pending.
var operatorRules = map[string]Rule{
	"Gateway.gateway.networking.k8s.io":      gateway,
	"GatewayClass.gateway.networking.k8s.io": Condition("Accepted", "True"),
	"GRPCRoute.gateway.networking.k8s.io":    route,
	"HTTPRoute.gateway.networking.k8s.io":    route,
	"TCPRoute.gateway.networking.k8s.io":     route,
	"TLSRoute.gateway.networking.k8s.io":     route,
	"UDPRoute.gateway.networking.k8s.io":     route,

	"Alertmanager.monitoring.coreos.com":    prometheus,
	"Prometheus.monitoring.coreos.com":      prometheus,
	"PrometheusAgent.monitoring.coreos.com": prometheus,
	"ThanosRuler.monitoring.coreos.com":     prometheus,

	cephClusterKind:                          cephCluster,
	elasticsearchKind:                        elasticsearch,
	"RabbitmqCluster.rabbitmq.com":           rabbitmqCluster,
	"Rollout.argoproj.io":                    argoRollout,
	"SealedSecret.bitnami.com":               Condition("Synced", "True"),
	"VolumeSnapshot.snapshot.storage.k8s.io": volumeSnapshot,
}

const (
	cephClusterKind   = "CephCluster.ceph.rook.io"
	elasticsearchKind = "Elasticsearch.elasticsearch.k8s.elastic.co"
)

// allTrue waits for each of the conditions in turn.
func allTrue(u *unstructured.Unstructured, conditionTypes ...string) Result {
	for _, conditionType := range conditionTypes {
		if result := Condition(conditionType, "True")(u); result.State != Ready {
			return result
		}
	}
	return Done
}

// gateway never fails, because a listener's certificate or a GatewayClass may still appear.
func gateway(u *unstructured.Unstructured) Result {
	if result := allTrue(u, "Accepted", "Programmed"); result.State != Ready {
		return result
	}
	for _, listener := range object.Maps(u.Object, "status", "listeners") {
		if result := attachment(u, listener); result.State != Ready {
			return Waiting("listener %s: %s", object.String(listener, "name"), result.Reason)
		}
	}
	return Done
}

// route needs one parent's answer, and no refusal. A parent that no controller serves never answers.
func route(u *unstructured.Unstructured) Result {
	declared := object.Maps(u.Object, "spec", "parentRefs")
	if len(declared) == 0 {
		return Done
	}
	nameOf := func(ref map[string]any) string {
		return cmp.Or(object.String(ref, "namespace"), u.GetNamespace()) + "/" + object.String(ref, "name")
	}
	result := Waiting("no parent has accepted it yet. Check that its parentRefs exist and have a controller")
	for _, parent := range object.Maps(u.Object, "status", "parents") {
		name := nameOf(object.Map(parent, "parentRef"))
		isDeclared := slices.ContainsFunc(declared, func(ref map[string]any) bool { return nameOf(ref) == name })
		conditions := object.Maps(parent, "conditions")
		// A controller may leave behind the entry of a parent or a listener that the route no longer names.
		isOutdated := slices.ContainsFunc(conditions, func(c map[string]any) bool { return isStale(u, c) })
		if !isDeclared || isOutdated || len(conditions) == 0 {
			continue
		}
		if result = attachment(u, parent); result.State != Ready {
			return Waiting("parent %s: %s", name, result.Reason)
		}
	}
	return result
}

// attachment judges the status of a listener or of a route's parent. Controllers differ in which conditions they set.
func attachment(u *unstructured.Unstructured, status map[string]any) Result {
	part := &unstructured.Unstructured{Object: map[string]any{"metadata": u.Object["metadata"], "status": status}}
	reported := slices.DeleteFunc([]string{"Accepted", "ResolvedRefs", "Programmed"}, func(conditionType string) bool {
		_, ok := findCondition(part, conditionType)
		return !ok
	})
	return allTrue(part, reported...)
}

func prometheus(u *unstructured.Unstructured) Result {
	if object.Field(u.Object, "spec", "paused") == true {
		return Done
	}
	// The old pods stay available while the operator cannot apply a new spec.
	if reconciled, ok := findCondition(u, "Reconciled"); ok && reconciled.status == "False" {
		return Waiting("%s", reconciled)
	}
	return allTrue(u, "Available")
}

// argoRollout counts a paused rollout as ready, because it may be waiting for a person to promote it.
func argoRollout(u *unstructured.Unstructured) Result {
	status := object.Map(u.Object, "status")
	// With workloadRef, the pod template is in a Deployment, which has its own generation.
	workloadGeneration := u.GetAnnotations()["rollout.argoproj.io/workload-generation"]
	hasWorkload := object.Map(u.Object, "spec", "workloadRef") != nil
	switch phase := object.String(status, "phase"); {
	case isStale(u, status):
		return NotObserved(u)
	case hasWorkload && workloadGeneration != object.String(status, "workloadObservedGeneration"):
		return Waiting("its controller has not seen generation %s of its workload yet", workloadGeneration)
	case phase == "Healthy" || phase == "Paused":
		return Done
	case phase == "Degraded":
		return Result{Failed, describeStatus(u, "phase")}
	default:
		return Result{Pending, describeStatus(u, "phase")}
	}
}

// rabbitmqCluster looks for a failure first, because observedGeneration advances only after a success.
func rabbitmqCluster(u *unstructured.Unstructured) Result {
	if reconciled, ok := findCondition(u, "ReconcileSuccess"); ok && reconciled.status == "False" {
		return controllerError(reconciled.String())
	}
	return allTrue(u, "ClusterAvailable", "AllReplicasReady")
}

func elasticsearch(u *unstructured.Unstructured) Result {
	status := object.Map(u.Object, "status")
	switch {
	case isStale(u, status):
		return NotObserved(u)
	case status["phase"] == "Invalid":
		return Result{Failed, describeStatus(u, "phase")}
	case status["phase"] != "Ready":
		return Result{Pending, describeStatus(u, "phase")}
	case status["health"] != "green":
		return Result{Pending, describeStatus(u, "health")}
	default:
		return Done
	}
}

// cephCluster never fails, because Rook retries from the state Error, and Ceph heals itself.
func cephCluster(u *unstructured.Unstructured) Result {
	status := object.Map(u.Object, "status")
	health := object.String(status, "ceph", "health")
	switch {
	case isStale(u, status):
		return NotObserved(u)
	case !isCephUp(u):
		return Result{Pending, describeStatus(u, "state")}
	case health != "HEALTH_OK":
		return Waiting("its health is %s", cmp.Or(health, "not set"))
	default:
		return Done
	}
}

func isCephUp(u *unstructured.Unstructured) bool {
	state := object.String(u.Object, "status", "state")
	return state == "Created" || state == "Connected"
}

func volumeSnapshot(u *unstructured.Unstructured) Result {
	switch failure := object.Map(u.Object, "status", "error"); {
	case object.Field(u.Object, "status", "readyToUse") == true:
		return Done
	case failure != nil:
		return controllerError(withMessage("the snapshot failed", object.String(failure, "message")))
	default:
		return Waiting("it is not ready to use yet")
	}
}

// controllerError is the result for a controller's last error. A conflict between two writes is no failure, because
// the controller's next attempt gets past it.
func controllerError(reason string) Result {
	if strings.Contains(reason, "the object has been modified") {
		return Result{Pending, reason}
	}
	return Result{Failed, reason}
}

func describeStatus(u *unstructured.Unstructured, field string) string {
	status := object.Map(u.Object, "status")
	value := cmp.Or(object.String(status, field), "not set")
	return withMessage("its "+field+" is "+value, object.String(status, "message"))
}
